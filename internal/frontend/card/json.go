package card

import (
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// JSON is laid out here, not by json.Indent, because a card needs only the
// first lines of what may be 64 MiB, and no number or key may be rewritten.

const jsonSpace = " \t\r\n"

// looksLikeJSON reports whether text is one object or array. Of a long text it
// checks only the beginning, which covers what a card shows.
func looksLikeJSON(text string) bool {
	text = strings.TrimLeft(text, jsonSpace)
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return false
	}
	head := prefix(text, 4*maxTextBytes)
	if len(head) == len(text) {
		return json.Valid([]byte(text))
	}
	return errors.Is(json.NewDecoder(strings.NewReader(head)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
}

// jsonLines yields the depth and source of each line of the indented form, without allocating.
func jsonLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		depth := 0
		for rest := skipSpace(text); rest != ""; {
			if isCloser(rest[0]) {
				depth = max(depth-1, 0)
			}
			end, opens := jsonLineEnd(rest)
			if !yield(depth, rest[:end]) {
				return
			}
			if opens {
				depth++
			}
			rest = skipSpace(rest[end:])
		}
	}
}

// jsonLineEnd finds where the first line of s ends, and whether it opens a container.
func jsonLineEnd(s string) (end int, opens bool) {
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			i += rawjson.StringLen(s[i:]) - 1
		case c == ',':
			return i + 1, false
		case c == '{' || c == '[':
			inside := skipSpace(s[i+1:])
			if inside == "" || !isCloser(inside[0]) {
				return i + 1, true
			}
			i = len(s) - len(inside)
		case isCloser(c) && i > 0:
			return end, false
		case c <= ' ':
			continue
		}
		end = i + 1
	}
	return end, false
}

func isCloser(c byte) bool { return c == '}' || c == ']' }

func skipSpace(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	return s
}

// readableJSON spaces one line evenly and shows printable \u escapes as their characters.
func readableJSON(source string) string {
	var out strings.Builder
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '"':
			literal := source[i : i+rawjson.StringLen(source[i:])]
			writeUnescaped(&out, literal)
			i += len(literal) - 1
		case c == ':':
			out.WriteString(": ")
		case c > ' ':
			out.WriteByte(c)
		}
	}
	return termtext.Clean(string(termtext.JSON([]byte(out.String()))))
}

func writeUnescaped(out *strings.Builder, literal string) {
	for {
		backslash := strings.IndexByte(literal, '\\')
		if backslash < 0 {
			out.WriteString(literal)
			return
		}
		out.WriteString(literal[:backslash])
		literal = literal[backslash:]
		r, size := rawjson.DecodeEscape(literal)
		if strings.HasPrefix(literal, `\u`) && unicode.IsPrint(r) && r != '"' && r != '\\' && r != unicode.ReplacementChar {
			out.WriteRune(r)
		} else {
			out.WriteString(literal[:size])
		}
		literal = literal[size:]
	}
}

type token string

const (
	punctuation token = "p"
	objectKey   token = "k"
	stringValue token = "s"
	otherValue  token = "v"
)

// jsonTokens splits a line of indented JSON, whole or clipped, for colouring.
func jsonTokens(text string) iter.Seq2[token, string] {
	const marks = " {}[]:,"
	return func(yield func(token, string) bool) {
		for text != "" {
			kind, size := punctuation, len(text)-len(strings.TrimLeft(text, marks))
			switch {
			case text[0] == '"':
				kind, size = stringValue, rawjson.StringLen(text)
				if strings.HasPrefix(text[size:], ":") {
					kind = objectKey
				}
			case size == 0:
				kind, size = otherValue, strings.IndexAny(text+" ", marks)
			}
			if !yield(kind, text[:size]) {
				return
			}
			text = text[size:]
		}
	}
}
