package importer

import (
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/prime-mcp/prime/internal/base/cmdline"
	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// splitCommand takes apart a whole command line given as the command, which Cursor accepts.
func (d *draft) splitCommand(command string) []string {
	words, ok := cmdline.Split(command)
	if !ok || (words[0] != command && strings.Contains(command, `\`)) {
		d.refuse("its command is a line for a shell", "Split it into command and args, and import it again.")
	}
	return words
}

// withoutCmd drops the "cmd /c" that instructions for Windows put before npx.
func (d *draft) withoutCmd(words []string) []string {
	if len(words) < 3 || words[0] != "cmd" || !strings.EqualFold(words[1], "/c") || strings.TrimSpace(words[2]) == "" {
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

// convertArgument returns an argument as it can be saved, and as a word for a
// shell. needsShell is set if only the shell's word can hold its variables.
func (d *draft) convertArgument(arg string) (saved, word string, needsShell bool) {
	if strings.Contains(arg, "\x00") {
		return arg, "", false // The host refuses it.
	}
	// A NUL cannot be in an argument, so it sets the variables apart from the text.
	marked := d.replace(withHome(arg), func(p placeholder.Placeholder) string {
		if name := d.passToShell(p); name != "" {
			needsShell = true
			return "\x00${" + name + "}\x00"
		}
		return d.expand(p.Text, "args")
	})
	if !needsShell {
		return marked, shellquote.Join(marked), false
	}
	for i, part := range strings.Split(marked, "\x00") {
		if i%2 == 1 {
			word += `"` + part + `"`
		} else if part != "" {
			word += shellquote.Join(part)
		}
	}
	return strings.ReplaceAll(marked, "\x00", ""), word, true
}

// passToShell gives the server the variable that a placeholder needs, and returns
// its name. It returns "" if the placeholder needs none, or none could fill it.
func (d *draft) passToShell(p placeholder.Placeholder) string {
	_, unsettled := d.settle(p.Text, "args")
	_, isPlace := d.place(p.Name)
	name := p.Name
	if strings.HasPrefix(name, "input:") {
		name = asVariableName(name)
	}
	if len(unsettled) == 0 || isPlace || d.passes(p.Name) || !secret.IsVariableName(name) || secret.LooksLikeValue(p.Name) {
		return ""
	}
	if !d.setsEnv(name) {
		d.want(slot{kind: envSlot, key: name, origin: "args"}, p.Text)
	}
	return name
}

// wrapInShell has sh fill in the variables in the arguments, each time the server
// starts. The words before the first variable stay words of their own, where the
// host can see a relative path among them.
func (d *draft) wrapInShell() {
	s := &d.server
	if len(d.shellWords) == 0 {
		return
	}
	if d.exposed { // Quoting could hide the secret from redaction.
		d.refuse("its command line has both a variable and what looks like a secret", "Put a variable in the secret's place, and import it again.")
		return
	}
	script := `exec "$@" ` + strings.Join(d.shellWords, " ")
	if path.IsAbs(s.Command) { // nvm keeps node beside npx.
		script = `PATH="$PATH:${1%/*}"; ` + script
	}
	s.Command, s.Args = "sh", slices.Concat([]string{"-c", script, "sh", s.Command}, s.Args[:len(s.Args)-len(d.shellWords)])
	d.notef("It starts through sh, which puts the variables in its arguments. Other users of this machine can see a program's arguments.")
}
