package cli

import (
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/addform"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func profileCommand() *command {
	set := &command{
		name:    "set",
		args:    "PROFILE",
		summary: "Make or change a profile",
		details: "Changes only the rules that you name, and a list replaces the old list. In a name, * matches any run of characters.",
		examples: []string{
			"prime mcp profile set work --only 'linear,db' --dir ~/work --ask-writes",
			"prime mcp profile set reviewer --read-only --except bank",
			"prime mcp profile set work --disabled-tools 'db/drop_*' --ask-writes=false",
		},
		flags: []urfave.Flag{
			argv.List("only", "keep only these `CONNECTIONS`, as in 'linear,db*'"),
			argv.List("except", "leave out these `CONNECTIONS`"),
			argv.List("dir", "apply in `DIR` and below, to callers that choose no profile"),
			argv.Switch("read-only", "allow only read-only tools"),
			argv.Switch("ask-writes", "ask a person before each call of a tool that is not read-only"),
			argv.List("disabled-tools", "leave out these `TOOLS`, as in 'db/drop_*,*/delete'"),
		},
		run: runProfileSet,
	}
	list := &command{name: "list", summary: "List the profiles", examples: []string{"prime mcp profile list --json"}, run: runProfileList}
	remove := &command{
		name:     "remove",
		args:     "PROFILE",
		summary:  "Delete a profile",
		examples: []string{"prime mcp profile remove reviewer"},
		run: func(inv *invocation) error {
			name := inv.args[0]
			if err := inv.host.RemoveProfile(inv.ctx, name); err != nil {
				return err
			}
			return inv.out.confirm("removed", name, "Removed the profile "+termtext.Line(name)+".")
		},
	}
	return &command{
		name:    "profile",
		summary: "Narrow what an agent can see and do",
		details: "Choose a profile with --profile or $" + host.ProfileVariable + ". With neither, the one whose --dir is nearest at or above the caller applies. " +
			"A profile guards against an agent's mistakes. An agent that has your shell can get round it.",
		examples:    []string{"prime mcp profile set work --only 'linear,db' --dir ~/work"},
		anyProfile:  true,
		subcommands: []*command{set, list, remove},
	}
}

func runProfileSet(inv *invocation) error {
	name, flags := inv.args[0], inv.flags
	var before host.Profile
	var after *host.Profile
	err := inv.host.UpdateProfile(inv.ctx, name, func(p *host.Profile) {
		before, after = *p, p
		for flag, list := range map[string]*[]string{"only": &p.Only, "except": &p.Except, "disabled-tools": &p.DisabledTools} {
			if flags.IsSet(flag) {
				*list = addform.ToolNames(strings.Join(flags.StringSlice(flag), ","))
			}
		}
		for flag, rule := range map[string]*bool{"read-only": &p.ReadOnly, "ask-writes": &p.AskWrites} {
			if flags.IsSet(flag) {
				*rule = flags.Bool(flag)
			}
		}
		if flags.IsSet("dir") {
			p.Dirs = slices.DeleteFunc(flags.StringSlice("dir"), func(dir string) bool { return dir == "" })
		}
	})
	if err != nil {
		return err
	}
	after.Name = name
	if inv.out.json {
		return inv.out.printJSON(after)
	}
	// A list replaces the old one, which may lift a guard that the user had forgotten.
	if before.Name != "" && profileRules(before) != profileRules(*after) {
		inv.notes.notef("It was: %s.", termtext.Line(profileRules(before)))
	}
	noteUnmatched(inv, *after)
	inv.out.printf("Saved the profile %s: %s.\n", name, termtext.Line(profileRules(*after)))
	return nil
}

// noteUnmatched points out a name that is likely a slip, and would then guard nothing.
func noteUnmatched(inv *invocation, p host.Profile) {
	all, _ := inv.host.AllConnections() // The profile is saved either way.
	for _, pattern := range slices.Concat(p.Only, p.Except, p.DisabledTools) {
		pattern, _, _ = strings.Cut(pattern, "/")
		only := host.Profile{Only: []string{pattern}}
		if !slices.ContainsFunc(all, func(c host.Connection) bool { return only.Shows(c.ID) }) {
			inv.notes.warn(fmt.Sprintf("%q matches none of your connections", pattern))
		}
	}
}

func runProfileList(inv *invocation) error {
	profiles, err := inv.host.Profiles()
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printJSON(profiles)
	}
	if len(profiles) == 0 {
		inv.notes.notef(`There are no profiles. Run "%s" to see how to make one.`, program.Command("profile", "set", "--help"))
	}
	active := inv.host.Identity().Profile
	var rows [][]cell
	for _, p := range profiles {
		state := ""
		if p.Name == active {
			state = "applies here"
		}
		rows = append(rows, []cell{{p.Name, sgrBold}, {state, sgrGreen}, {text: profileRules(p)}})
	}
	inv.out.table([]string{"PROFILE", "", "RULES"}, rows)
	return nil
}

func profileRules(p host.Profile) string {
	var rules []string
	add := func(applies bool, rule string, names []string) {
		if applies {
			rules = append(rules, rule+strings.Join(names, ", "))
		}
	}
	add(p.Only != nil && len(p.Only) == 0, "no connections", nil)
	add(len(p.Only) > 0, "only ", p.Only)
	add(len(p.Except) > 0, "except ", p.Except)
	add(len(p.DisabledTools) > 0, "without ", p.DisabledTools)
	add(p.ReadOnly, "read-only", nil)
	add(p.AskWrites, "asks before writes", nil)
	add(len(rules) == 0, "no limits", nil)
	add(len(p.Dirs) > 0, "in ", p.Dirs)
	return strings.Join(rules, "; ")
}
