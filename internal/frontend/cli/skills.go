package cli

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

func skillsCommand() *command {
	return &command{
		name:     "skills",
		args:     "NAME",
		summary:  "List a server's skills",
		details:  "A skill is a set of files that tell an agent how to do a task. Listing fetches none of them.",
		examples: []string{"prime mcp skills docs", "prime mcp skills docs --json | jq -r '.[].uri'"},
		flags:    serverFlags(),
		run:      onServer(runSkills),
	}
}

func runSkills(inv *invocation, server *server) error {
	skills, err := request(server, bridge.Skills, bridge.Params{})
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printRaw(jsonArray(skills))
	}
	var rows [][]cell
	for _, raw := range skills {
		skill := gjson.ParseBytes(raw)
		rows = append(rows, []cell{
			{skill.Get("frontmatter.name").Str, sgrBold},
			{text: skill.Get("uri").Str},
			{text: firstSentence(skill.Get("frontmatter.description").Str)},
		})
	}
	inv.out.table([]string{"SKILL", "URI", "DESCRIPTION"}, rows)
	if len(rows) == 0 {
		inv.notes.notef("%s offers no skills.", server.id)
	}
	return nil
}

func skillCommand() *command {
	return &command{
		name:    "skill",
		args:    "NAME SKILL [FILE]",
		summary: "Print one file of a skill, after verifying it",
		details: "SKILL is a skill's name or URI. FILE is a path within the skill, and SKILL.md by default. " +
			"prime checks the file against the size and digest in the server's listing, and runs nothing.",
		examples: []string{"prime mcp skill docs pdf-processing", "prime mcp skill docs pdf-processing references/FORMS.md"},
		flags:    serverFlags(outputFlag()),
		run:      runSkill,
	}
}

func runSkill(inv *invocation) error {
	delivery, err := newDelivery(inv, "skill")
	if err != nil {
		return err
	}
	server, err := inv.connector.open(inv.args[0])
	if err != nil {
		return err
	}
	result, err := request(server, bridge.Skill, bridge.Params{Name: inv.args[1], File: cmp.Or(inv.args[2:]...)})
	if e := withCode(err, host.CodeNotFound); e != nil {
		e.Hint = cmp.Or(e.Hint, runHint(server.command("skills"), "see its skills"))
	}
	if err != nil {
		return err
	}
	if inv.out.json {
		return delivery.json(result)
	}
	return delivery.resources(result)
}
