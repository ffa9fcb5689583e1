// Package termtext makes text from servers and users fit to show on a terminal.
package termtext

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	esc = '\x1b'
	bel = '\a'
	del = '\x7f'
)

// Clean removes escape sequences, control characters, bidirectional controls
// and invalid UTF-8. Newlines and tabs stay, so CRLF becomes LF.
func Clean(s string) string {
	var out strings.Builder
	kept := 0 // start of the run of harmless text that has not been copied yet
	for i := 0; i < len(s); {
		if c := s[i]; ' ' <= c && c < del || c == '\n' || c == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if r == esc {
			size = escapeLen(s[i:])
		}
		if isControl(r) || r == utf8.RuneError && size == 1 {
			out.WriteString(s[kept:i])
			kept = i + size
		}
		i += size
	}
	if kept == 0 {
		return s
	}
	out.WriteString(s[kept:])
	return out.String()
}

// Line is [Clean] on one line: each run of white space becomes one space, and
// none is left at either end.
func Line(s string) string {
	return strings.Join(strings.Fields(Clean(s)), " ")
}

// Clip shortens one clean line to at most width terminal cells, the last of
// which is then an ellipsis. It never splits a character.
func Clip(s string, width int) string {
	if width <= 0 {
		return ""
	}
	return ansi.Truncate(s, width, "…")
}

// JSON returns the same JSON value in a form that is safe on a terminal. JSON
// already escapes C0 controls in strings; this escapes DEL, C1 and
// bidirectional controls too, and writes invalid UTF-8 as U+FFFD, which is how
// a decoder reads it. The result is raw itself if nothing had to change.
func JSON(raw []byte) []byte {
	var out bytes.Buffer
	kept := 0
	for i := 0; i < len(raw); {
		if c := raw[i]; ' ' <= c && c < del || c == '\n' || c == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(raw[i:])
		if isControl(r) || r == utf8.RuneError && size == 1 {
			out.Write(raw[kept:i])
			kept = i + size
			if r != '\r' { // a bare one can only be white space between tokens
				fmt.Fprintf(&out, `\u%04x`, r)
			}
		}
		i += size
	}
	if kept == 0 {
		return raw
	}
	out.Write(raw[kept:])
	return out.Bytes()
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// escapeLen measures the ECMA-48 sequence at the start of s. Unlike a terminal,
// it does not let an unfinished sequence swallow the text that follows.
func escapeLen(s string) int {
	if len(s) == 1 {
		return 1
	}
	switch s[1] {
	case '[':
		return finalByte(s, 2, '?')
	case ']', 'P', 'X', '^', '_':
		end := 2 + strings.IndexAny(s[2:], "\a\x1b\n")
		switch {
		case end >= 2 && s[end] == bel:
			return end + 1
		case end >= 2 && strings.HasPrefix(s[end:], "\x1b\\"):
			return end + 2
		}
		return 2
	}
	return finalByte(s, 1, '/')
}

// finalByte skips parameter bytes, which run from space to lastParameter, and
// returns the offset past the byte that ends the sequence.
func finalByte(s string, start int, lastParameter byte) int {
	for i := start; i < len(s) && ' ' <= s[i] && s[i] < del; i++ {
		if s[i] > lastParameter {
			return i + 1
		}
	}
	return start
}
