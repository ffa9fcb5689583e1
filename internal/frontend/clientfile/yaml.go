package clientfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

type yamlFormat struct{}

func (yamlFormat) Parse(text []byte) (gjson.Result, error) {
	var document yaml.Node
	var root map[string]any
	err := yaml.Unmarshal(text, &document)
	if err == nil {
		keepSpelling(&document)
		err = document.Decode(&root)
	}
	if err != nil {
		return gjson.Result{}, yamlError(err)
	}
	asJSON, err := plainjson.Marshal(root)
	if err != nil {
		return gjson.Result{}, errors.New("a name in it is not text")
	}
	return gjson.ParseBytes(asJSON), nil
}

// yamlError keeps the line of an error, and drops the rest, which may quote the file.
func yamlError(err error) error {
	var line int
	_, place, _ := strings.Cut(err.Error(), "line ")
	if _, err := fmt.Sscanf(place, "%d:", &line); err != nil {
		return errors.New("not valid YAML")
	}
	return fmt.Errorf("line %d: not valid YAML, or not names with values", line)
}

// keepSpelling makes text of the names, and of the values that decoding would
// respell, such as the version 1.10 and the code 0123.
func keepSpelling(node *yaml.Node) {
	for i, child := range node.Content {
		isName := node.Kind == yaml.MappingNode && i%2 == 0
		number, err := strconv.Atoi(child.Value)
		isExact := child.Tag == "!!bool" || child.Tag == "!!null" || (err == nil && strconv.Itoa(number) == child.Value)
		if child.Kind == yaml.ScalarNode && child.Tag != "!!merge" && (isName || !isExact) {
			child.Tag = "!!str"
		}
		keepSpelling(child)
	}
}

func (f yamlFormat) set(text []byte, path []string, value json.RawMessage) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 || !isBlock(document.Content[0]) {
		return spliceLines(text, len(text), len(text), yamlLines("", path, value)...), nil
	}
	mapping := document.Content[0]
	for depth := 0; ; depth++ {
		key, member := yamlMember(mapping, path[depth])
		if key == nil {
			last := mapping.Content[len(mapping.Content)-2]
			_, end, indent := memberLines(text, last)
			return spliceLines(text, end, end, yamlLines(indent, path[depth:], value)...), nil
		}
		if depth < len(path)-1 && isBlock(member) {
			mapping = member
			continue
		}
		start, end, indent := memberLines(text, key)
		switch {
		case depth == len(path)-1 || (len(member.Content) == 0 && member.Alias == nil):
			return spliceLines(text, start, end, yamlLines(indent, path[depth:], value)...), nil
		case depth == len(path)-2: // The entry is written in braces.
			root, err := f.Parse(text)
			entry, _ := plainjson.Marshal(with(decode(Get(root, path[:depth+1]...)), path[depth+1:], decode(value)))
			return spliceLines(text, start, end, yamlLines(indent, path[depth:depth+1], entry)...), err
		}
		return nil, errLayout
	}
}

func isBlock(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && node.Style&yaml.FlowStyle == 0 && len(node.Content) > 0
}

func yamlMember(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == name {
			return pair[0], pair[1]
		}
	}
	return nil, nil
}

// memberLines returns where a member's lines begin and end. The parser gives only
// the beginning. Comments and blank lines after it belong to whatever follows.
func memberLines(text []byte, key *yaml.Node) (start, end int, indent string) {
	for range key.Line - 1 {
		start = lineEnd(text, start)
	}
	end = lineEnd(text, start)
	offset := end
	for line := range bytes.Lines(text[end:]) {
		offset += len(line)
		content := string(bytes.TrimSpace(line))
		column := 1 + len(line) - len(bytes.TrimLeft(line, " "))
		// A list's items, and a closing bracket, may stand right below the key.
		continues := content == "-" || strings.HasPrefix(content, "- ") || strings.IndexAny(content, "]}") == 0
		switch {
		case content == "" || content[0] == '#':
		case column > key.Column || (column == key.Column && continues):
			end = offset
		default:
			return start, end, strings.Repeat(" ", key.Column-1)
		}
	}
	return start, end, strings.Repeat(" ", key.Column-1)
}

// yamlLines nests value under the names of path. There are none for a removal.
func yamlLines(indent string, path []string, value json.RawMessage) (lines []string) {
	if value == nil {
		return nil
	}
	for depth, name := range path {
		lines = append(lines, indent+strings.Repeat("  ", depth)+yamlKey(name)+":")
	}
	lines[len(lines)-1] += " " + inline(rawjson.View(value), func(name string) string { return yamlKey(name) + ": " })
	return lines
}

func yamlKey(name string) string {
	if plain, _ := yaml.Marshal(name); isBareKey(name) && string(plain) == name+"\n" {
		return name
	}
	return quote(name)
}
