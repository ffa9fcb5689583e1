package params

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// An Object is a JSON object whose members keep their order. The zero value is empty.
type Object struct {
	names   []string
	members map[string]*member
}

// A member has a value, or else an object that words with dots have reached into.
type member struct {
	value    json.RawMessage
	nested   *Object
	fromWord bool
}

// ParseObject reads a JSON object. It refuses a name given twice, as one value would be lost.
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
func (o *Object) Set(name string, value json.RawMessage) { o.put(name, &member{value: value}) }

func (o *Object) put(name string, m *member) {
	if o.members == nil {
		o.members = map[string]*member{}
	}
	if !o.Has(name) {
		o.names = append(o.names, name)
	}
	o.members[name] = m
}

// Has reports whether there is such a member.
func (o *Object) Has(name string) bool { return o.members[name] != nil }

// Names returns the members' names, in order.
func (o *Object) Names() []string { return o.names }

// Add sets the member that a word gives, where schema describes the object; see
// [Schema.Path] for names with dots. A word replaces a member that was parsed,
// and adds to an array from an earlier word. The caller reads any file: here,
// its form counts as text.
func (o *Object) Add(schema Schema, w Word) error {
	if !utf8.ValidString(w.Name) {
		return fmt.Errorf("the name %q %w", w.Name, errNotText)
	}
	value, err := wordValue(schema, w)
	if err == nil {
		err = o.addAt(schema.Path(w.Name), value)
	}
	if err != nil {
		return fmt.Errorf("%s %w", w.Name, err)
	}
	return nil
}

func wordValue(schema Schema, w Word) (json.RawMessage, error) {
	if w.Form != JSON {
		return schema.At(w.Name).Value(w.Value)
	}
	value := bytes.TrimSpace([]byte(w.Value))
	return value, checkJSON(value)
}

func (o *Object) addAt(path []string, value json.RawMessage) error {
	name := path[0]
	if len(path) > 1 {
		nested, err := o.open(name)
		if err != nil {
			return fmt.Errorf("is a member of %s, which %w", name, err)
		}
		return nested.addAt(path[1:], value)
	}
	earlier := o.members[name]
	switch {
	case earlier == nil || !earlier.fromWord:
		o.put(name, &member{value: value, fromWord: true})
	case earlier.nested == nil && earlier.value[0] == '[' && value[0] == '[':
		earlier.value = appendElements(earlier.value, value)
	default:
		return errors.New("is given twice")
	}
	return nil
}

// open returns the object in a member, to add to. It makes one if there is none.
func (o *Object) open(name string) (*Object, error) {
	earlier := o.members[name]
	if earlier != nil && earlier.nested != nil {
		return earlier.nested, nil
	}
	var nested Object
	if earlier != nil && (earlier.fromWord || bytes.HasPrefix(earlier.value, []byte("{"))) {
		var err error
		if nested, err = ParseObject(earlier.value); err != nil {
			return nil, err
		}
	}
	o.put(name, &member{nested: &nested, fromWord: true})
	return &nested, nil
}

// appendElements joins two JSON arrays. Like append, it may reuse the first.
func appendElements(array, more []byte) []byte {
	elements := bytes.TrimSpace(more[1 : len(more)-1])
	if len(elements) == 0 {
		return array
	}
	array = bytes.TrimSpace(array[:len(array)-1])
	if len(array) > 1 {
		array = append(array, ',')
	}
	return append(append(array, elements...), ']')
}

// Missing returns the properties that schema requires and o lacks, also in the
// objects that words have reached into. One with a default is not counted: some
// servers mark every property as required.
func (o *Object) Missing(schema Schema) []string {
	var missing []string
	for _, property := range schema.Properties() {
		given := o.members[property.Name]
		switch {
		case given == nil && property.Required && !property.Get("default").Exists():
			missing = append(missing, property.Name)
		case given != nil && given.nested != nil:
			for _, name := range given.nested.Missing(property.Schema) {
				missing = append(missing, property.Name+"."+name)
			}
		}
	}
	return missing
}

// JSON returns the object.
func (o *Object) JSON() json.RawMessage {
	var object rawjson.Object
	for _, name := range o.names {
		value := o.members[name].value
		if nested := o.members[name].nested; nested != nil {
			value = nested.JSON()
		}
		object = append(object, rawjson.NewMember(name, value))
	}
	return object.Bytes()
}
