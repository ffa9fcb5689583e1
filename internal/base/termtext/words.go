package termtext

import (
	"slices"
	"strconv"
	"strings"
)

// Count gives "1 line" or "12,345 lines".
func Count(n int, noun string) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n != 1 {
		noun += "s"
	}
	return digits + " " + noun
}

// ShellJoin writes words as a command line that is safe to paste into a shell.
func ShellJoin(words ...string) string {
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

// WholeCommand writes a command for a person to agree to. It hides nothing: a
// word that cannot be shown as it is, is spelled out.
func WholeCommand(program string, args []string) string {
	words := append([]string{program}, args...)
	for i, word := range words {
		if Line(word) != word || strings.ContainsFunc(word, func(r rune) bool { return !strconv.IsPrint(r) }) {
			words[i] = strconv.Quote(word)
		} else {
			words[i] = ShellJoin(word)
		}
	}
	return strings.Join(words, " ")
}
