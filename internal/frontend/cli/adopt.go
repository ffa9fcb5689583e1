package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/adopt"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/frontend/clients"
	"github.com/prime-mcp/prime/internal/frontend/serve"
)

func adoptCommand() *command {
	return &command{
		name:    "adopt",
		args:    "[CLIENT]...",
		summary: "Make other MCP clients reach their servers through prime",
		details: "Imports the clients' servers with their keys, verifies them, and points each entry that works at prime, " +
			"under the name that it had. It shows what it would do and asks. Without a terminal it acts only with --yes.\n\n" +
			"The clients are " + strings.Join(clients.IDs(), ", ") + ".",
		examples: []string{
			"prime mcp adopt",
			"prime mcp adopt claude-code codex --yes",
			"prime mcp adopt --undo",
		},
		flags: []urfave.Flag{
			argv.Switch("undo", "put the adopted entries back, and keep every edit made since"),
			argv.Switch("yes", "act without asking", "y"),
		},
		run: runAdopt,
	}
}

// fileEdit is how to speak of one kind of change to clients' files.
type fileEdit struct{ verb, done string }

func runAdopt(inv *invocation) error {
	known, err := namedClients(inv.args)
	if err != nil {
		return err
	}
	plan, edit, err := prepareAdoption(inv, known)
	if err != nil {
		return err
	}
	ready := len(plan.Entries(adopt.Ready))
	work := edit.verb + " " + termtext.Count(ready, "server")
	yes, canAsk := inv.flags.Bool("yes"), inv.prompter.interactive() && inv.out.tty && !inv.out.json
	if !inv.out.json {
		printFileEdits(inv.out, plan, edit)
	}
	switch {
	case ready == 0 && !yes:
		inv.notes.notef("Nothing to %s.", edit.verb)
	case !yes && !canAsk:
		again := slices.Concat([]string{"adopt"}, inv.line.Args, inv.line.Flags, []string{"--yes"})
		inv.notes.notef(`Nothing was changed. Run "%s" to %s.`, program.Command(again...), work)
	default:
		if !yes {
			if err := confirmFileEdit(inv, work); err != nil {
				return err
			}
		}
		err = applyFileEdits(inv, plan, edit)
	}
	if inv.out.json {
		return cmp.Or(inv.out.printJSON(plan), err)
	}
	return err
}

func prepareAdoption(inv *invocation, known []clients.Client) (*adopt.Plan, fileEdit, error) {
	if inv.flags.Bool("undo") {
		plan, err := adopt.PrepareUndo(inv.host.AgentDir(), known)
		return plan, fileEdit{"restore", "Restored"}, err
	}
	self, err := ownPath()
	if err != nil {
		return nil, fileEdit{}, err
	}
	plan, err := abandonable(inv.ctx, 0, func() (*adopt.Plan, error) { return adopt.Prepare(inv.ctx, inv.host, known, self) })
	return plan, fileEdit{"adopt", "Adopted"}, err
}

// namedClients returns all the clients if none is named.
func namedClients(ids []string) ([]clients.Client, error) {
	for _, id := range ids {
		if !slices.Contains(clients.IDs(), id) {
			return nil, usagef("there is no client %q; choose from %s", id, strings.Join(clients.IDs(), ", "))
		}
	}
	return slices.DeleteFunc(clients.All(), func(c clients.Client) bool { return len(ids) > 0 && !slices.Contains(ids, c.ID) }), nil
}

func confirmFileEdit(inv *invocation, work string) error {
	if agreed, err := inv.prompter.confirm(inv.ctx, strings.ToUpper(work[:1])+work[1:]+"?"); !agreed {
		return cmp.Or(err, errors.New("nothing was changed"))
	}
	return nil
}

