// Package plainjson encodes JSON without the HTML escapes of json.Marshal,
// which would alter the text that people read and that servers receive.
package plainjson

import (
	"bytes"
	"encoding/json"
)

// Marshal is json.Marshal, leaving <, > and & as they are.
func Marshal(value any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// Quote returns text as a JSON string.
func Quote(text string) json.RawMessage {
	quoted, _ := Marshal(text) // A string always encodes.
	return quoted
}
