package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
	"pgregory.net/rapid"
)

func init() {
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	must(flag.Set("rapid.seed", "1"))
	must(flag.Set("rapid.checks", "2000"))
}

func pick(t *rapid.T, choices ...string) string {
	return rapid.SampledFrom(choices).Draw(t, "choice")
}

// drawObject writes an object with arbitrary white space and, if lenient, comments.
func drawObject(t *rapid.T, lenient bool, depth int) string {
	gaps := []string{"", " ", "\t", "\n", "\n  ", "\r\n", "\r\n\t"}
	if lenient {
		gaps = append(gaps, "/* , } */", "// \" ,  \n", "//\r\n")
	}
	gap := func() string { return pick(t, gaps...) + pick(t, gaps...) }
	var items []string
	for range rapid.IntRange(0, 3).Draw(t, "members") {
		value := pick(t, "{}", "{}", "null", "1.10", `"//,}"`, "[ 1,\n2 ]")
		if value == "{}" && depth > 0 {
			value = drawObject(t, lenient, depth-1)
		}
		items = append(items, gap()+pick(t, `"a"`, `"b"`, `"\u0061"`)+gap()+":"+gap()+value+gap())
	}
	if lenient && len(items) > 0 && rapid.Bool().Draw(t, "trailing comma") {
		items = append(items, "")
	}
	return "{" + strings.Join(items, ",") + gap() + "}"
}

// decode reads a document by another route than Get, as the model for edits.
func decode(t failer, data []byte) map[string]any {
	t.Helper()
	strict, err := hujson.Standardize(append(bytes.Clone(data), '\n'))
	must(t, err)
	decoder := json.NewDecoder(bytes.NewReader(strict))
	decoder.UseNumber()
	var model map[string]any
	must(t, decoder.Decode(&model))
	return model
}

func isSubsequence(short, long []byte) bool {
	for _, b := range long {
		if len(short) > 0 && short[0] == b {
			short = short[1:]
		}
	}
	return len(short) == 0
}

// checkEdits sets and then deletes name in the object at parent.
func checkEdits(t failer, doc *Document, parent []string, name string) {
	t.Helper()
	path, original, model := append(slices.Clone(parent), name), doc.data, decode(t, doc.data)
	object := model
	for _, step := range parent {
		object = object[step].(map[string]any)
	}
	_, existed := object[name]
	expect := func(ok bool, fault string) {
		t.Helper()
		if !ok {
			t.Fatal(fault, path, "\nbefore:", hujson.String(string(original)), "\nafter:", hujson.String(string(doc.data)))
		}
	}

	const value = `{"n":[12345678901234567890.0],"s":"\n"}`
	must(t, doc.Set(json.RawMessage(value), path...))
	object[name] = decode(t, []byte(value))
	expect(string(doc.Get(path...)) == value && reflect.DeepEqual(decode(t, doc.data), model), "wrong content after Set")
	expect(existed || isSubsequence(original, doc.data), "adding a member changed other bytes")

	doc.Delete(path...)
	delete(object, name)
	expect(reflect.DeepEqual(decode(t, doc.data), model), "wrong content after Delete")
	expect(existed || bytes.Equal(doc.data, original), "Delete did not undo Set")
}

func TestEditsKeepEverythingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := &Format{Lenient: rapid.Bool().Draw(t, "lenient")}
		doc, err := file.Open([]byte(pick(t, "", "\n ") + drawObject(t, file.Lenient, 2) + pick(t, "", "\n")))
		must(t, err)
		var parent []string
		name := pick(t, "a", "b", "new \"é\"")
		for bytes.HasPrefix(doc.Get(append(parent, name)...), []byte("{")) && rapid.Bool().Draw(t, "descend") {
			parent, name = append(parent, name), pick(t, "a", "b", "new")
		}
		checkEdits(t, doc, parent, name)
	})
}

func TestSetEachIsManySets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := drawObject(t, true, 2)
		together, oneByOne := parseLenient(t, text), parseLenient(t, text)
		path := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "new"}), 0, 2).Draw(t, "path")
		names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d"}), 1, 5).Draw(t, "names")
		var values []json.RawMessage
		var wantErr error
		for i, name := range names {
			values = append(values, fmt.Appendf(nil, `{"n": %d}`, i))
			wantErr = oneByOne.Set(values[i], append(slices.Clone(path), name)...)
		}
		err := together.SetEach(path, names, values)
		if (err == nil) != (wantErr == nil) || !bytes.Equal(together.Get(), oneByOne.Get()) {
			t.Fatalf("got %s (%v), want %s (%v)", together.data, err, oneByOne.data, wantErr)
		}
	})
}

func TestDeleteKeepsComments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "{"
		for _, name := range rapid.Permutation([]string{`"a"`, `"b"`, `"c"`}).Draw(t, "order") {
			comment := func() string { return pick(t, "", " ", "\n", "/*#*/", " //#\n") }
			text += comment() + comment() + name + ":1" + comment() + ","
		}
		text = strings.TrimSuffix(text, pick(t, "", ",")) + pick(t, "", "\n", "//#\n") + "}"
		doc := parseLenient(t, text)
		doc.Delete("a")
		if strings.Count(string(doc.data), "#") != strings.Count(text, "#") || len(doc.Keys()) != 2 {
			t.Fatalf("%q became %q", text, doc.data)
		}
	})
}

func FuzzEdit(f *testing.F) {
	for _, seed := range []string{
		"{}", "{\n}", "{ }", "{\r}", "/", `{"a":[}`, "{\r\n\t\"a\": 1, // c\r\n}", `{"a":{"b":null}/**/,"a":{}}//`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := (&Format{Lenient: true}).Open(data)
		if err != nil {
			if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.Line < 1 || syntax.Column < 1 {
				t.Fatalf("an error without a position: %v", err)
			}
			return
		}
		if doc.root == nil {
			must(t, doc.Set(json.RawMessage("1"), "first"))
		}
		checkEdits(t, doc, nil, "new")
		checkEdits(t, doc, nil, "a")
	})
}
