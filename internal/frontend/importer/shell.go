package importer

import (
	"path"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/internal/base/cmdline"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/system"
)

// splitCommand takes apart a whole command line given as the command, which Cursor accepts.
func (d *draft) splitCommand(command string) []string {
	words, ok := cmdline.Split(command)
	if !ok || (words[0] != command && strings.Contains(command, `\`)) {
		d.refuse("its command is a line for a shell", "Split it into command and args, and import it again.")
	}
	return words
}

// withoutCmd drops the "cmd /c" that instructions for Windows put before npx, unless this is Windows.
func (d *draft) withoutCmd(words []string) []string {
	if system.HasCmd || len(words) < 3 || words[0] != "cmd" || !strings.EqualFold(words[1], "/c") || strings.TrimSpace(words[2]) == "" {
		return words
	}
	d.notef(`Not carried over: "cmd /c", which only Windows needs.`)
	return append(d.splitCommand(words[2]), words[3:]...)
}

// cutAssignments separates the variables of "env A=b COMMAND" or "A=b COMMAND" from the command.
func cutAssignments(words []string) (assignments, command []string) {
	rest := words
	if path.Base(words[0]) == "env" {
		rest = words[1:]
	}
	start := slices.IndexFunc(rest, func(word string) bool { return !secret.IsAssignment(word) })
	if start <= 0 || strings.HasPrefix(rest[start], "-") {
		return nil, words
	}
	return rest[:start], rest[start:]
}
