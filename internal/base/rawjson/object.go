package rawjson

import (
	"bytes"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
)

// An Object is the members of a JSON object, in order and as they were written.
// Its methods return a changed copy.
type Object []Member

// A Member is a name and its value, which is JSON.
type Member struct {
	Name  string
	Value []byte
	key   []byte // the name as it was written
}

// ParseObject returns the members of an object, given valid JSON. They share
// its memory. Any other value has none.
func ParseObject(data []byte) Object {
	members, _ := outline(data)
	return members
}

// outline follows the punctuation of data, and jumps over its strings, which are
// most of a large result. The members mean nothing unless data is valid.
func outline(data []byte) (members Object, tooDeep bool) {
	depth := 0
	start, colon := 0, 0 // of the outermost object's current member
	endMember := func(end int) {
		if depth == 1 && colon > start {
			key := bytes.TrimSpace(data[start:colon])
			value := bytes.TrimSpace(data[colon+1 : end : end])
			members = append(members, Member{Name: View(key).Str, Value: value, key: key})
		}
	}
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i += StringLen(Text(data[i:])) - 1
		case '{', '[':
			depth++
			if depth > MaxDepth {
				return nil, true
			}
			if depth == 1 {
				start = i + 1
			}
		case ':':
			if depth == 1 {
				colon = i
			}
		case ',':
			if depth == 1 {
				endMember(i)
				start = i + 1
			}
		case '}', ']':
			endMember(i)
			depth--
		}
	}
	return members, false
}

// Get returns the value of a member, or nil.
func (o Object) Get(name string) []byte {
	for _, m := range o {
		if m.Name == name {
			return m.Value
		}
	}
	return nil
}

// With gives a member a value, which is JSON. A new member goes at the end.
func (o Object) With(name string, value []byte) Object {
	if o.Get(name) == nil {
		return append(slices.Clip(o), NewMember(name, value))
	}
	o = slices.Clone(o)
	for i := range o {
		if o[i].Name == name {
			o[i].Value = value
		}
	}
	return o
}

// NewMember returns a member to append to an object that is known to lack it.
func NewMember(name string, value []byte) Member {
	return Member{Name: name, Value: value, key: plainjson.Quote(name)}
}

// WithDefault is like With, but leaves a member that exists as it is.
func (o Object) WithDefault(name string, value []byte) Object {
	if o.Get(name) != nil {
		return o
	}
	return o.With(name, value)
}

// Edit gives each member the JSON that edit returns for it, or drops it if that is "".
func (o Object) Edit(edit func(name string, value gjson.Result) string) Object {
	edited := make(Object, 0, len(o))
	for _, m := range o {
		if text := edit(m.Name, View(m.Value)); text != "" {
			m.Value = []byte(text)
			edited = append(edited, m)
		}
	}
	return edited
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
