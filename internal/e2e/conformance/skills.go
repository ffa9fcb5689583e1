package main

import (
	"errors"

	"github.com/tidwall/gjson"
)

// skillRefusals are the reasons for which a load must fail, by the check that a scenario tests.
var skillRefusals = map[string]string{
	"digest":      "its digest is not the one",
	"size":        "its size is",
	"frontmatter": "its frontmatter is not the one",
}

func listSkills(d *driver) error {
	skills, err := d.host.Skills(d.ctx, connection)
	if err == nil && len(skills) == 0 {
		return errors.New("the server lists no skill")
	}
	return err
}

// loadEverySkill goes on to a skill's other files whenever its SKILL.md loads.
// The suite fails a client that gets that far with a file that was tampered with.
func loadEverySkill(d *driver) error {
	skills, err := d.host.Skills(d.ctx, connection)
	if err != nil {
		return err
	}
	for _, skill := range skills {
		uri := gjson.GetBytes(skill, "uri").Str
		if _, err := d.host.ReadSkill(d.ctx, connection, uri, ""); err != nil {
			return err
		}
		for _, file := range gjson.GetBytes(skill, `resources.#(uri!="`+uri+`")#.uri`).Array() {
			if _, err := d.host.ReadSkill(d.ctx, connection, uri, file.Str); err != nil {
				return err
			}
		}
	}
	return nil
}
