package cli

import (
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/internal/frontend/argv"
)

func (inv *invocation) help(path commandPath) error {
	c := path.last()
	usage := strings.TrimSpace(path.String() + " " + c.args)
	if len(c.subcommands) > 0 {
		usage += " COMMAND"
	}
	inv.printf("%s.\n\n%s\n  %s [flags]", c.summary, inv.bold("Usage"), usage)
	if c.takesCommand {
		inv.printf(" [-- COMMAND [ARG]...]")
	}
	inv.printf("\n")
	if c.details != "" {
		inv.printf("\n%s\n", wrap(c.details, "", min(inv.width(), proseWidth)))
	}
	var commands [][2]string
	for _, sub := range c.visibleSubcommands() {
		commands = append(commands, [2]string{sub.name, sub.summary})
	}
	inv.helpSection("Commands", commands)
	inv.helpSection("Flags", flagRows(slices.Concat(c.flags, globalFlags())))
	inv.printf("\n%s\n  %s\n", inv.bold("Examples"), strings.Join(c.examples, "\n  "))
	return nil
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

// helpSection prints terms and their meanings. A long term has a line to itself.
func (inv *invocation) helpSection(title string, rows [][2]string) {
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
	inv.printf("\n%s\n", inv.bold(title))
	for _, row := range rows {
		term := fmt.Sprintf("  %-*s  ", column, row[0])
		if len(row[0]) > column {
			term = "  " + row[0] + "\n" + indent
		}
		inv.printf("%s%s\n", term, strings.TrimLeft(wrap(row[1], indent, min(inv.width(), proseWidth)), " "))
	}
}
