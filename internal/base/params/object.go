package params

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
)

// A Form is how a [Word] gives its value.
type Form int

// The forms.
const (
	Text Form = iota // name=text
	JSON             // name:=JSON
	File             // name@=path
)

// A Word is one name and value from a command line.
type Word struct {
	Name  string
	Form  Form
	Value string
}

// ParseWord splits name=text, name:=JSON or name@=path.
func ParseWord(word string) (Word, bool) {
	name, value, ok := strings.Cut(word, "=")
	w := Word{name, Text, value}
	if name, found := strings.CutSuffix(name, ":"); found {
		w = Word{name, JSON, value}
	} else if name, found := strings.CutSuffix(name, "@"); found {
		w = Word{name, File, value}
	}
	return w, ok && w.Name != ""
}

// An Object is a JSON object whose members keep their order. The zero value is empty.
type Object struct {
	names  []string
	values map[string]json.RawMessage
	worded map[string]bool
}

// ParseObject reads a JSON object. A name given twice is refused, as one value would be lost.
func ParseObject(data []byte) (Object, error) {
	var o Object
	if err := checkJSON(data); err != nil {
		return o, err
	}
	members := gjson.ParseBytes(data)
	if !members.IsObject() {
		return o, errors.New("must be a JSON object")
	}
	for name, value := range members.ForEach {
		if o.Has(name.Str) {
			return Object{}, fmt.Errorf("gives %q twice", name.Str)
		}
		o.Set(name.Str, json.RawMessage(value.Raw))
	}
	return o, nil
}

// Set adds a member, or replaces its value.
func (o *Object) Set(name string, value json.RawMessage) {
	if o.values == nil {
		o.values, o.worded = map[string]json.RawMessage{}, map[string]bool{}
	}
	if !o.Has(name) {
		o.names = append(o.names, name)
	}
	o.values[name] = value
}

// Has reports whether there is such a member.
func (o *Object) Has(name string) bool { return o.values[name] != nil }

// Names returns the members' names, in order.
func (o *Object) Names() []string { return o.names }

// Add sets the member that a word gives, where schema describes the object. A
// word replaces a member that was parsed, and adds to an array from an earlier
// word. The caller reads any file: here, its form counts as text.
func (o *Object) Add(schema Schema, w Word) error {
	if !utf8.ValidString(w.Name) {
		return fmt.Errorf("the name %q %w", w.Name, errNotText)
	}
	var value json.RawMessage
	var err error
	if w.Form == JSON {
		value = bytes.TrimSpace([]byte(w.Value))
		err = checkJSON(value)
	} else {
		value, err = schema.Member(w.Name).Value(w.Value)
	}
	if err != nil {
		return fmt.Errorf("%s %w", w.Name, err)
	}
	if earlier := o.values[w.Name]; o.worded[w.Name] {
		if earlier[0] != '[' || value[0] != '[' {
			return fmt.Errorf("%s is given twice", w.Name)
		}
		value = concatArrays(earlier, value)
	}
	o.Set(w.Name, value)
	o.worded[w.Name] = true
	return nil
}

func concatArrays(a, b []byte) []byte {
	var parts [][]byte
	for _, array := range [][]byte{a, b} {
		if inner := bytes.TrimSpace(array[1 : len(array)-1]); len(inner) > 0 {
			parts = append(parts, inner)
		}
	}
	return slices.Concat([]byte("["), bytes.Join(parts, []byte(",")), []byte("]"))
}

// Missing returns the properties that schema requires and o lacks. One with a
// default is not counted: some servers mark every property as required.
func (o *Object) Missing(schema Schema) []string {
	var missing []string
	for _, property := range schema.Properties() {
		if property.Required && !o.Has(property.Name) && !property.Get("default").Exists() {
			missing = append(missing, property.Name)
		}
	}
	return missing
}

// JSON returns the object.
func (o *Object) JSON() json.RawMessage {
	parts := [][]byte{[]byte("{")}
	for i, name := range o.names {
		if i > 0 {
			parts = append(parts, []byte(","))
		}
		parts = append(parts, plainjson.Quote(name), []byte(":"), o.values[name])
	}
	return slices.Concat(append(parts, []byte("}"))...)
}
