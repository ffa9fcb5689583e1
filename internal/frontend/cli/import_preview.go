package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/internal/frontend/importer"
)

func importPath(file *importer.File) string {
	if file.Path == "-" {
		return "the pasted text"
	}
	return file.Path
}

func printImportFile(out *output, file *importer.File) {
	out.printf("%s\n", strings.TrimSpace(out.bold(file.Client)+" "+termtext.Line(importPath(file))))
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
	endpoint := wholeEndpoint(e.Endpoint)
	if s := e.Server; s != nil && s.Command != "" {
		endpoint = termtext.WholeCommand(s.Command, s.Args)
	}
	out.printf("  %s  %s  %s\n", out.styled(sgr, fmt.Sprintf("%-6s", verb)), name, cmp.Or(endpoint, "("+termtext.Line(e.Reason)+")"))
	if endpoint != "" && e.Reason != "" {
		importRemark(out, indent, "", "Left out: "+e.Reason+".")
	}
	importRemark(out, indent, sgrFaint, e.Hint)
	for _, line := range describeImported(e) {
		importRemark(out, indent, "", line)
	}
	for _, note := range e.Notes {
		importRemark(out, indent, sgrFaint, note)
	}
}

func wholeEndpoint(endpoint string) string {
	if strings.ContainsFunc(endpoint, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(endpoint)
	}
	return endpoint
}

func importRemark(out *output, indent, sgr, text string) {
	if text != "" {
		out.printf("%s\n", out.styled(sgr, wrap(termtext.Line(text), indent, out.width())))
	}
}

// describeImported says what an entry gets beside its URL or command line.
func describeImported(e *importer.Entry) (lines []string) {
	var given, stored []string
	if s := e.Server; s != nil {
		if e.Project != "" {
			lines = append(lines, "It belongs to the project "+tilde.Shorten(e.Project)+".")
		}
		if s.Cwd == "." {
			lines = append(lines, "It runs in its caller's project.")
		} else if s.Cwd != "" && s.Cwd != e.Project {
			lines = append(lines, "It runs in "+s.Cwd+".")
		}
		if len(s.DisabledTools) > 0 {
			lines = append(lines, "It leaves out "+strings.Join(s.DisabledTools, ", ")+".")
		}
		if len(s.AskTools) > 0 {
			lines = append(lines, "It asks before "+strings.Join(s.AskTools, ", ")+".")
		}
		for _, key := range slices.Sorted(maps.Keys(s.Env)) {
			if ref := s.Env[key]; ref.Env == "" {
				given = append(given, key+"="+termtext.WholeCommand(ref.Value+ref.Expand, nil))
			}
		}
	}
	for _, v := range e.Variables {
		if e.Server != nil {
			given = append(given, "$"+v.Name)
		}
		if v.Stored {
			stored = append(stored, v.From+" as "+v.Name)
		}
	}
	if len(given) > 0 {
		lines = append(lines, "It gets "+strings.Join(given, ", ")+".")
	}
	if len(stored) > 0 {
		lines = append(lines, "The import stores "+strings.Join(stored, ", ")+".")
	}
	return lines
}

// printImported says what came of the entries that were ready to be saved.
func printImported(out *output, notes *notes, plan *importer.Plan, ready []*importer.Entry) {
	for _, e := range ready {
		if e.Outcome == importer.Skipped {
			notes.notef("%s was not saved after all: %s", e.Name, e.Reason)
		}
	}
	if added := plan.Entries(importer.Added); len(added) > 0 {
		out.printf("Added %s.\n", termtext.Count(len(added), "server"))
	}
	if stored := plan.ToStore(); len(stored) > 0 {
		out.printf("Stored %s.\n", termtext.Count(len(stored), "secret"))
	}
	if wanted := variablesToSet(plan); len(wanted) > 0 {
		out.printf("\nExport these variables, or store each with \"%s\":\n", program.Command("secret", "set", "VARIABLE"))
		out.table([]string{"VARIABLE", "SERVER", "VALUE"}, wanted)
		out.printf("\n")
	}
	out.printf("Run \"%s\" to check each server.\n", program.Command("doctor"))
}

func variablesToSet(plan *importer.Plan) (rows [][]cell) {
	for _, file := range plan.Files {
		for _, e := range file.Entries {
			for _, v := range e.Variables {
				value, wanted := "as "+v.From+" in "+importPath(file), !v.Stored
				if v.From == "" {
					value, wanted = "not in the file, and unset here", !v.Set && !v.Optional
				}
				if e.Outcome == importer.Added && wanted {
					rows = append(rows, []cell{{v.Name, sgrBold}, {text: e.Name}, {text: value}})
				}
			}
		}
	}
	return rows
}
