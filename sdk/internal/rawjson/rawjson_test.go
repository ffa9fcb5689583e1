package rawjson

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzValid(f *testing.F) {
	for _, seed := range []string{
		``, ` {} `, `{"a":[1,-0.5e+3,true,null]}`, `{"a":1,}`, `{"a":01}`, `[1 2]`, `{} {}`, `"\u12"`, `"a\"b"`,
		"\"line\nbreak\"", "\"caf\xe9\"", `"a string of over sixteen bytes\\"`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		// encoding/json gives up at a depth of 10,000.
		if got, want := Valid(data), json.Valid(data); got != want && len(data) < 10_000 {
			t.Errorf("Valid(%q) = %v", data, got)
		}
	})
}

func TestEndlessNestingIsRefused(t *testing.T) {
	if Valid([]byte(strings.Repeat("[", 32<<20))) {
		t.Error("it was accepted")
	}
}
