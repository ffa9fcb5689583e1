package cli

import (
	"cmp"
	"context"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/addform"
)

func addCommand() *command {
	var misplaced []string
	return &command{
		name:         "add",
		args:         "NAME",
		takesCommand: true,
		summary:      "Save a server",
		details: "A server is a URL, a command, a catalog service or a transport plugin. Every word after the command is the command's. " +
			`This starts nothing. The settings hold only the names of secrets: export the values, or store them with "prime mcp secret set".`,
		examples: []string{
			"prime mcp add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes",
			"prime mcp add db --env DATABASE_URL -e LOG_LEVEL=debug -- ./db-server",
			"prime mcp add tracker --url https://tracker.example/mcp --oauth",
			"prime mcp add api --url https://api.example/mcp --bearer-token-env-var API_TOKEN",
			"prime mcp add old --url https://old.example/sse --transport sse",
			"prime mcp add browser --service playwright -- --headless",
		},
		flags: addform.Flags(),
		prepare: func(flags []urfave.Flag, words []string) []string {
			misplaced = addform.MisplacedFlags(flags, words)
			return addform.MarkCommand(flags, words)
		},
		run: func(inv *invocation) error {
			inv.notes.noteAll(misplaced...)
			return runAdd(inv)
		},
	}
}

func runAdd(inv *invocation) error {
	if err := inv.useScope(); err != nil {
		return err
	}
	form, err := addform.Read(inv.host, inv.line)
	if err != nil {
		return err
	}
	if form.Command != "" {
		// Nobody is asked about a server that would then be refused.
		if err := form.Check(inv.ctx, inv.host); err != nil {
			return err
		}
	}
	inv.notes.noteAll(form.Caution, form.Note)
	if form.Command != "" {
		if err := consentToCommand(inv.ctx, inv.notes, inv.prompter, form); err != nil {
			return err
		}
	}
	canAsk := inv.prompter.interactive() && !form.Yes && !inv.out.json
	if canAsk && len(form.ToStore()) == 0 {
		if form, err = offerToMoveSecrets(inv, form); err != nil {
			return err
		}
	}
	notes, err := form.Save(inv.ctx, inv.host)
	if err != nil {
		return err
	}
	inv.notes.noteAll(slices.Concat(notes, form.Notes)...)
	if inv.flags.IsSet("service") && canAsk {
		if err := offerToStore(inv.ctx, inv.host, inv.prompter, form.Name); err != nil {
			inv.notes.notef("%s is saved, but its key is not.", form.Name)
			return err
		}
	}
	return printChange(inv.out, inv.host, "Added", form.Name)
}

// offerToMoveSecrets returns the form as the person wants it saved.
func offerToMoveSecrets(inv *invocation, form addform.Form) (addform.Form, error) {
	moved := form.MoveSecrets(inv.host)
	if len(moved.ToStore()) == 0 {
		return form, nil
	}
	if err := moved.Check(inv.ctx, inv.host); err != nil {
		return form, err
	}
	shown := cmp.Or(moved.Server.URL, termtext.WholeCommand(moved.Server.Command, moved.Server.Args))
	inv.notes.notef("%s holds what looks like a secret. The settings could have this instead:\n\n  %s\n", form.Name, shown)
	agreed, err := inv.prompter.confirm(inv.ctx, "Move it to the secret store?")
	if agreed {
		return moved, err
	}
	return form, err
}

func consentToCommand(ctx context.Context, notes *notes, prompter *prompter, form addform.Form) error {
	rights := "with your rights"
	if form.Server.Sandbox != nil {
		rights = "in a sandbox"
	}
	notes.notef("Using %s runs this code on your machine, %s:\n\n  %s\n", form.Name, rights, form.Command)
	if form.Yes {
		return nil
	}
	if !prompter.interactive() {
		return usageError(form.Name+" was not saved: its command needs your consent", "Add --yes to accept the command.")
	}
	return prompter.require(ctx, "Save it?", form.Name+" was not saved")
}
