// Package jsonc reads and edits a JSON object in a file as people save it. An
// edit changes one member and no other byte. An error never quotes the file.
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

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// MaxDepth keeps the parser, which recurses, from overflowing the stack.
const MaxDepth = 1000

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

// Position returns the line and the column, in characters, of an offset in text.
// Both count from 1.
func Position(text []byte, offset int) (line, column int) {
	before := text[:min(offset, len(text))]
	lastLine := before[bytes.LastIndexByte(before, '\n')+1:]
	return 1 + bytes.Count(before, []byte("\n")), 1 + utf8.RuneCount(lastLine)
}

// Parse returns the object in data, whose offsets are into data, or nil if data
// is blank. The caller has decoded data with package textfile. lenient allows
// comments and trailing commas. Any error is a [*SyntaxError] that names path.
func Parse(path string, data []byte, lenient bool) (*hujson.Value, error) {
	// The parser wants a newline after a final comment.
	text := slices.Concat(data, []byte("\n"))
	fail := func(offset int, reason string) (*hujson.Value, error) {
		line, column := Position(data, offset)
		return nil, &SyntaxError{Path: path, Line: line, Column: column, Reason: reason}
	}

	if extra := hujson.Extra(text); extra.IsStandard() || lenient && extra.IsValid() {
		return nil, nil
	}
	if offset := rawjson.TooDeepAt(rawjson.Text(text), MaxDepth); offset >= 0 {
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

// explain rewords an error from hujson, which has the position only in its text
// and quotes the input.
func explain(text []byte, err error) (offset int, reason string) {
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column)
	for range line - 1 {
		offset += bytes.IndexByte(text[offset:], '\n') + 1
	}
	offset += max(column-1, 0)

	message := err.Error()
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		return offset, "the file holds NUL characters, as UTF-16 with no byte-order mark does; save it as UTF-8"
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
