package rawjson

import (
	"bytes"
	"encoding/json"
	"slices"
)

// An Object is the members of a JSON object, in order and as they were written.
type Object []member

type member struct {
	name       string
	key, value []byte
}

// ParseObject splits valid JSON into members, which share its memory. Anything
// but an object has none.
func ParseObject(data []byte) Object {
	view := View(data)
	if !view.IsObject() {
		return nil
	}
	var o Object
	for key, value := range view.ForEach {
		o = append(o, member{key.Str, Bytes(key), Bytes(value)})
	}
	return o
}

// Get returns the value of a member, or nil.
func (o Object) Get(name string) []byte {
	if i := o.index(name); i >= 0 {
		return o[i].value
	}
	return nil
}

// With returns a copy of o in which a member has the given value, which is JSON.
func (o Object) With(name string, value []byte) Object {
	if i := o.index(name); i >= 0 {
		o = slices.Clone(o)
		o[i].value = value
		return o
	}
	return append(slices.Clip(o), member{name, Quote(name), value})
}

func (o Object) index(name string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.name == name })
}

// Bytes returns the object as JSON.
func (o Object) Bytes() []byte {
	parts := [][]byte{{'{'}}
	for i, m := range o {
		if i > 0 {
			parts = append(parts, []byte{','})
		}
		parts = append(parts, m.key, []byte{':'}, m.value)
	}
	return bytes.Join(append(parts, []byte{'}'}), nil)
}

// Quote returns text as a JSON string.
func Quote(text string) []byte {
	data, _ := json.Marshal(text) // A string always encodes.
	return data
}
