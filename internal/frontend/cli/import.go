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
	if inv.json {
		if save {
			err = plan.Save(inv.ctx, inv.host)
		}
		return cmp.Or(inv.printJSON(plan), err)
	}

	for _, file := range plan.Files {
		inv.printImportFile(file)
	}
	ready := plan.Entries(importer.New)
	switch {
	case len(plan.Files) == 0:
		inv.notef("Found no file of %s.\nTo import another, run \"%s\".", importer.Clients, commandLine("import", "FILE"))
		return nil
	case len(ready) == 0:
		inv.notef("Nothing to import.")
		return nil
	case save:
	case !inv.interactive() || !inv.stdoutTTY:
		again := append(append([]string{"import"}, inv.args...), "--yes")
		inv.notef("Nothing was saved. Run \"%s\" to add %s.", commandLine(again...), termtext.Count(len(ready), "server"))
		return nil
	default:
		if save, err = inv.confirm("Add " + termtext.Count(len(ready), "server") + "?"); !save || err != nil {
			return cmp.Or(err, errors.New("nothing was saved"))
		}
	}
	err = plan.Save(inv.ctx, inv.host)
	inv.printImported(plan, ready)
	return err
}

func (inv *invocation) printImportFile(file *importer.File) {
	inv.printf("%s\n", strings.TrimSpace(inv.bold(file.Client)+" "+termtext.Line(file.Path)))
	if file.Error != "" {
		inv.importRemark("  ", sgrRed, "Cannot be read: "+file.Error)
	} else if len(file.Entries) == 0 {
		inv.importRemark("  ", sgrFaint, "No servers.")
	}
	for _, e := range file.Entries {
		inv.printImportEntry(e)
	}
	inv.importRemark("  ", sgrFaint, file.Note)
	inv.printf("\n")
}

func (inv *invocation) printImportEntry(e *importer.Entry) {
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
	name := inv.bold(termtext.Line(e.Name))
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
	inv.printf("  %s  %s  %s\n", inv.styled(sgr, fmt.Sprintf("%-6s", verb)), name, cmp.Or(endpoint, "("+termtext.Line(e.Reason)+")"))
	if endpoint != "" && e.Reason != "" {
		inv.importRemark(indent, "", "Left out: "+e.Reason+".")
	}
	inv.importRemark(indent, sgrFaint, e.Hint)
	if e.Server != nil && e.Server.Cwd != "" {
		inv.importRemark(indent, "", "Runs in "+e.Server.Cwd+".")
	}
	if len(e.Variables) > 0 {
		var names []string
		for _, v := range e.Variables {
			names = append(names, "$"+v.Name)
		}
		inv.importRemark(indent, "", "Is given "+strings.Join(names, ", ")+".")
	}
	for _, note := range e.Notes {
		inv.importRemark(indent, sgrFaint, note)
	}
}

func (inv *invocation) importRemark(indent, sgr, text string) {
	if text != "" {
		inv.printf("%s\n", inv.styled(sgr, wrap(termtext.Line(text), indent, inv.width())))
	}
}

// printImported says what came of the entries that were ready to be saved.
func (inv *invocation) printImported(plan *importer.Plan, ready []*importer.Entry) {
	for _, e := range ready {
		if e.Outcome == importer.Skipped {
			inv.notef("%s was not saved after all: %s", e.Name, e.Reason)
		}
	}
	added := plan.Entries(importer.Added)
	if len(added) == 0 {
		return
	}
	inv.printf("Added %s.\n", termtext.Count(len(added), "server"))
	if wanted := variablesToSet(plan); len(wanted) > 0 {
		inv.printf("\nNo value was copied. Export these variables where prime runs:\n")
		inv.table([]string{"VARIABLE", "SERVER", "VALUE"}, wanted)
		inv.printf("\n")
	}
	inv.printf("Run \"%s\" to check each server.\n", commandLine("doctor"))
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
