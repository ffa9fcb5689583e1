package rawjson

import (
	"bytes"
	"encoding/json"
	"slices"
)

// An Object is the members of a JSON object, in order and as they were written.
type Object []Member

// A Member is a name and its value, which is JSON.
type Member struct {
	Name  string
	Value []byte
	key   []byte // the name as it was written
}

// Get returns the value of a member, or nil.
func (o Object) Get(name string) []byte {
	if i := o.index(name); i >= 0 {
		return o[i].Value
	}
	return nil
}

// With returns a copy of o in which a member has the given value, which is JSON.
func (o Object) With(name string, value []byte) Object {
	if i := o.index(name); i >= 0 {
		o = slices.Clone(o)
		o[i].Value = value
		return o
	}
	return append(slices.Clip(o), Member{Name: name, Value: value, key: Quote(name)})
}

func (o Object) index(name string) int {
	return slices.IndexFunc(o, func(m Member) bool { return m.Name == name })
}

// Bytes returns the object as JSON.
func (o Object) Bytes() []byte {
	parts := [][]byte{{'{'}}
	for i, m := range o {
		if i > 0 {
			parts = append(parts, []byte{','})
		}
		parts = append(parts, m.key, []byte{':'}, m.Value)
	}
	return bytes.Join(append(parts, []byte{'}'}), nil)
}

// Quote returns text as a JSON string.
func Quote(text string) []byte {
	data, _ := json.Marshal(text) // A string always encodes.
	return data
}
