package listings

import (
	"strings"
	"testing"
)

func FuzzChoicesIn(f *testing.F) {
	for schema, want := range map[string]string{
		`{"properties":{"a":{"enum":["x","y"]},"b":{"items":{"enum" : [null, "z"]}}}}`: "x y z",
		`{"$defs":{"a":{"oneOf":[{"const":"x"},{"const":1}]}}}`:                        "x",
		`{"properties":{"enum":{"type":"string"}},"required":["enum","b"]}`:            "",
	} {
		if got := strings.Join(choicesIn(schema), " "); got != want {
			f.Errorf("%s: got %q, want %q", schema, got, want)
		}
		f.Add(schema)
	}
	f.Fuzz(func(_ *testing.T, schema string) { choicesIn(schema) })
}
