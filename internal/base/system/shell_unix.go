//go:build unix

package system

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// HasCmd says whether the system has cmd.exe.
const HasCmd = false

// ShellJoin writes words as a command line for the user's shell.
func ShellJoin(words []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:=@,+"
	quoted := slices.Clone(words)
	for i, word := range words {
		// zsh expands a leading =.
		if word == "" || word[0] == '=' || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// ShellSplit takes apart a command line that the user wrote. It expands nothing.
func ShellSplit(line string) ([]string, error) { return shellquote.Split(line) }

// ShellExport writes the command that sets a variable in the user's shell.
func ShellExport(name, value string) string {
	return "export " + name + "=" + ShellJoin([]string{value})
}
