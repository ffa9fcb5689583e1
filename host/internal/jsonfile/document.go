package jsonfile

import (
	"bytes"
	"encoding/json"

	"github.com/tailscale/hujson"
)

// A Document is the content of a [File]. A path names a member of nested
// objects. Of members with the same name the last counts, as in JavaScript.
type Document struct {
	file *File
	data []byte        // never changed in place
	root *hujson.Value // offsets are into data; nil if data holds no value
}

// Get returns a copy of the value at path as compact, strict JSON with its
// digits and order kept, or nil if there is none.
func (d *Document) Get(path ...string) json.RawMessage {
	value := d.find(path)
	if value == nil {
		return nil
	}
	strict := value.Clone()
	strict.Minimize()
	return strict.Pack()
}

// Keys returns the names in the object at path, each once, in file order.
func (d *Document) Keys(path ...string) []string {
	var names []string
	seen := make(map[string]bool)
	for _, member := range members(d.find(path)) {
		if name := member.Name.Value.(hujson.Literal).String(); !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}

func (d *Document) find(path []string) *hujson.Value {
	value := d.root
	for _, name := range path {
		i := indexOf(value, name)
		if i < 0 {
			return nil
		}
		value = &members(value)[i].Value
	}
	return value
}

// members returns nil unless value is an object.
func members(value *hujson.Value) []hujson.ObjectMember {
	if value != nil {
		if object, ok := value.Value.(*hujson.Object); ok {
			return object.Members
		}
	}
	return nil
}

// indexOf returns the position of object's last member with that name, or -1.
func indexOf(object *hujson.Value, name string) int {
	all := members(object)
	for i := len(all) - 1; i >= 0; i-- {
		quoted := all[i].Name.Value.(hujson.Literal)
		if bytes.IndexByte(quoted, '\\') >= 0 {
			if quoted.String() == name {
				return i
			}
		} else if string(quoted[1:len(quoted)-1]) == name {
			return i
		}
	}
	return -1
}
