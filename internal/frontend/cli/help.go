package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func printHelp(out *output, path commandPath) error {
	c := path.last()
	usage := strings.TrimSpace(path.String() + " " + c.args)
	if len(c.subcommands) > 0 {
		usage += " COMMAND"
	}
	out.printf("%s.\n\n%s\n  %s [flags]", c.summary, out.bold("Usage"), usage)
	if c.takesCommand {
		out.printf(" [-- COMMAND [ARG]...]")
	}
	out.printf("\n")
	if c.details != "" {
		out.printf("\n%s\n", wrap(underOwnName(c.details), "", min(out.width(), proseWidth)))
	}
	var headings []string
	commands := map[string][][2]string{}
	for _, sub := range c.visibleSubcommands() {
		heading := cmp.Or(sub.group, "Commands")
		headings = append(headings, heading)
		commands[heading] = append(commands[heading], [2]string{sub.name, sub.summary})
	}
	for _, heading := range slices.Compact(headings) {
		printHelpSection(out, heading, commands[heading])
	}
	printHelpSection(out, "Flags", flagRows(slices.Concat(c.flags, globalFlags())))
	out.printf("\n%s\n  %s\n", out.bold("Examples"), underOwnName(strings.Join(c.examples, "\n  ")))
	return nil
}

// underOwnName rewrites the commands in a help text for the name that we were run by.
func underOwnName(text string) string {
	for _, next := range []string{" mcp", " plugins", " completion", ".fish"} {
		text = strings.ReplaceAll(text, program.UsualName+next, program.Name()+next)
	}
	return text
}

func flagRows(flags []urfave.Flag) (rows [][2]string) {
	for _, flag := range flags {
		name := "--" + flag.Names()[0]
		for _, alias := range flag.Names()[1:] {
			name += ", -" + alias
		}
		placeholder, usage := argv.Describe(flag)
		name = strings.TrimSpace(name + " " + placeholder)
		if _, repeats := flag.(*urfave.StringSliceFlag); repeats {
			name += "..."
		}
		rows = append(rows, [2]string{name, usage})
	}
	return rows
}

// printHelpSection prints terms and their meanings. A long term has a line to itself.
func printHelpSection(out *output, title string, rows [][2]string) {
	const widestTerm = 26
	if len(rows) == 0 {
		return
	}
	column := 0
	for _, row := range rows {
		if len(row[0]) <= widestTerm {
			column = max(column, len(row[0]))
		}
	}
	indent := strings.Repeat(" ", column+4)
	out.printf("\n%s\n", out.bold(title))
	for _, row := range rows {
		term := fmt.Sprintf("  %-*s  ", column, row[0])
		if len(row[0]) > column {
			term = "  " + row[0] + "\n" + indent
		}
		out.printf("%s%s\n", term, strings.TrimLeft(wrap(row[1], indent, min(out.width(), proseWidth)), " "))
	}
}
