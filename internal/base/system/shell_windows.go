package system

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

// HasCmd says whether the system has cmd.exe.
const HasCmd = true

// PowerShell takes the typographic single quotes for the plain one; see about_Quoting_Rules.
var doubleQuotes = strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛")

func quote(word string) string { return "'" + doubleQuotes.Replace(word) + "'" }

// ShellJoin writes words as a command line for PowerShell.
func ShellJoin(words []string) string {
	const plain = `abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./\:=@+`
	quoted := slices.Clone(words)
	for i, word := range words {
		// PowerShell cuts -a.b and -a:b in two, and takes @a for a variable.
		isCut := strings.HasPrefix(word, "-") && strings.ContainsAny(word, ".:")
		if word == "" || word[0] == '@' || isCut || strings.Trim(word, plain) != "" {
			quoted[i] = quote(word)
		}
	}
	if len(words) > 1 && quoted[0] != words[0] {
		quoted[0] = "& " + quoted[0] // Without it, a quoted word is a string and not a program.
	}
	return strings.Join(quoted, " ")
}

// ShellSplit takes apart a command line that the user wrote. As in PowerShell, a
// backslash is plain text, and a quote is doubled inside quotes. It expands nothing.
func ShellSplit(line string) (words []string, err error) {
	var word strings.Builder
	var inWord bool
	var open, justClosed rune
	for _, r := range strings.TrimPrefix(line, "& ") + " " {
		closed := justClosed
		justClosed = 0
		switch {
		case open != 0 && r == open:
			open, justClosed = 0, r
		case open != 0:
			word.WriteRune(r)
		case r == '"' || r == '\'':
			open, inWord = r, true
			if r == closed {
				word.WriteRune(r)
			}
		case !unicode.IsSpace(r):
			inWord = true
			word.WriteRune(r)
		case inWord:
			words, inWord = append(words, word.String()), false
			word.Reset()
		}
	}
	if open != 0 {
		return nil, errors.New("a quote is not closed")
	}
	return words, nil
}

// ShellExport writes the command that sets a variable in PowerShell.
func ShellExport(name, value string) string { return "$env:" + name + " = " + quote(value) }
