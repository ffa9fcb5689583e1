package listings

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
)

func FuzzListing(f *testing.F) {
	f.Add("{\"name\":\"a\",\r\n \"n\":9007199254740993}", ",\"tools\":[\n", 3)
	f.Add(`{"name":"b","description":"x,\n]}\n"}`, "", 90)
	f.Fuzz(func(t *testing.T, definition, instructions string, damaged int) {
		if !json.Valid([]byte(definition)) || definition[0] != '{' || definition[len(definition)-1] != '}' {
			return
		}
		tool := Tool{Definition: json.RawMessage(definition)}
		data := encode(&Listing{Info: &Info{Instructions: instructions}, Tools: []Tool{tool, tool}}, "key")
		read := decode(data, "key")
		if !json.Valid(data) || read == nil || len(read.Tools) != 2 {
			t.Fatalf("%s reads as %+v", data, read)
		}
		var got, want bytes.Buffer
		_, _ = json.Compact(&got, read.Tools[0].Definition), json.Compact(&want, tool.Definition)
		if got.String() != want.String() {
			t.Errorf("got %s, want %s", &got, &want)
		}

		at := int(uint(damaged) % uint(len(data)))
		flipped := slices.Clone(data)
		flipped[at] ^= 1
		if decode(flipped, "key") != nil || decode(data[:at], "key") != nil || decode(data, "other") != nil {
			t.Errorf("a listing that is damaged at %d, or has another key, was trusted", at)
		}
	})
}
