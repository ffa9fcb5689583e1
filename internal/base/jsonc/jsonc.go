// Package jsonc parses a JSON object from a file as people save it, and says
// where it goes wrong without quoting it.
package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

const (
	// BOM is the byte-order mark, which a file may begin with.
	BOM = "\xef\xbb\xbf"
	// MaxDepth keeps the parser, which recurses, from overflowing the stack.
	MaxDepth = 1000
)

// A SyntaxError says where a file stops being a JSON object. It never quotes
// the file, which may hold secrets.
type SyntaxError struct {
	Path         string
	Line, Column int // from 1; Column counts characters
	Reason       string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s: line %d, column %d: %s", e.Path, e.Line, e.Column, e.Reason)
}

// Parse returns the object in data, whose offsets are into data, or nil if data
// is blank. lenient allows comments and trailing commas. Any error is a
// [*SyntaxError] that names path.
func Parse(path string, data []byte, lenient bool) (*hujson.Value, error) {
	// The parser gets a copy with the same offsets, but with spaces for the BOM
	// and with the newline that it wants after a final comment.
	text := slices.Concat(data, []byte("\n"))
	if bytes.HasPrefix(text, []byte(BOM)) {
		copy(text, "   ")
	}
	fail := func(offset int, reason string) (*hujson.Value, error) {
		before := bytes.TrimPrefix(data[:min(offset, len(data))], []byte(BOM))
		return nil, &SyntaxError{
			Path:   path,
			Line:   1 + bytes.Count(before, []byte("\n")),
			Column: 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]),
			Reason: reason,
		}
	}

	if isUTF16(data) {
		return fail(0, "the file is in UTF-16; save it as UTF-8")
	}
	if extra := hujson.Extra(text); extra.IsStandard() || lenient && extra.IsValid() {
		return nil, nil
	}
	if offset := tooDeepAt(text); offset >= 0 {
		return fail(offset, fmt.Sprintf("nested deeper than the limit of %d levels", MaxDepth))
	}
	root, err := hujson.Parse(text)
	if err != nil {
		return fail(explain(text, err))
	}
	if !lenient && !root.IsStandard() {
		offset := 0
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
			offset = int(syntax.Offset) - 1
		}
		return fail(offset, "comments and trailing commas are not allowed in this file")
	}
	if root.Value.Kind() != '{' {
		return fail(root.StartOffset, "the top level must be an object")
	}
	return &root, nil
}

// isUTF16 looks for a byte-order mark, or the zero half of an ASCII character.
func isUTF16(data []byte) bool {
	if len(data) < 2 {
		return false
	}
	head := string(data[:2])
	return head == "\xff\xfe" || head == "\xfe\xff" || strings.Count(head, "\x00") == 1
}

// explain rewords an error from hujson, which has the position only in its text
// and quotes the input.
func explain(text []byte, err error) (offset int, reason string) {
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column)
	for range line - 1 {
		offset += bytes.IndexByte(text[offset:], '\n') + 1
	}
	offset += max(column-1, 0)

	switch message := err.Error(); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return offset, "unexpected end of file; a quote, bracket or comment is not closed"
	case strings.Contains(message, `invalid literal: "`):
		return offset, "this string is not closed on its line, or has a control character or a bad backslash escape"
	case strings.Contains(message, "invalid literal"):
		return offset, "not a JSON value; names and text need double quotes"
	case strings.HasSuffix(message, "at start of object name"):
		return offset, "expected a name in double quotes"
	case strings.HasSuffix(message, "after object name"):
		return offset, "expected ':' after the name"
	case strings.HasSuffix(message, "'}')"):
		return offset, "expected ',' or '}'"
	case strings.HasSuffix(message, "']')"):
		return offset, "expected ',' or ']'"
	case strings.HasSuffix(message, "after top-level value"):
		return offset, "unexpected text after the top-level value"
	case strings.HasSuffix(message, "comment"):
		return offset, "this comment has invalid UTF-8 or a Unicode line separator"
	default:
		return offset, "unexpected character"
	}
}

// tooDeepAt returns the offset of the first bracket past MaxDepth, or -1.
func tooDeepAt(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			if depth++; depth > MaxDepth {
				return i
			}
		case '}', ']':
			depth--
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '/':
			closer := "\n"
			if bytes.HasPrefix(text[i:], []byte("/*")) {
				closer = "*/"
			}
			length := bytes.Index(text[min(i+2, len(text)):], []byte(closer))
			if length < 0 {
				return -1
			}
			i += 1 + length + len(closer)
		}
	}
	return -1
}
