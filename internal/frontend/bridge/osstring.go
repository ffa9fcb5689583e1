package bridge

import (
	"encoding/json"
	"fmt"
	"reflect"
	"unicode/utf8"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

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
	for rest := string(data[1 : len(data)-1]); rest != ""; {
		if rest[0] != '\\' {
			out, rest = append(out, rest[0]), rest[1:]
			continue
		}
		r, size := rawjson.DecodeEscape(rest)
		rest = rest[size:]
		if strayByteBase+utf8.RuneSelf <= r && r <= strayByteBase+0xff {
			out = append(out, byte(r))
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	*s = osString(out)
	return nil
}
