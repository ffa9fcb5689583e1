package jsonc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// A field is a member to write. Its value is compact JSON.
type field struct{ name, value string }

// A splice replaces a range of a document's text.
type splice struct {
	start, end int
	text       string
}

// Set puts value at path, laid out like its surroundings, and changes no other
// member. It creates parents that are absent or null. After an error the
// document is as it was.
func (d *Document) Set(value json.RawMessage, path ...string) error {
	if len(path) == 0 {
		return errors.New("jsonc: Set needs the name of a member")
	}
	last := len(path) - 1
	return d.SetEach(path[:last], path[last:], []json.RawMessage{value})
}

// SetEach is Set for many members of the object at path, at the cost of one.
// names[i] gets values[i], and a name that is given twice gets its last value.
func (d *Document) SetEach(path []string, names []string, values []json.RawMessage) error {
	fields, err := d.fields(path, names, values)
	if err != nil || len(fields) == 0 {
		return err
	}
	draft := *d
	if draft.root == nil {
		if err := draft.load(draft.withEmptyObject()); err != nil {
			return err
		}
	}
	splices, err := draft.splices(path, fields)
	if err != nil || len(splices) == 0 {
		return err
	}
	return d.load(apply(draft.data, splices))
}

// fields checks and compacts values, and pairs them with their names.
func (d *Document) fields(path, names []string, values []json.RawMessage) ([]field, error) {
	var fields []field
	place := make(map[string]int, len(names))
	for i, name := range names {
		var value bytes.Buffer
		if err := json.Compact(&value, values[i]); err != nil {
			member := strings.Join(append(slices.Clip(path), name), ".")
			return nil, fmt.Errorf("%s: the value for %q is not valid JSON: %w", d.format.Path, member, cmp.Or(rawjson.Validate(values[i]), err))
		}
		if _, seen := place[name]; !seen {
			place[name] = len(fields)
			fields = append(fields, field{name: name})
		}
		fields[place[name]].value = value.String()
	}
	return fields, nil
}

// load parses the result of an edit, so that only what parses is ever saved.
func (d *Document) load(data []byte) error {
	doc, err := d.format.Open(data)
	if err == nil {
		*d = *doc
	}
	return err
}

// withEmptyObject starts the content of a document that has at most comments.
func (d *Document) withEmptyObject() []byte {
	var text string
	switch {
	case len(bytes.TrimSpace(d.data)) == 0:
		text = "{}"
	case bytes.HasSuffix(d.data, []byte("\n")):
		text = string(d.data) + "{}"
	default:
		text = string(d.data) + d.newline() + "{}"
	}
	if d.format.FinalNewline {
		text += d.newline()
	}
	return []byte(text)
}

// splices returns the changes that put fields into the object at path.
func (d *Document) splices(path []string, fields []field) ([]splice, error) {
	// multiline tells whether current sits among members that each have a line.
	current, multiline := d.root, true
	for current.Value.Kind() == '{' {
		if current.EndOffset-current.StartOffset > len("{}") {
			multiline = d.closingNewline(current) >= 0
		}
		if len(path) == 0 {
			return d.merge(current, fields, multiline), nil
		}
		i := d.indexOf(current, path[0])
		if i < 0 {
			return d.addition(current, nest(path, fields), multiline), nil
		}
		current, path = &members(current)[i].Value, path[1:]
	}
	fields = nest(path, fields)
	if current.Value.Kind() != 'n' {
		return nil, fmt.Errorf("%s: cannot set %q: its parent, on line %d, is not an object",
			d.format.Path, fields[0].name, 1+bytes.Count(d.data[:current.StartOffset], []byte("\n")))
	}
	return []splice{d.replacement(current, objectOf(fields), multiline)}, nil
}

// merge replaces the members of object that differ from fields, and adds the rest.
func (d *Document) merge(object *hujson.Value, fields []field, multiline bool) []splice {
	var splices []splice
	var added []field
	for _, f := range fields {
		i := d.indexOf(object, f.name)
		if i < 0 {
			added = append(added, f)
			continue
		}
		old := &members(object)[i].Value
		if string(compact(old)) != f.value {
			splices = append(splices, d.replacement(old, f.value, multiline))
		}
	}
	if len(added) > 0 {
		splices = append(splices, d.addition(object, added, multiline)...)
	}
	return splices
}

func (d *Document) replacement(old *hujson.Value, value string, multiline bool) splice {
	if multiline {
		value = d.indented(value, d.indentAt(old.StartOffset))
	}
	return splice{old.StartOffset, old.EndOffset, value}
}

// addition adds fields at the end of object, after any comments there.
func (d *Document) addition(object *hujson.Value, fields []field, multiline bool) []splice {
	siblings := members(object)
	at := d.contentEnd(object)
	items := make([]string, len(fields))
	var closing string
	if multiline {
		indent := d.memberIndent(object)
		for i, f := range fields {
			items[i] = d.newline() + indent + quote(f.name) + ": " + d.indented(f.value, indent)
		}
		inside := d.data[object.StartOffset+1 : object.EndOffset-1]
		switch {
		case len(inside) == 0:
			closing = d.newline() + d.indentAt(object.StartOffset)
		case isBlankLines(inside):
			// The blank line lets withoutMember tell this from what was "{}".
			closing = d.newline()
		default:
			at = d.closingNewline(object)
		}
	} else {
		space := ""
		if at < object.EndOffset-1 || (len(siblings) > 0 && len(siblings[len(siblings)-1].Value.BeforeExtra) > 0) {
			space = " "
		}
		for i, f := range fields {
			items[i] = space + quote(f.name) + ":" + space + f.value
		}
	}

	var splices []splice
	if hasTrailingComma(siblings) {
		closing = "," + closing
	} else if len(siblings) > 0 {
		end := siblings[len(siblings)-1].Value.EndOffset
		splices = append(splices, splice{end, end, ","})
	}
	return append(splices, splice{at, at, strings.Join(items, ",") + closing})
}

// nest wraps fields in an object for each name in path.
func nest(path []string, fields []field) []field {
	for _, name := range slices.Backward(path) {
		fields = []field{{name, objectOf(fields)}}
	}
	return fields
}

func objectOf(fields []field) string {
	items := make([]string, len(fields))
	for i, f := range fields {
		items[i] = quote(f.name) + ":" + f.value
	}
	return "{" + strings.Join(items, ",") + "}"
}

func quote(name string) string { return string(hujson.String(name)) }

// apply returns data with splices made. They do not overlap, and those at one
// offset keep their order.
func apply(data []byte, splices []splice) []byte {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	out, copied := make([]byte, 0, len(data)), 0
	for _, s := range splices {
		out = append(append(out, data[copied:s.start]...), s.text...)
		copied = s.end
	}
	return append(out, data[copied:]...)
}