// writeSetup adds the entry that "serve --setup" has printed. With no terminal to ask on, --write is the consent.
func writeSetup(inv *invocation, setup *serve.Setup) error {
	client, _ := clients.Find(setup.Client)
	plan, err := adopt.PrepareSetup(client, setup.Name, setup.Entry)
	if err != nil {
		return err
	}
	file, entry := plan.Files[0], plan.Files[0].Entries[0]
	if entry.Outcome == adopt.Ready && !inv.flags.Bool("yes") && inv.prompter.interactive() {
		if err := confirmFileEdit(inv, "write this to "+file.Path); err != nil {
			return err
		}
	}
	if err := plan.Apply(inv.ctx); err != nil {
		return err
	}
	switch entry.Outcome {
	case adopt.Left:
		return &host.Error{Code: host.CodeFailed, Message: file.Path + " is left alone: " + cmp.Or(file.Error, entry.Reason), Hint: entry.Hint}
	case adopt.Unchanged:
		inv.notes.notef("%s has this entry already.", file.Path)
	default:
		inv.notes.notef("Wrote %s. Restart %s.", file.Path, client.Name)
	}
	return nil
}

// applyFileEdits says what came of the entries that were ready. It fails if a file could not be written.
func applyFileEdits(inv *invocation, plan *adopt.Plan, edit fileEdit) error {
	sound := slices.DeleteFunc(slices.Clone(plan.Files), func(f *adopt.File) bool { return f.Error != "" })
	ready := plan.Entries(adopt.Ready)
	_, err := await(inv.status, "Working", func() (any, error) { return nil, plan.Apply(inv.ctx) })
	var restart []string
	for _, f := range sound {
		if f.Error != "" {
			err = errors.Join(err, fmt.Errorf("%s is left alone: %s", f.Path, f.Error))
			continue
		}
		for _, e := range f.Entries {
			if e.Outcome == adopt.Left && slices.Contains(ready, e) {
				inv.notes.notef("%s", termtext.Line(fmt.Sprintf("%s stays as it is in %s: %s. %s", e.Name, f.Client, strings.TrimSuffix(e.Reason, "."), e.Hint)))
			}
			if e.Outcome == adopt.Changed && !slices.Contains(restart, f.Client) {
				restart = append(restart, f.Client)
			}
		}
	}
	switch changed := len(plan.Entries(adopt.Changed)); {
	case inv.out.json:
	case changed > 0:
		inv.out.printf("%s %s. Restart %s.\n", edit.done, termtext.Count(changed, "server"), strings.Join(restart, ", "))
	case err == nil:
		inv.notes.notef("No client's file was changed.")
	}
	return err
}

func printFileEdits(out *output, plan *adopt.Plan, edit fileEdit) {
	const indent = "           "
	for _, file := range plan.Files {
		out.printf("%s %s\n", out.bold(file.Client), termtext.Line(file.Path))
		if file.Error != "" {
			importRemark(out, "  ", sgrRed, "Left alone: "+file.Error)
		} else if len(file.Entries) == 0 {
			importRemark(out, "  ", sgrFaint, "No servers.")
		}
		for _, e := range file.Entries {
			verb, sgr, detail := edit.verb, sgrGreen, wholeEndpoint(e.Endpoint)
			switch e.Outcome {
			case adopt.Left:
				verb, sgr, detail = "leave", sgrYellow, "("+termtext.Line(e.Reason)+")"
			case adopt.Unchanged:
				verb, sgr = "done", sgrFaint
			}
			name := out.bold(termtext.Line(e.Name))
			if e.Connection != "" && e.Connection != e.Name {
				name += " (" + e.Connection + " in prime)"
			}
			out.printf("%s\n", strings.TrimRight(fmt.Sprintf("  %s  %s  %s", out.styled(sgr, fmt.Sprintf("%-7s", verb)), name, detail), " "))
			if e.Project != "" {
				importRemark(out, indent, "", "It belongs to the project "+tilde.Shorten(e.Project)+".")
			}
			for _, note := range append(e.Notes, e.Hint) {
				importRemark(out, indent, sgrFaint, note)
			}
		}
		importRemark(out, "  ", sgrFaint, file.Note)
		out.printf("\n")
	}
}
