package jsonc

import (
	"bytes"
	"encoding/json"

	"github.com/tailscale/hujson"
)

// A Format says how a file is read and laid out.
type Format struct {
	// Path names the file in errors.
	Path string
	// Indent (two spaces if empty) and FinalNewline lay out a new file. An
	// existing file's own indentation and line ends are followed.
	Indent       string
	FinalNewline bool
	// Lenient allows comments and trailing commas.
	Lenient bool
}

// A Document is the content of a file. A path names a member of nested
// objects. Of members with the same name the last counts, as in JavaScript.
type Document struct {
	format *Format
	data   []byte        // UTF-8, never changed in place
	root   *hujson.Value // offsets are into data; nil if data holds no value
	// indexes finds the members of each object by name.
	indexes map[*hujson.Value]map[string]int
}

// Open parses text, as [Parse] does, for reading and editing.
func (f *Format) Open(text []byte) (*Document, error) {
	root, err := Parse(f.Path, text, f.Lenient)
	if err != nil {
		return nil, err
	}
	doc := &Document{format: f, data: text, root: root, indexes: map[*hujson.Value]map[string]int{}}
	doc.buildIndexes(root)
	return doc, nil
}

// Text returns the document as it is now. The caller must not change it.
func (d *Document) Text() []byte { return d.data }

func (d *Document) buildIndexes(object *hujson.Value) {
	all := members(object)
	if len(all) == 0 {
		return
	}
	index := make(map[string]int, len(all))
	for i := range all {
		index[nameOf(&all[i])] = i
		d.buildIndexes(&all[i].Value)
	}
	d.indexes[object] = index
}

// Get returns a copy of the value at path as compact, strict JSON with its
// digits and order kept, or nil if there is none.
func (d *Document) Get(path ...string) json.RawMessage {
	return compact(d.find(path))
}

func compact(value *hujson.Value) json.RawMessage {
	if value == nil {
		return nil
	}
	strict := value.Clone()
	strict.Minimize()
	return strict.Pack()
}

// IsObjectOrAbsent reports whether members could be read from, or added to, the value at path.
func (d *Document) IsObjectOrAbsent(path ...string) bool {
	value := d.find(path)
	return value == nil || value.Value.Kind() == '{'
}

// Keys returns the names in the object at path, each once, in file order.
func (d *Document) Keys(path ...string) []string {
	var names []string
	seen := make(map[string]bool)
	for _, member := range members(d.find(path)) {
		name := nameOf(&member)
		if !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}

// Position returns where the value that a JSON pointer names begins in the
// file, or zeros if there is no such value.
func (d *Document) Position(pointer string) (line, column int) {
	if d.root == nil {
		return 0, 0
	}
	value := d.root.Find(pointer)
	if value == nil {
		return 0, 0
	}
	return Position(d.data, value.StartOffset)
}

func (d *Document) find(path []string) *hujson.Value {
	value := d.root
	for _, name := range path {
		i := d.indexOf(value, name)
		if i < 0 {
			return nil
		}
		value = &members(value)[i].Value
	}
	return value
}

// indexOf returns the position of object's last member with that name, or -1.
func (d *Document) indexOf(object *hujson.Value, name string) int {
	if i, ok := d.indexes[object][name]; ok {
		return i
	}
	return -1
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

func nameOf(member *hujson.ObjectMember) string {
	quoted := member.Name.Value.(hujson.Literal)
	if bytes.IndexByte(quoted, '\\') >= 0 {
		return quoted.String()
	}
	return string(quoted[1 : len(quoted)-1])
}
