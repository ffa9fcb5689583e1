package params

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/prime-mcp/prime/internal/base/plainjson"
)

// Value reads text as the kind of value that the schema wants, keeping every
// digit. Text stays text wherever the schema does not say otherwise. An error
// completes a sentence that begins with the value's name, and never quotes text.
func (s Schema) Value(text string) (json.RawMessage, error) {
	if !utf8.ValidString(text) {
		return nil, errNotText
	}
	if value := s.scalar(text); value != nil {
		return value, nil
	}
	if s.Allows("array") && !strings.HasPrefix(text, "[") {
		if item := s.Items().scalar(text); item != nil {
			return slices.Concat([]byte("["), item, []byte("]")), nil
		}
	}
	if tooDeep(text) {
		return nil, errTooDeep
	}
	return nil, fmt.Errorf("takes %s", s.TypeName())
}

// scalar is Value without wrapping text in an array. It returns nil if nothing fits.
func (s Schema) scalar(text string) json.RawMessage {
	types := s.Types()
	for _, branch := range s.branches() {
		if branch.own().listed[listedValue{true, text}] {
			return plainjson.Quote(text)
		}
		// A value outside the choices is for the server to refuse: its list may be stale.
		types = appendNew(types, branch.own().choiceTypes...)
	}
	if trimmed := strings.TrimSpace(text); trimmed != "" {
		kind := typeOf(trimmed)
		fits := slices.Contains(types, kind) || kind == "integer" && slices.Contains(types, "number")
		// "null" is also a word, and quotes are a part of text.
		ambiguous := kind == "string" || kind == "null" && s.Allows("string")
		if fits && !ambiguous && json.Valid([]byte(trimmed)) {
			return json.RawMessage(trimmed)
		}
	}
	if slices.Contains(types, "string") || s.isOpen() {
		return plainjson.Quote(text)
	}
	return nil
}

// typeOf returns the type that raw has if it is valid JSON.
func typeOf(raw string) string {
	switch raw[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	case '"':
		return "string"
	}
	_, fraction, _ := strings.Cut(raw, ".")
	if strings.Trim(fraction, "0") == "" && !strings.ContainsAny(raw, "eE") {
		return "integer"
	}
	return "number"
}
