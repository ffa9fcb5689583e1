// Package rawjson looks into JSON without decoding or copying it.
package rawjson

import (
	"bytes"
	"unsafe"

	fastjson "github.com/segmentio/encoding/json"
	"github.com/tidwall/gjson"
)

// MaxDepth is how deeply JSON may nest. It is also the limit of encoding/json.
const MaxDepth = 10_000

// Valid reports whether data is one JSON value, nested no deeper than [MaxDepth].
func Valid(data []byte) bool {
	// The depth comes first, because fastjson recurses without a bound.
	return !TooDeep(data) && fastjson.Valid(data)
}

// TooDeep reports whether data nests deeper than [MaxDepth].
func TooDeep(data []byte) bool {
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= MaxDepth {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(data) && depth <= MaxDepth; i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > MaxDepth
}

// IsObject reports whether data is one JSON object.
func IsObject(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) && Valid(data)
}

// View parses data in place. The caller must not change data afterwards.
func View(data []byte) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(data), len(data)))
}

// Bytes returns the text of a value, sharing the memory that was viewed.
func Bytes(value gjson.Result) []byte {
	if value.Raw == "" {
		return nil
	}
	return unsafe.Slice(unsafe.StringData(value.Raw), len(value.Raw))
}
