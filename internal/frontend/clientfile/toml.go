package clientfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

type tomlFormat struct{}

func (tomlFormat) Parse(text []byte) (gjson.Result, error) {
	var root any
	if err := toml.Unmarshal(text, &root); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := syntax.Position()
			return gjson.Result{}, fmt.Errorf("line %d, column %d: not valid TOML%s", line, column, invisibleAt(text, line, column))
		}
		return gjson.Result{}, errors.New("not valid TOML")
	}
	asJSON, err := plainjson.Marshal(finite(root))
	return gjson.ParseBytes(asJSON), err
}

// finite writes inf and nan, which JSON lacks, as text.
func finite(value any) any {
	switch value := value.(type) {
	case float64:
		if math.IsInf(value, 0) || math.IsNaN(value) {
			return fmt.Sprint(value)
		}
	case []any:
		for i, item := range value {
			value[i] = finite(item)
		}
	case map[string]any:
		for name, member := range value {
			value[name] = finite(member)
		}
	}
	return value
}

// invisibleAt names the character at a position if an editor would not show it.
func invisibleAt(text []byte, line, column int) string {
	lines := bytes.SplitAfter(text, []byte("\n"))
	if line < 1 || line > len(lines) || column < 1 || column > len(lines[line-1]) {
		return ""
	}
	rest := lines[line-1][column-1:]
	if r, _ := utf8.DecodeRune(rest); !strconv.IsPrint(r) && r != '\t' && r != '\n' && !bytes.HasPrefix(rest, []byte("\r\n")) {
		return fmt.Sprintf(", because of the invisible character %U", r)
	}
	return ""
}

// A statement is a table's header, or a key with its value.
type statement struct {
	// table is the path of the table that it is in or begins, and path its own.
	table, path []string
	isHeader    bool
	start, end  int
	// members are those of an inline table.
	members []statement
}

func statements(text []byte) (all []statement) {
	var parser unstable.Parser
	var table []string
	for parser.Reset(text); parser.NextExpression(); {
		s := newStatement(parser.Expression(), table)
		table, all = s.table, append(all, s)
	}
	return all
}

func newStatement(node *unstable.Node, table []string) statement {
	var key []string
	var lastPart unstable.Range
	for parts := node.Key(); parts.Next(); {
		key, lastPart = append(key, string(parts.Node().Data)), parts.Node().Raw
	}
	if node.Kind != unstable.KeyValue {
		return statement{table: key, path: key, isHeader: true, start: int(lastPart.Offset), end: int(lastPart.Offset)}
	}
	s := statement{table: table, path: slices.Concat(table, key), start: int(node.Raw.Offset), end: int(node.Raw.Offset + node.Raw.Length)}
	if node.Value().Kind == unstable.InlineTable {
		for members := node.Value().Children(); members.Next(); {
			s.members = append(s.members, newStatement(members.Node(), s.path))
		}
	}
	return s
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

func (f tomlFormat) set(text []byte, path []string, value json.RawMessage) ([]byte, error) {
	entry := path[:len(path)-1]
	all := statements(text)
	if s, found := inlineAround(all, entry); found {
		return f.setInline(text, s, path, value)
	}
	// From back to front, so that earlier offsets stay true.
	for _, s := range slices.Backward(all) {
		if !hasPrefix(s.path, path) {
			continue
		}
		if value != nil && !s.isHeader && len(s.path) == len(path) {
			return slices.Concat(text[:s.start], []byte(assignment(path[len(s.table):], value)), text[s.end:]), nil
		}
		text = spliceLines(text, lineStart(text, s.start), lineEnd(text, s.end))
	}
	if value == nil {
		return text, nil
	}
	// A new field follows the last line of the entry that is in no table below it.
	for _, s := range slices.Backward(statements(text)) {
		if hasPrefix(s.path, entry) && hasPrefix(entry, s.table) {
			end := lineEnd(text, s.end)
			line := text[lineStart(text, s.start):]
			indent := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
			return spliceLines(text, end, end, string(indent)+assignment(path[len(s.table):], value)), nil
		}
	}
	lines := []string{"", "[" + dottedKey(entry) + "]", assignment(path[len(entry):], value)}
	if len(text) == 0 {
		lines = lines[1:]
	}
	return spliceLines(text, len(text), len(text), lines...), nil
}

// inlineAround returns the innermost inline table that is the entry, or holds it.
func inlineAround(all []statement, entry []string) (statement, bool) {
	for _, s := range all {
		if s.isHeader || !hasPrefix(entry, s.path) {
			continue
		}
		if inner, found := inlineAround(s.members, entry); found {
			return inner, true
		}
		return s, true
	}
	return statement{}, false
}

// setInline rewrites an entry that is an inline table, or adds one to the table s.
func (f tomlFormat) setInline(text []byte, s statement, path []string, value json.RawMessage) ([]byte, error) {
	if len(s.path) < len(path)-1 {
		member := assignment(path[len(s.path):len(path)-1], rawjson.Object{}.With(path[len(path)-1], value).Bytes())
		at := s.end - len("}")
		if len(s.members) > 0 {
			at, member = s.members[len(s.members)-1].end, ", "+member
		}
		return slices.Concat(text[:at], []byte(member), text[at:]), nil
	}
	root, err := f.Parse(text)
	entry, _ := plainjson.Marshal(with(decode(Get(root, s.path...)), path[len(s.path):], decode(value)))
	return slices.Concat(text[:s.start], []byte(assignment(s.path[len(s.table):], entry)), text[s.end:]), err
}

func assignment(key []string, value json.RawMessage) string {
	return dottedKey(key) + " = " + tomlValue(rawjson.View(value))
}

func dottedKey(path []string) string {
	parts := slices.Clone(path)
	for i, part := range parts {
		if !isBareKey(part) {
			parts[i] = quote(part)
		}
	}
	return strings.Join(parts, ".")
}

func isBareKey(key string) bool {
	return key != "" && strings.Trim(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

func tomlValue(value gjson.Result) string {
	return inline(value, func(name string) string { return dottedKey([]string{name}) + " = " })
}

// inline writes a value on one line, as TOML and YAML both read it. key begins a member.
func inline(value gjson.Result, key func(name string) string) string {
	var items []string
	switch {
	case value.Type == gjson.String:
		return quote(value.Str)
	case value.IsArray():
		for _, item := range value.Array() {
			items = append(items, inline(item, key))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case value.IsObject():
		for name, member := range value.ForEach {
			items = append(items, key(name.Str)+inline(member, key))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return value.Raw
}

// quote writes a string for TOML or YAML, which allow fewer raw characters than JSON.
func quote(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case strconv.IsPrint(r):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, `\U%08X`, r)
		}
	}
	return `"` + out.String() + `"`
}
