package jsonc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const blanks = " \t"

// newline returns the line end that the document uses first.
func (d *Document) newline() string {
	if i := bytes.IndexByte(d.data, '\n'); i > 0 && d.data[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// indentUnit returns one level of the document's indentation.
func (d *Document) indentUnit() string {
	own, _ := d.siblingIndent(d.root)
	return cmp.Or(strings.TrimPrefix(own, d.indentAt(d.root.StartOffset)), d.format.Indent, "  ")
}

// memberIndent returns the indentation for a new member of object.
func (d *Document) memberIndent(object *hujson.Value) string {
	if indent, ok := d.siblingIndent(object); ok {
		return indent
	}
	return d.indentAt(object.StartOffset) + d.indentUnit()
}

// siblingIndent returns the indentation of object's last member that starts a line.
func (d *Document) siblingIndent(object *hujson.Value) (indent string, ok bool) {
	for _, member := range slices.Backward(members(object)) {
		if bytes.IndexByte(member.Name.BeforeExtra, '\n') >= 0 {
			return d.indentAt(member.Name.StartOffset), true
		}
	}
	return "", false
}

// indentAt returns the indentation of the line that holds offset.
func (d *Document) indentAt(offset int) string {
	line := d.data[lineStart(d.data, offset):offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, blanks))])
}

// indented spreads valid JSON over lines, the first of which already has indent.
func (d *Document) indented(value, indent string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(value), indent, d.indentUnit())
	return strings.ReplaceAll(out.String(), "\n", d.newline())
}

// contentEnd returns where the white space before object's closing brace begins.
func (d *Document) contentEnd(object *hujson.Value) int {
	return len(bytes.TrimRight(d.data[:object.EndOffset-1], blanks+"\r\n"))
}

// closingNewline returns the offset of the line end that follows object's
// content, or -1 if the closing brace is on the same line.
func (d *Document) closingNewline(object *hujson.Value) int {
	from := d.contentEnd(object)
	i := bytes.IndexByte(d.data[from:object.EndOffset], '\n')
	if i < 0 {
		return -1
	}
	return newlineStart(d.data, from+i)
}

func lineStart(data []byte, offset int) int {
	return bytes.LastIndexByte(data[:offset], '\n') + 1
}

// newlineStart returns where the line end whose LF is at offset begins.
func newlineStart(data []byte, offset int) int {
	return len(bytes.TrimSuffix(data[:offset], []byte("\r")))
}

// newlineLength returns the length of the line end that text begins with, or 0.
func newlineLength(text []byte) int {
	for _, newline := range []string{"\n", "\r\n"} {
		if bytes.HasPrefix(text, []byte(newline)) {
			return len(newline)
		}
	}
	return 0
}

// isBlankLines reports whether text is line ends and then only indentation.
func isBlankLines(text []byte) bool {
	return newlineLength(text) > 0 && len(bytes.TrimLeft(bytes.TrimLeft(text, "\r\n"), blanks)) == 0
}
