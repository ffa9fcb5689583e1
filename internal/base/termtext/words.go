package termtext

import (
	"strconv"
	"strings"

	"github.com/prime-mcp/prime/internal/base/system"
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
func ShellJoin(words ...string) string { return system.ShellJoin(words) }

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
