// Package clientfile reads and edits other clients' files, in JSON with comments,
// TOML and YAML. An edit changes one entry and no other byte. Each result is parsed
// and compared with what was meant, so a layout that an editor misjudges is refused.
// No error quotes a file, which may hold secrets.
package clientfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// A Format is the syntax of a file.
type Format interface {
	// Parse returns all of text as JSON. A blank file gives a value that does not exist.
	Parse(text []byte) (gjson.Result, error)
	// set gives the member at path a value, or removes it if that is nil.
	set(text []byte, path []string, value json.RawMessage) ([]byte, error)
}

// The formats.
var (
	JSON Format = jsonFormat{}
	TOML Format = tomlFormat{}
	YAML Format = yamlFormat{}
)

// FormatOf tells a file's format from its name.
func FormatOf(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".toml":
		return TOML
	case ".yaml", ".yml":
		return YAML
	}
	return JSON
}

var errLayout = errors.New("the way that it is written allows no edit of this entry alone")

// Get returns the value at path, or nil. Of two members with one name the last
// counts, as it does for the clients that are written in JavaScript.
func Get(root gjson.Result, path ...string) json.RawMessage {
	value := []byte(root.Raw)
	for _, name := range path {
		var found []byte
		for _, member := range rawjson.ParseObject(value) {
			if member.Name == name {
				found = member.Value
			}
		}
		value = found
	}
	return value
}

// Put returns text with entry at path. It rewrites only the fields that differ.
func Put(f Format, text []byte, path []string, entry rawjson.Object) ([]byte, error) {
	root, err := f.Parse(text)
	if err != nil {
		return nil, err
	}
	old := rawjson.ParseObject(Get(root, path...))
	var changes rawjson.Object
	for _, field := range entry {
		if !Equal(Get(rawjson.View(old.Bytes()), field.Name), field.Value) {
			changes = append(changes, field)
		}
	}
	// Removals come last, so that the entry never loses its place in the file.
	for _, field := range old {
		if entry.Get(field.Name) == nil {
			changes = append(changes, rawjson.Member{Name: field.Name})
		}
	}
	for _, change := range changes {
		if text, err = f.set(text, append(path[:len(path):len(path)], change.Name), change.Value); err != nil {
			return nil, errLayout
		}
	}
	if !differsOnlyAt(f, root, text, path, entry) {
		return nil, errLayout
	}
	return text, nil
}

// differsOnlyAt reports whether text says what before does, but for entry at path.
func differsOnlyAt(f Format, before gjson.Result, text []byte, path []string, entry rawjson.Object) bool {
	after, err := f.Parse(text)
	want := with(decode([]byte(before.Raw)), path, decode(entry.Bytes()))
	return err == nil && reflect.DeepEqual(decode([]byte(after.Raw)), want)
}

// with puts value at path in a decoded tree, or removes the member if value is nil.
func with(tree any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	object, isObject := tree.(map[string]any)
	if !isObject {
		object = map[string]any{}
	}
	object[path[0]] = with(object[path[0]], path[1:], value)
	if object[path[0]] == nil {
		delete(object, path[0])
	}
	return object
}

// Equal reports whether two JSON values mean the same, in whatever order and layout.
func Equal(a, b []byte) bool { return reflect.DeepEqual(decode(a), decode(b)) }

func decode(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // It is JSON that a parser wrote, or empty.
	return value
}

// newline returns the line end that text uses.
func newline(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// lineStart and lineEnd bound the line that holds offset. The end is past its line feed.
func lineStart(text []byte, offset int) int { return bytes.LastIndexByte(text[:offset], '\n') + 1 }

func lineEnd(text []byte, offset int) int {
	if i := bytes.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}

// spliceLines puts whole lines in the place of those from start to end.
func spliceLines(text []byte, start, end int, lines ...string) []byte {
	out := bytes.NewBuffer(bytes.Clone(text[:start]))
	if len(lines) > 0 && start > 0 && text[start-1] != '\n' {
		out.WriteString(newline(text))
	}
	for _, line := range lines {
		out.WriteString(line + newline(text))
	}
	out.Write(text[end:])
	return out.Bytes()
}
