package bridge

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/prime-mcp/prime/host"
)

// A callerChange holds the parts of a [host.Caller] that a client sets.
type callerChange struct {
	Dir         *osString           `json:"dir,omitempty"`
	Env         map[string]osString `json:"env,omitzero"`
	Elicitation *bool               `json:"elicitation,omitempty"`
}

func changeTo(caller host.Caller) *callerChange {
	change := &callerChange{Elicitation: &caller.Elicitation}
	if caller.Dir != "" {
		change.Dir = new(osString(caller.Dir))
	}
	if caller.Env != nil {
		change.Env = make(map[string]osString, len(caller.Env))
	}
	for _, entry := range caller.Env {
		if name, value, ok := strings.Cut(entry, "="); ok {
			change.Env[name] = osString(value)
		}
	}
	return change
}

func (change *callerChange) apply(caller host.Caller) (host.Caller, error) {
	if change.Dir != nil {
		if caller.Dir = string(*change.Dir); !filepath.IsAbs(caller.Dir) {
			return caller, refusef(codeBadParams, "dir must be an absolute path")
		}
	}
	if change.Env != nil {
		caller.Env = make([]string, 0, len(change.Env))
	}
	for name, value := range change.Env {
		if strings.Contains(name, "=") {
			return caller, refusef(codeBadParams, `a name in env must not contain "="`)
		}
		caller.Env = append(caller.Env, name+"="+string(value))
	}
	if change.Elicitation != nil {
		caller.Elicitation = *change.Elicitation
	}
	return caller, nil
}

// An osString is a path or a variable's value, and so may hold any bytes. In
// JSON, a byte that is not UTF-8 is a lone surrogate, as in Python.
type osString string

const strayByteBase = 0xdc00

func (s osString) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, len(s)+2), '"')
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(string(s))
		switch {
		case r == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\u%04x`, strayByteBase+int(s[0]))
		case r < ' ' || r == '"' || r == '\\':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, s[:size]...)
		}
		s = s[size:]
	}
	return append(out, '"'), nil
}

func (s *osString) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return &json.UnmarshalTypeError{Type: reflect.TypeFor[string]()}
	}
	var out []byte
	for rest := data[1 : len(data)-1]; len(rest) > 0; {
		r := unicodeEscape(rest)
		switch {
		case rest[0] != '\\':
			out, rest = append(out, rest[0]), rest[1:]
		case r < 0:
			out, rest = append(out, "\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, rest[1])]), rest[2:]
		case strayByteBase+utf8.RuneSelf <= r && r <= strayByteBase+0xff:
			out, rest = append(out, byte(r)), rest[6:]
		default:
			rest = rest[6:]
			if pair := utf16.DecodeRune(r, unicodeEscape(rest)); pair != utf8.RuneError {
				r, rest = pair, rest[6:]
			}
			out = utf8.AppendRune(out, r)
		}
	}
	*s = osString(out)
	return nil
}

// unicodeEscape returns the \uXXXX that starts the valid JSON text, or -1.
func unicodeEscape(text []byte) rune {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	n, _ := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(n)
}
