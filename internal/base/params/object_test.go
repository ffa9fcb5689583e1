package params

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

const searchSchema = `{"required":["query","page","undeclared"],"additionalProperties":{"type":"boolean"},"properties":{
	"query":{"type":"string"},"page":{"type":"integer","default":1},"ids":{"type":"array","items":{"type":"integer"}}}}`

func TestParseWord(t *testing.T) {
	for text, want := range map[string]Word{
		"a=b":      {"a", Text, "b"},
		"a=":       {"a", Text, ""},
		"a=@b:=c":  {"a", Text, "@b:=c"},
		"a:=[1]":   {"a", JSON, "[1]"},
		"a@=b=c":   {"a", File, "b=c"},
		"a@b:c=d":  {"a@b:c", Text, "d"},
		"odd@:=12": {"odd@", JSON, "12"},
	} {
		if got, ok := ParseWord(text); !ok || got != want {
			t.Errorf("%s: got %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "a", "=b", ":=1", "@=b"} {
		if got, ok := ParseWord(text); ok {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func build(start, words string) (json.RawMessage, error) {
	o, err := ParseObject([]byte(start))
	for text := range strings.FieldsSeq(words) {
		if word, _ := ParseWord(text); err == nil {
			err = o.Add(Parse([]byte(searchSchema)), word)
		}
	}
	return o.JSON(), err
}

func TestAdd(t *testing.T) {
	for _, c := range []struct{ start, words, want string }{
		{`{}`, ``, `{}`},
		{`{}`, `page=2 query=2 other=true`, `{"page":2,"query":"2","other":true}`},
		{`{"z":1.0,"query":"old","a":1e400}`, `query=new`, `{"z":1.0,"query":"new","a":1e400}`},
		{`{"ids":[9]}`, `ids=1 ids:=[] ids=[2,3]`, `{"ids":[1,2,3]}`},
		{`{}`, `page:="two"`, `{"page":"two"}`},
		{`{}`, `query=a query=b`, `query is given twice`},
		{`{}`, "caf\xe9=1", `the name "caf\xe9" is not UTF-8 text, which JSON needs`},
		{`{}`, `page=two`, `page takes integer`},
		{`{}`, `page=1e-3`, `page takes integer`},
		{`{}`, `page:=`, `page is empty, where JSON was expected`},
	} {
		if got := outcome(build(c.start, c.words)); got != c.want {
			t.Errorf("%s and %s: got %s, want %s", c.start, c.words, got, c.want)
		}
	}
}

func TestParseObjectNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                 "is empty, where JSON was expected",
		`[1]`:                 "must be a JSON object",
		`{"a":1,"a":2}`:       `gives "a" twice`,
		`{"a":[1`:             "is not valid JSON: it ends too early",
		"{\"a\":\"\xe9\"}":    "is not UTF-8 text, which JSON needs",
		`{"é":hunter2}`:       "is not valid JSON at line 1, column 6",
		"{}\n{}":              "is not valid JSON at line 2, column 1",
		"{\r\n\"a\":1,\r\n}":  "is not valid JSON at line 3, column 1: a comma comes before the closing bracket",
		"{\n  // why\n}":      "is not valid JSON at line 2, column 3: JSON has no comments",
		"```json\n{}\n```":    "is not valid JSON at line 1, column 1: take away the Markdown fence",
		`{"a":-Infinity}`:     "is not valid JSON at line 1, column 7: JSON has no NaN or Infinity",
		`{'a':1}`:             "is not valid JSON at line 1, column 2: text goes in plain double quotes",
		`{"a":1,"b":{"a":2}}`: `{"a":1,"b":{"a":2}}`,
	} {
		if got := outcome(build(text, "")); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestMissingCountsOnlyWhatIsSurelyRequired(t *testing.T) {
	for schema, want := range map[string][]string{
		searchSchema: {"query"},
		`{"allOf":[{"required":["a"],"properties":{"a":{}}}]}`:                           {"a"},
		`{"properties":{"a":{},"b":{}},"oneOf":[{"required":["a"]},{"required":["b"]}]}`: nil,
		`{"required":"a","properties":{"a":{}}}`:                                         nil,
		`not JSON`:                                                                       nil,
	} {
		if got := new(Object).Missing(Parse([]byte(schema))); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", schema, got, want)
		}
	}
}

// However broken the schema, a word is refused or makes an object that reads back the same.
func FuzzAdd(f *testing.F) {
	f.Add(searchSchema, `{"a":1}`, "ids=1", "ids:=[ ]")
	f.Add(`{"properties":{"a":{"$ref":"#"}},"anyOf":[{"$ref":"#/anyOf/0"}]}`, `{}`, "a={}", "\x00=\"")
	f.Add(`{"properties":{"a":{"enum":[1,"",null],"items":{"const":[]}}}}`, `{}`, "a=", "b@=c")
	f.Add(orderSchema, `{"buyer":{"name":"Ada"}}`, "buyer.age=7", "buyer.address.city=Oslo")
	f.Fuzz(func(t *testing.T, rawSchema, start, first, second string) {
		schema := Parse([]byte(rawSchema))
		if signature := schema.Signature(); !strings.HasPrefix(signature, "(") {
			t.Fatalf("signature %q", signature)
		}
		if example := schema.Example(); !json.Valid(example) {
			t.Fatalf("example %s", example)
		}
		o, _ := ParseObject([]byte(start))
		for _, text := range []string{first, second} {
			if word, ok := ParseWord(text); ok && o.Add(schema, word) == nil && !o.Has(schema.Path(word.Name)[0]) {
				t.Fatalf("%q was lost", text)
			}
		}
		again, err := ParseObject(o.JSON())
		if err != nil || string(again.JSON()) != string(o.JSON()) {
			t.Fatalf("%s reads back as %s, %v", o.JSON(), again.JSON(), err)
		}
	})
}
