package jsonc

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
)

// Delete removes every member at path. Comments outside them stay.
func (d *Document) Delete(path ...string) {
	if len(path) == 0 {
		return
	}
	parent, name := path[:len(path)-1], path[len(path)-1]
	for {
		object := d.find(parent)
		i := d.indexOf(object, name)
		if i < 0 {
			return
		}
		if err := d.load(d.withoutMember(object, i)); err != nil {
			panic("jsonc: removing a member broke the document: " + err.Error())
		}
	}
}

// withoutMember removes object's member i with one comma. It exactly undoes
// [Document.addition].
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
	startsLine := data[before-1] == '\n'
	switch {
	case startsLine && newlineLength(data[after:]) > 0:
		start, end = newlineStart(data, before-1), after
	case !startsLine && (i == len(all)-1 || newlineLength(data[after:]) > 0):
		start = before
	default:
		end = after
	}
	data = cut(data, start, end)
	if !followedByComma && i > 0 {
		data = withoutComma(data, all[i-1].Value)
	}

	opening, closing := object.StartOffset+1, object.EndOffset-1-(len(d.data)-len(data))
	if inside := data[opening:closing]; isBlankLines(inside) {
		if bytes.Count(inside, []byte("\n")) > 1 {
			closing = opening + newlineLength(inside)
		}
		data = cut(data, opening, closing)
	}
	return data
}

// withoutComma removes the comma that follows value.
func withoutComma(data []byte, value hujson.Value) []byte {
	comma := value.EndOffset + len(value.AfterExtra)
	return cut(data, comma, comma+1)
}

// hasTrailingComma relies on hujson giving the last value an AfterExtra only then.
func hasTrailingComma(all []hujson.ObjectMember) bool {
	return len(all) > 0 && all[len(all)-1].Value.AfterExtra != nil
}

func cut(data []byte, start, end int) []byte {
	return slices.Concat(data[:start], data[end:])
}
