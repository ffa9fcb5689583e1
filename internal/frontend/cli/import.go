package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
	"github.com/prime-mcp/prime/internal/frontend/importer"
)

func importCommand() *command {
	return &command{
		name:    "import",
		args:    "[FILE]",
		summary: "Copy servers from other MCP clients",
		details: "Reads the user-level files of " + importer.Clients + ". A project's file has to be named.\n\n" +
			"It shows what it would save and asks. Without a terminal it saves only with --yes. " +
			"It starts nothing, replaces nothing, and copies no secret.",
		examples: []string{"prime mcp import", "prime mcp import .vscode/mcp.json --yes", "prime mcp import --json"},
		flags:    []urfave.Flag{argv.Switch("yes", "save without asking", "y")},
		run:      runImport,
	}
}

func runImport(inv *invocation) error {
	// FILE may be a pipe that never ends.
	plan, err := abandonable(inv.ctx, 0, func() (*importer.Plan, error) {
		return importer.Preview(inv.ctx, inv.host, cmp.Or(inv.args...))
	})
	if err != nil {
		return err
	}
	save := inv.flags.Bool("yes")
	if inv.out.json {
		if save {
			err = plan.Save(inv.ctx, inv.host)
		}
		return cmp.Or(inv.out.printJSON(plan), err)
	}

	for _, file := range plan.Files {
		printImportFile(inv.out, file)
	}
	ready := plan.Entries(importer.New)
	switch {
	case len(plan.Files) == 0:
		inv.notes.notef("Found no file of %s.\nTo import another, run \"%s\".", importer.Clients, commandLine("import", "FILE"))
		return nil
	case len(ready) == 0:
		inv.notes.notef("Nothing to import.")
		return nil
	case save:
	case !inv.prompter.interactive() || !inv.out.tty:
		again := append(append([]string{"import"}, inv.args...), "--yes")
		inv.notes.notef("Nothing was saved. Run \"%s\" to add %s.", commandLine(again...), termtext.Count(len(ready), "server"))
		return nil
	default:
		if save, err = inv.prompter.confirm(inv.ctx, "Add "+termtext.Count(len(ready), "server")+"?"); !save || err != nil {
			return cmp.Or(err, errors.New("nothing was saved"))
		}
	}
	err = plan.Save(inv.ctx, inv.host)
	printImported(inv.out, inv.notes, plan, ready)
	return err
}

func printImportFile(out *output, file *importer.File) {
	out.printf("%s\n", strings.TrimSpace(out.bold(file.Client)+" "+termtext.Line(file.Path)))
	if file.Error != "" {
		importRemark(out, "  ", sgrRed, "Cannot be read: "+file.Error)
	} else if len(file.Entries) == 0 {
		importRemark(out, "  ", sgrFaint, "No servers.")
	}
	for _, e := range file.Entries {
		printImportEntry(out, e)
	}
	importRemark(out, "  ", sgrFaint, file.Note)
	out.printf("\n")
}

func printImportEntry(out *output, e *importer.Entry) {
	const indent = "          "
	verb, sgr := "keep", sgrFaint
	switch e.Outcome {
	case importer.New:
		verb, sgr = "add", sgrGreen
	case importer.Skipped:
		verb, sgr = "skip", sgrYellow
	case importer.Duplicate:
		verb = "same"
	}
	name := out.bold(termtext.Line(e.Name))
	if e.OriginalName != "" {
		name += fmt.Sprintf(" (was %q)", e.OriginalName)
	}
	// The user agrees to this endpoint, so none of it is clipped or cleaned away.
	endpoint := e.Endpoint
	if s := e.Server; s != nil && s.Command != "" {
		endpoint = termtext.WholeCommand(s.Command, s.Args)
	} else if strings.ContainsFunc(endpoint, func(r rune) bool { return !strconv.IsPrint(r) }) {
		endpoint = strconv.Quote(endpoint)
	}
	out.printf("  %s  %s  %s\n", out.styled(sgr, fmt.Sprintf("%-6s", verb)), name, cmp.Or(endpoint, "("+termtext.Line(e.Reason)+")"))
	if endpoint != "" && e.Reason != "" {
		importRemark(out, indent, "", "Left out: "+e.Reason+".")
	}
	importRemark(out, indent, sgrFaint, e.Hint)
	if e.Server != nil && e.Server.Cwd != "" {
		importRemark(out, indent, "", "Runs in "+e.Server.Cwd+".")
	}
	if len(e.Variables) > 0 {
		var names []string
		for _, v := range e.Variables {
			names = append(names, "$"+v.Name)
		}
		importRemark(out, indent, "", "Is given "+strings.Join(names, ", ")+".")
	}
	for _, note := range e.Notes {
		importRemark(out, indent, sgrFaint, note)
	}
}

func importRemark(out *output, indent, sgr, text string) {
	if text != "" {
		out.printf("%s\n", out.styled(sgr, wrap(termtext.Line(text), indent, out.width())))
	}
}

// printImported says what came of the entries that were ready to be saved.
func printImported(out *output, notes *notes, plan *importer.Plan, ready []*importer.Entry) {
	for _, e := range ready {
		if e.Outcome == importer.Skipped {
			notes.notef("%s was not saved after all: %s", e.Name, e.Reason)
		}
	}
	added := plan.Entries(importer.Added)
	if len(added) == 0 {
		return
	}
	out.printf("Added %s.\n", termtext.Count(len(added), "server"))
	if wanted := variablesToSet(plan); len(wanted) > 0 {
		out.printf("\nNo value was copied. Export these variables where prime runs:\n")
		out.table([]string{"VARIABLE", "SERVER", "VALUE"}, wanted)
		out.printf("\n")
	}
	out.printf("Run \"%s\" to check each server.\n", commandLine("doctor"))
}

func variablesToSet(plan *importer.Plan) (rows [][]cell) {
	for _, file := range plan.Files {
		for _, e := range file.Entries {
			for _, v := range e.Variables {
				value := "as " + v.From + " in " + file.Path
				if v.From == "" {
					value = "not in the file, and unset here"
				}
				if e.Outcome == importer.Added && (v.From != "" || !v.Set) {
					rows = append(rows, []cell{{v.Name, sgrBold}, {text: e.Name}, {text: value}})
				}
			}
		}
	}
	return rows
}
