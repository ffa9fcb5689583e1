package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/frontend/clients"
	"github.com/prime-mcp/prime/internal/frontend/importer"
)

func importCommand() *command {
	return &command{
		name:    "import",
		args:    "[FILE]",
		summary: "Copy servers from other MCP clients",
		details: "Reads the user-level files of " + strings.Join(clients.IDs(), ", ") + ". Name a project's file to give that project its servers. " +
			`With -, reads a snippet or a "claude mcp add" line from stdin.` + "\n\n" +
			"It shows what it would save and asks. Without a terminal it saves only with --yes. " +
			"It starts nothing and replaces nothing, and it copies a secret only with your consent.",
		examples: []string{
			"prime mcp import",
			"prime mcp import --yes --store-secrets",
			"prime mcp import .vscode/mcp.json --yes",
			"pbpaste | prime mcp import - --yes",
		},
		flags: []urfave.Flag{
			argv.Switch("yes", "save without asking", "y"),
			argv.Switch("store-secrets", "copy the servers' secrets too"),
			argv.Text("scope", "the servers' `SCOPE`: user or project (default: as the file is)"),
			argv.Switch("keep-alive", "let commands share one running copy of each local server"),
		},
		run: runImport,
	}
}

func runImport(inv *invocation) error {
	path := cmp.Or(inv.args...)
	if path == "-" && inv.prompter.tty {
		inv.notes.notef("Paste the snippet, then press Ctrl-D on an empty line.")
	}
	input, err := readImport(inv.ctx, path)
	if err != nil {
		return err
	}
	opts := importer.Options{StoreSecrets: inv.flags.Bool("store-secrets"), KeepAlive: inv.flags.Bool("keep-alive")}
	switch scope := inv.flags.String("scope"); scope {
	case "", "user", "project":
		opts.Scope = importer.Scope(scope)
	case "local":
		opts.Scope = importer.ProjectScope
	default:
		return usagef("--scope is user or project")
	}
	plan, err := input.Plan(inv.ctx, inv.host, opts)
	if err != nil {
		return err
	}
	yes := inv.flags.Bool("yes")
	if inv.out.json {
		if yes {
			err = plan.Save(inv.ctx)
		}
		return cmp.Or(inv.out.printJSON(plan), err)
	}

	for _, file := range plan.Files {
		printImportFile(inv.out, file)
	}
	canAsk := !yes && inv.prompter.interactive() && inv.out.tty
	if canAsk && len(plan.Secrets()) > 0 {
		if opts.StoreSecrets, err = consentToSecrets(inv.ctx, inv.notes, inv.prompter, plan.Secrets()); err != nil {
			return err
		}
		if plan, err = input.Plan(inv.ctx, inv.host, opts); err != nil {
			return err
		}
	}

	if canAsk && len(plan.Loans()) > 0 {
		if opts.LendSecrets, err = consentToLoans(inv.ctx, inv.notes, inv.prompter, plan.Loans()); err != nil {
			return err
		}
		if plan, err = input.Plan(inv.ctx, inv.host, opts); err != nil {
			return err
		}
	}
	again := slices.Concat([]string{"import"}, inv.line.Args, inv.line.Flags)
	ready, work := plan.Entries(importer.New), describeImportWork(plan)
	switch {
	case len(plan.Files) == 0:
		inv.notes.notef("Found no file of %s.\nTo import another, run \"%s\".", strings.Join(clients.IDs(), ", "), program.Command("import", "FILE"))
	case work == "":
		inv.notes.notef("Nothing to import.")
	case !yes && !canAsk:
		inv.notes.notef("Nothing was saved. Run \"%s\" to %s.", program.Command(append(again, "--yes")...), work)
	default:
		if !yes {
			if err := inv.prompter.require(inv.ctx, strings.ToUpper(work[:1])+work[1:]+"?", "nothing was saved"); err != nil {
				return err
			}
		}
		if err := plan.Save(inv.ctx); err != nil {
			return err
		}
		printImported(inv.out, inv.notes, plan, ready)
	}
	if left := plan.Secrets(); len(left) > 0 && !canAsk {
		inv.notes.notef("This leaves %s behind. Add --store-secrets to copy secrets too.", termtext.Count(len(left), "secret"))
	}
	return nil
}

func readImport(ctx context.Context, path string) (*importer.Input, error) {
	if path == "-" {
		text, err := readFile(ctx, path)
		if err != nil {
			return nil, err
		}
		return importer.Paste(string(text))
	}
	// A file may be a pipe that never ends.
	return abandonable(ctx, 0, func() (*importer.Input, error) {
		if path == "" {
			return importer.Find(), nil
		}
		return importer.Open(path)
	})
}

func consentToSecrets(ctx context.Context, notes *notes, prompter *prompter, places []string) (bool, error) {
	notes.notef("These servers need secrets from their files:")
	for _, place := range places {
		notes.notef("  %s", termtext.Line(place))
	}
	notes.notef("prime keeps a copy in its secret store.")
	return prompter.confirm(ctx, "Copy "+termtext.Count(len(places), "secret")+"?")
}

func consentToLoans(ctx context.Context, notes *notes, prompter *prompter, loans []string) (bool, error) {
	notes.notef("These servers name secrets that you have stored:")
	for _, loan := range loans {
		notes.notef("  %s", termtext.Line(loan))
	}
	return prompter.confirm(ctx, "Let them have "+termtext.Count(len(loans), "stored secret")+"?")
}

// describeImportWork completes a sentence such as "Run it to", or is "" if there is no work.
func describeImportWork(plan *importer.Plan) string {
	var work []string
	if n := len(plan.Entries(importer.New)); n > 0 {
		work = append(work, "add "+termtext.Count(n, "server"))
	}
	if n := len(plan.ToStore()); n > 0 {
		work = append(work, "store "+termtext.Count(n, "secret"))
	}
	return strings.Join(work, " and ")
}

func exportCommand() *command {
	return &command{
		name:    "export",
		args:    "[NAME]...",
		summary: "Print servers as a file that other clients and import read",
		details: "Prints the named servers, or all of yours, as an mcpServers file. The file has ${HOME} for the home directory, and a ${VARIABLE} for each secret.",
		examples: []string{
			"prime mcp export > servers.json",
			"prime mcp export db files",
		},
		run: func(inv *invocation) error {
			file, notes, err := importer.Export(inv.host, inv.args)
			if err != nil {
				return err
			}
			inv.notes.noteAll(notes...)
			return inv.out.printRaw(file)
		},
	}
}
