package params

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/prime-mcp/prime/internal/base/jsonc"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

var (
	errNotText = errors.New("is not UTF-8 text, which JSON needs")
	errTooDeep = errors.New("is nested deeper than the limit of 10,000 levels")
)

// tooDeep reports whether text nests deeper than encoding/json reads.
func tooDeep(text string) bool { return rawjson.TooDeepAt(text, rawjson.MaxDepth) >= 0 }

// checkJSON says where data stops being JSON, and why, without quoting it.
func checkJSON(data []byte) error {
	switch {
	case !utf8.Valid(data):
		return errNotText
	case json.Valid(data):
		return nil
	case len(bytes.TrimSpace(data)) == 0:
		return errors.New("is empty, where JSON was expected")
	case tooDeep(rawjson.Text(data)):
		return errTooDeep
	}
	// A decoder, unlike Unmarshal, tells input that is cut short from a bad last byte.
	if err := json.NewDecoder(bytes.NewReader(data)).Decode(new(json.RawMessage)); errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("is not valid JSON: it ends too early")
	}
	at := 0
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		at = int(max(syntax.Offset-1, 0))
	}
	line, column := jsonc.Position(data, at)
	return fmt.Errorf("is not valid JSON at line %d, column %d%s", line, column, likelyCause(bytes.TrimSpace(data[:at]), data[at:]))
}

func likelyCause(before, after []byte) string {
	next := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(after, []byte(prefix)) })
	}
	switch {
	case next("//", "/*", "#"):
		return ": JSON has no comments"
	case next("}", "]") && bytes.HasSuffix(before, []byte(",")):
		return ": a comma comes before the closing bracket"
	case next("```"):
		return ": take away the Markdown fence"
	case next("NaN", "Infinity"):
		return ": JSON has no NaN or Infinity"
	case next("'", "“"):
		return ": text goes in plain double quotes"
	}
	return ""
}
