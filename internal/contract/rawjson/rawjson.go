// Package rawjson looks into JSON without decoding or copying it.
package rawjson

import (
	"bytes"
	"unsafe"

	"github.com/tidwall/gjson"
)

// IsObject reports whether data is one JSON object.
func IsObject(data []byte) bool {
	_, valid := Scan(data)
	return valid && bytes.HasPrefix(bytes.TrimSpace(data), []byte("{"))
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
