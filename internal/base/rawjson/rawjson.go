// Package rawjson looks into JSON text without decoding or copying it, so that
// no digit, escape or key order changes.
package rawjson

import (
	"encoding/json"
	"errors"
	"strings"
	"unsafe"

	fastjson "github.com/segmentio/encoding/json"
	"github.com/tidwall/gjson"
)

// View parses data in place. The caller must not change data afterwards.
func View(data []byte) gjson.Result { return gjson.Parse(Text(data)) }

// Text returns data as a string that shares its memory. The caller must not
// change data afterwards.
func Text(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// Bytes returns the text of a value, or nil if it does not exist. The result
// shares the memory that was viewed, and must not be changed.
func Bytes(value gjson.Result) json.RawMessage {
	if value.Raw == "" {
		return nil
	}
	return unsafe.Slice(unsafe.StringData(value.Raw), len(value.Raw))
}

// MaxDepth is how deeply encoding/json lets a value nest.
const MaxDepth = 10_000

// ErrTooDeep reports JSON that is nested deeper than [MaxDepth].
var ErrTooDeep = errors.New("the JSON is nested deeper than the limit of 10,000 levels")

// Scan reports whether data is one JSON value, nested no deeper than [MaxDepth].
// If it is an object, Scan also returns its members, which share its memory.
func Scan(data []byte) (members Object, valid bool) {
	// In BenchmarkScan, this takes a tenth of json.Valid's time for plain text, and two
	// thirds for prose. The depth comes first, because fastjson recurses without a bound.
	members, tooDeep := outline(data)
	if tooDeep || !fastjson.Valid(data) {
		return nil, false
	}
	return members, true
}

// IsObject reports whether data is one JSON object.
func IsObject(data []byte) bool {
	_, valid := Scan(data)
	return valid && View(data).IsObject()
}

// Validate returns nil if data is one JSON value. Otherwise it returns
// [ErrTooDeep] or a [*json.SyntaxError].
func Validate(data []byte) error {
	if _, valid := Scan(data); valid {
		return nil
	}
	if TooDeepAt(Text(data), MaxDepth) >= 0 {
		return ErrTooDeep
	}
	return json.Unmarshal(data, new(json.RawMessage))
}

// TooDeepAt returns the offset of the first bracket that nests deeper than
// limit, or -1. The text need not be valid, and may have comments.
func TooDeepAt(text string, limit int) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			depth++
			if depth > limit {
				return i
			}
		case '}', ']':
			depth--
		case '"':
			i += StringLen(text[i:]) - 1
		case '/':
			i += commentLen(text[i:]) - 1
		}
	}
	return -1
}

// commentLen measures the comment that s begins with, or all of s if it does not end.
func commentLen(s string) int {
	closer := "\n"
	if strings.HasPrefix(s, "/*") {
		closer = "*/"
	}
	_, after, _ := strings.Cut(s[min(2, len(s)):], closer)
	return len(s) - len(after)
}
