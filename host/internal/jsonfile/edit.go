package jsonfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Set puts value at path, laid out like its surroundings, and changes no other
// member. It creates parents that are absent or null. After an error the
// document is as it was.
func (d *Document) Set(value json.RawMessage, path ...string) error {
	var compact bytes.Buffer
	if json.Compact(&compact, value) != nil {
		return fmt.Errorf("%s: the value for %q is not valid JSON", d.file.Path, strings.Join(path, "."))
	}
	if bytes.Equal(compact.Bytes(), d.Get(path...)) {
		return nil
	}
	draft := *d
	if draft.root == nil {
		if err := draft.load(draft.withEmptyObject()); err != nil {
			return err
		}
	}
	data, err := draft.withValue(compact.Bytes(), path)
	if err != nil {
		return err
	}
	return d.load(data)
}

// Delete removes every member at path. Comments outside them stay.
func (d *Document) Delete(path ...string) {
	if len(path) == 0 {
		return
	}
	parent, name := path[:len(path)-1], path[len(path)-1]
	for {
		object := d.find(parent)
		i := indexOf(object, name)
		if i < 0 {
			return
		}
		if err := d.load(d.withoutMember(object, i)); err != nil {
			panic("jsonfile: removing a member broke the document: " + err.Error())
		}
	}
}

// load parses the result of an edit, so that only what parses is ever saved.
func (d *Document) load(data []byte) error {
	doc, err := d.file.parse(data)
	if err == nil {
		*d = *doc
	}
	return err
}

// withEmptyObject starts the content of a document that has at most comments.
func (d *Document) withEmptyObject() []byte {
	var text string
	switch comments := bytes.TrimPrefix(d.data, []byte(bom)); {
	case len(bytes.TrimSpace(comments)) == 0:
		text = string(d.data[:len(d.data)-len(comments)]) + "{}"
	case bytes.HasSuffix(comments, []byte("\n")):
		text = string(d.data) + "{}"
	default:
		text = string(d.data) + d.newline() + "{}"
	}
	if d.file.FinalNewline {
		text += d.newline()
	}
	return []byte(text)
}

func (d *Document) withValue(value []byte, path []string) ([]byte, error) {
	// multiline tells whether current sits among members that each have a line.
	current, multiline := d.root, true
	for len(path) > 0 && current.Value.Kind() != 'n' {
		if current.Value.Kind() != '{' {
			return nil, fmt.Errorf("%s: cannot set %q: its parent, on line %d, is not an object",
				d.file.Path, path[0], 1+bytes.Count(d.data[:current.StartOffset], []byte("\n")))
		}
		if current.EndOffset-current.StartOffset > len("{}") {
			multiline = d.closingNewline(current) >= 0
		}
		i := indexOf(current, path[0])
		if i < 0 {
			return d.withMember(current, path[0], nest(value, path[1:]), multiline), nil
		}
		current, path = &members(current)[i].Value, path[1:]
	}
	text := string(nest(value, path))
	if multiline {
		text = d.indented(text, d.indentAt(current.StartOffset))
	}
	return splice(d.data, current.StartOffset, current.EndOffset, text), nil
}

// nest wraps value in an object for each name in path.
func nest(value []byte, path []string) []byte {
	for _, name := range slices.Backward(path) {
		value = fmt.Appendf(nil, "{%s:%s}", []byte(hujson.String(name)), value)
	}
	return value
}

// withMember adds a member at the end of object, after any comments there.
func (d *Document) withMember(object *hujson.Value, name string, value []byte, multiline bool) []byte {
	siblings := members(object)
	quoted, comma := string(hujson.String(name)), ""
	if hasTrailingComma(siblings) {
		comma = ","
	}

	at, text := d.contentEnd(object), ""
	if multiline {
		indent := d.memberIndent(object)
		text = d.newline() + indent + quoted + ": " + d.indented(string(value), indent) + comma
		switch inside := d.data[object.StartOffset+1 : object.EndOffset-1]; {
		case len(inside) == 0:
			text += d.newline() + d.indentAt(object.StartOffset)
		case isBlankLines(inside):
			// The blank line lets withoutMember tell this from what was "{}".
			text += d.newline()
		default:
			at = d.closingNewline(object)
		}
	} else {
		space := ""
		if at < object.EndOffset-1 || len(siblings) > 0 && len(siblings[len(siblings)-1].Value.BeforeExtra) > 0 {
			space = " "
		}
		text = space + quoted + ":" + space + string(value) + comma
	}

	data := splice(d.data, at, at, text)
	if len(siblings) > 0 && comma == "" {
		end := siblings[len(siblings)-1].Value.EndOffset
		data = splice(data, end, end, ",")
	}
	return data
}

// withoutMember removes object's member i with one comma. It is the exact
// inverse of withMember.
func (d *Document) withoutMember(object *hujson.Value, i int) []byte {
	all := members(object)
	start, end := all[i].Name.StartOffset, all[i].Value.EndOffset
	followedByComma := i < len(all)-1 || hasTrailingComma(all)

	// Cuts go from back to front, so that earlier offsets stay true.
	data := d.data
	if followedByComma {
		data = withoutComma(data, all[i].Value)
	}
	before := len(bytes.TrimRight(data[:start], blanks))
	after := len(data) - len(bytes.TrimLeft(data[end:], blanks))
	switch startsLine := data[before-1] == '\n'; {
	case startsLine && newlineLength(data[after:]) > 0:
		start, end = newlineStart(data, before-1), after
	case !startsLine && (i == len(all)-1 || newlineLength(data[after:]) > 0):
		start = before
	default:
		end = after
	}
	data = splice(data, start, end, "")
	if !followedByComma && i > 0 {
		data = withoutComma(data, all[i-1].Value)
	}

	opening, closing := object.StartOffset+1, object.EndOffset-1-(len(d.data)-len(data))
	if inside := data[opening:closing]; isBlankLines(inside) {
		if bytes.Count(inside, []byte("\n")) > 1 {
			closing = opening + newlineLength(inside)
		}
		data = splice(data, opening, closing, "")
	}
	return data
}

// withoutComma removes the comma that follows value.
func withoutComma(data []byte, value hujson.Value) []byte {
	comma := value.EndOffset + len(value.AfterExtra)
	return splice(data, comma, comma+1, "")
}

// hasTrailingComma relies on hujson giving the last value an AfterExtra only then.
func hasTrailingComma(all []hujson.ObjectMember) bool {
	return len(all) > 0 && all[len(all)-1].Value.AfterExtra != nil
}

func splice(data []byte, start, end int, text string) []byte {
	return slices.Concat(data[:start], []byte(text), data[end:])
}
