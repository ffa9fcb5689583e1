package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/addform"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

// setupCommands are the commands that change the settings, or help to.
func setupCommands() []*command {
	return []*command{addCommand(), importCommand(), catalogCommand(), removeCommand(), enableCommand(), disableCommand()}
}

func addCommand() *command {
	return &command{
		name:         "add",
		args:         "NAME",
		takesCommand: true,
		summary:      "Save a server",
		details: "A server is a URL, a command after --, a catalog service or a transport plugin. " +
			"Nothing is started. Secrets stay in variables: the settings hold only their names.",
		examples: []string{
			"prime mcp add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes",
			"prime mcp add db --env DATABASE_URL=STAGING_DB -- ./db-server --read-only",
			"prime mcp add tracker --url https://tracker.example/mcp --oauth",
			"prime mcp add api --url https://api.example/mcp --bearer-token-env-var API_TOKEN",
			"prime mcp add old --url https://old.example/sse --transport sse",
			"prime mcp add browser --service playwright",
		},
		flags: addform.Flags(),
		run:   runAdd,
	}
}

func runAdd(inv *invocation) error {
	line := inv.line
	line.Flags = slices.DeleteFunc(line.Flags, func(word string) bool { return argv.Find(globalFlags(), word) != nil })
	form, err := addform.Parse(inv.host, line.Words())
	if err != nil {
		return err
	}
	if form.Command != "" {
		// Nobody is asked about a server that would then be refused.
		if _, err := inv.host.AddServer(inv.ctx, form.Name, form.Server, &host.AddOptions{Force: form.Force, DryRun: true}); err != nil {
			return err
		}
	}
	inv.notes.noteAll(form.Caution, form.Note)
	if form.Command != "" {
		if err := consentToCommand(inv.ctx, inv.notes, inv.prompter, form); err != nil {
			return err
		}
	}
	notes, err := inv.host.AddServer(inv.ctx, form.Name, form.Server, &host.AddOptions{Force: form.Force})
	if err != nil {
		return err
	}
	inv.notes.noteAll(notes...)
	return printChange(inv.out, inv.host, "Added", form.Name)
}

func consentToCommand(ctx context.Context, notes *notes, prompter *prompter, form addform.Form) error {
	notes.notef("Using %s runs this code on your machine, with your rights:\n\n  %s\n", form.Name, form.Command)
	if form.Yes {
		return nil
	}
	if !prompter.interactive() {
		return usageError(form.Name+" was not saved: its command needs your consent", "Add --yes to accept the command.")
	}
	agreed, err := prompter.confirm(ctx, "Save it?")
	if err == nil && !agreed {
		return errors.New(form.Name + " was not saved")
	}
	return err
}
