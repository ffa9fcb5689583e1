// Package rawjson looks into JSON without decoding or copying it.
package rawjson

import (
	"bytes"
	"encoding/json"
	"unsafe"

	fastjson "github.com/segmentio/encoding/json"
	"github.com/tidwall/gjson"
)

// Valid reports whether data is one JSON value.
func Valid(data []byte) bool {
	// This one is many times faster but recurses without a bound, so it only
	// gets input that cannot nest deeply enough to exhaust the stack.
	const safeDepth = 100_000
	if len(data) < safeDepth || bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) < safeDepth {
		return fastjson.Valid(data)
	}
	return json.Valid(data)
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
func Bytes(value gjson.Result) json.RawMessage {
	if value.Raw == "" {
		return nil
	}
	return unsafe.Slice(unsafe.StringData(value.Raw), len(value.Raw))
}
