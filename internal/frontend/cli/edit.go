package cli

import (
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/addform"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func setCommand() *command {
	return &command{
		name:         "set",
		args:         "NAME",
		takesCommand: true,
		summary:      "Change some settings of a server",
		details: "Changes only the fields that you name. Variables, headers and options add to those that the server has. " +
			"A list of tools, scopes or roots replaces the old list, and a command after -- replaces the old command line.",
		examples: []string{
			"prime mcp set db -e LOG_LEVEL=debug --keep-alive",
			"prime mcp set db --unset env.LOG_LEVEL --unset cwd",
			"prime mcp set linear --disabled-tools 'delete_*'",
		},
		flags: addform.ChangeFlags(),
		run:   runSet,
	}
}

func runSet(inv *invocation) error {
	change, err := addform.ReadChange(inv.line)
	if err != nil {
		return err
	}
	name := inv.args[0]
	doubts, err := change.CheckVariables(inv.host, name)
	if err != nil {
		return err
	}
	notes, err := inv.host.UpdateServer(inv.ctx, name, func(s *host.Server) error {
		said := addform.UnpassedVariables(*s)
		err := change.Apply(inv.host, s)
		doubts = append(doubts, slices.DeleteFunc(addform.UnpassedVariables(*s), func(note string) bool { return slices.Contains(said, note) })...)
		return err
	})
	if err != nil {
		return err
	}
	inv.notes.noteAll(append(notes, doubts...)...)
	return printChange(inv.out, inv.host, "Changed", name)
}

func removeCommand() *command {
	return &command{
		name:     "remove",
		args:     "NAME",
		summary:  "Delete a server or an account, with its credential",
		examples: []string{"prime mcp remove tracker", "prime mcp remove db --project ~/old/shop"},
		flags:    []urfave.Flag{argv.Text("project", "remove the server of the project in `DIR`, even if that is gone")},
		run: func(inv *invocation) error {
			name := inv.args[0]
			if err := hostToRemove(inv, name).Remove(inv.ctx, name); err != nil {
				return err
			}
			return inv.out.confirm("removed", name, "Removed "+termtext.Line(name)+".")
		},
	}
}

func enableCommand() *command {
	return &command{
		name:     "enable",
		args:     "NAME",
		summary:  "Switch a connection back on",
		examples: []string{"prime mcp enable tracker"},
		run:      func(inv *invocation) error { return setEnabled(inv, true, "Enabled") },
	}
}

func disableCommand() *command {
	return &command{
		name:     "disable",
		args:     "NAME",
		summary:  "Switch a connection off, keeping its credential",
		examples: []string{"prime mcp disable tracker"},
		run:      func(inv *invocation) error { return setEnabled(inv, false, "Disabled") },
	}
}

func setEnabled(inv *invocation, enabled bool, done string) error {
	if err := inv.host.SetEnabled(inv.ctx, inv.args[0], enabled); err != nil {
		return err
	}
	return printChange(inv.out, inv.host, done, inv.args[0])
}

// printChange says what was done to a connection, and what to do next.
func printChange(out *output, h *host.Host, done, id string) error {
	c, err := h.Connection(id)
	if err == nil && out.json {
		return out.printJSON(c)
	}
	// The change stands even if there is no row to show, as after the last logout of an account.
	if out.json {
		return out.printJSON(map[string]string{"connectionId": id})
	}
	next := ""
	if err == nil {
		next = nextStep(c)
	} else if hidden, _ := h.HiddenConnections(); slices.ContainsFunc(hidden, func(c host.Connection) bool {
		return c.ID == id && (c.Project == "" || c.Project == h.Identity().Project)
	}) {
		next = "The profile " + h.Identity().Profile + " hides it here."
	}
	out.printf("%s\n", termtext.Line(done+" "+id+". "+next))
	return nil
}
