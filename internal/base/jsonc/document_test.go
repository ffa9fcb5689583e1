package jsonc

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parseLenient(t failer, text string) *Document {
	t.Helper()
	doc, err := (&Format{Path: "settings.json", Lenient: true}).Open([]byte(text))
	must(t, err)
	return doc
}

func TestGetAndKeys(t *testing.T) {
	doc := parseLenient(t, `{"a": {"old": 1}, "n": null,
		"\u0061": {"z": [1.10, /* c */ 12345678901234567890,], "b.c": "// text", "z": 1e3, "y": [2.0,],}} // end`)
	for path, want := range map[string]string{
		"a":     `{"z":[1.10,12345678901234567890],"b.c":"// text","z":1e3,"y":[2.0]}`,
		"a/z":   `1e3`,
		"a/b.c": `"// text"`,
		"n":     `null`,
		"a/old": "", "n/x": "", "a/y/0": "",
	} {
		if got := doc.Get(strings.Split(path, "/")...); string(got) != want || (got == nil) != (want == "") {
			t.Errorf("Get(%s) = %s, want %s", path, got, want)
		}
	}
	if got := doc.Keys("a"); !slices.Equal(got, []string{"z", "b.c", "y"}) {
		t.Errorf("Keys = %q", got)
	}
}

func TestLargeObject(t *testing.T) {
	doc := parseLenient(t, `{"a": {"x": 1,`+strings.Repeat(`"other": 0,`, 100)+"\n"+` "\u0078": 2}}`)
	if got := doc.Get("a", "x"); string(got) != "2" || doc.Get("a", "absent") != nil {
		t.Errorf("got %s", got)
	}
	doc.Delete("a", "other")
	if line, column := doc.Position("/a"); string(doc.Get()) != `{"a":{"x":1,"\u0078":2}}` || line != 1 || column != 7 {
		t.Errorf("got %s at %d:%d", doc.Get(), line, column)
	}
}

func TestSet(t *testing.T) {
	for _, tt := range []struct{ name, before, path, value, want string }{
		{"empty", "", "a/b", `1`, "{\n  \"a\": {\n    \"b\": 1\n  }\n}"},
		{"only a comment", "// c", "a", `1`, "// c\n{\n  \"a\": 1\n}"},
		{"one line", `{"a":{}}`, "a/b", `[1, 2]`, `{"a":{"b":[1,2]}}`},
		{"one spaced line", `{ "a": 1 }`, "b", `2`, `{ "a": 1, "b": 2 }`},
		{"tabs and CRLF", "{\r\n\t\"a\": {}\r\n}\r\n", "a/b", `[1]`,
			"{\r\n\t\"a\": {\r\n\t\t\"b\": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n}\r\n"},
		{"after a comment", "{\n    \"a\": 1 // c\n}", "b", `2`, "{\n    \"a\": 1, // c\n    \"b\": 2\n}"},
		{"trailing comma", "{\n \"a\": 1,\n}", "b", `2`, "{\n \"a\": 1,\n \"b\": 2,\n}"},
		{"replace", "{\n \"a\": /* c */ 1 // d\n}", "a", `["<&>",1.0]`, "{\n \"a\": /* c */ [\n  \"<&>\",\n  1.0\n ] // d\n}"},
		{"same value", `{"a": [1, /* c */ 2]}`, "a", `[1,2]`, `{"a": [1, /* c */ 2]}`},
		{"null parent", `{"a":null}`, "a/b", `1`, `{"a":{"b":1}}`},
		{"duplicate", `{"a":1,"a":2}`, "a", `3`, `{"a":1,"a":3}`},
	} {
		doc := parseLenient(t, tt.before)
		must(t, doc.Set(json.RawMessage(tt.value), strings.Split(tt.path, "/")...))
		if string(doc.data) != tt.want {
			t.Errorf("%s:\n got %q\nwant %q", tt.name, doc.data, tt.want)
		}
	}
}

func TestFailedSetChangesNothing(t *testing.T) {
	for _, tt := range []struct{ before, path, value, want string }{
		{"{\n\"a\": []}", "a/b", `1`, "on line 2, is not an object"},
		{`{}`, "a", `1, "b": 2`, "not valid JSON"},
		{`{}`, "a", ``, "not valid JSON"},
		{``, "a", strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth), "limit"},
	} {
		doc := parseLenient(t, tt.before)
		err := doc.Set(json.RawMessage(tt.value), strings.Split(tt.path, "/")...)
		if err == nil || !strings.Contains(err.Error(), tt.want) || string(doc.data) != tt.before {
			t.Errorf("got %v and %.40q, want %q", err, doc.data, tt.want)
		}
	}
}

func TestDelete(t *testing.T) {
	for before, want := range map[string]string{
		``:                                    ``,
		`{"a": {"x": 1}}`:                     `{"a": {"x": 1}}`,
		`{"x": 1, "a": 2, "x": 3}`:            `{"a": 2}`,
		`{"a": 1, "x": 2, "b": 3}`:            `{"a": 1, "b": 3}`,
		"{\n  \"x\": {\n    \"y\": 1\n  }\n}": `{}`,
		"{\"a\": 1, // a\n\"x\": 2}":          "{\"a\": 1 // a\n}",
		"{\n  \"a\": 1, // a\n  \"x\": 2,\n  // b\n  \"b\": 3\n}": "{\n  \"a\": 1, // a\n  // b\n  \"b\": 3\n}",
		"{\r\n\t\"x\": 1,\r\n\t\"a\": 2,\r\n}":                    "{\r\n\t\"a\": 2,\r\n}",
	} {
		doc := parseLenient(t, before)
		if doc.Delete("x"); string(doc.data) != want {
			t.Errorf("%q:\n got %q\nwant %q", before, doc.data, want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for _, tt := range []struct {
		text         string
		line, column int
		reason       string
	}{
		{"{\n  \"é\": hunter2\n}", 2, 8, "double quotes"},
		{`{"a": "hunter2\q"}`, 1, 7, "escape"},
		{"{\"a\": 1\r\n \"hunter2\": 2}", 2, 2, "expected ',' or '}'"},
		{`{"a": [1 2]}`, 1, 10, "expected ',' or ']'"},
		{`{"a" 1}`, 1, 6, "expected ':'"},
		{`{1: 1}`, 1, 2, "expected a name"},
		{`{"a": 'hunter2'}`, 1, 7, "unexpected character"},
		{`{"a": "hunter2`, 1, 15, "end of file"},
		{`{} hunter2`, 1, 4, "after the top-level"},
		{"\n [\"hunter2\"]", 2, 2, "must be an object"},
		{`null`, 1, 1, "must be an object"},
		{"{\n // hunter2\n}", 2, 2, "comments"},
		{`{"a": 1,}`, 1, 9, "trailing commas"},
		{"\x00{\x00}", 1, 1, "save it as UTF-8"},
		{`/*"*/` + strings.Repeat("[", 8<<20-5), 1, MaxDepth + 6, "limit"},
	} {
		_, err := (&Format{Path: "auth.json"}).Open([]byte(tt.text))
		got, ok := errors.AsType[*SyntaxError](err)
		if !ok || got.Path != "auth.json" || got.Line != tt.line || got.Column != tt.column ||
			!strings.Contains(got.Reason, tt.reason) || strings.Contains(got.Error(), "hunter2") {
			t.Errorf("%.40q: got %v, want %d:%d %s", tt.text, err, tt.line, tt.column, tt.reason)
		}
	}
}
