package skills

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// verify checks a resources/read result against the skill's entry, and its
// record of that file. It returns the result with that one content alone.
func verify(entry, listed gjson.Result, result json.RawMessage) (json.RawMessage, error) {
	uri := listed.Get("uri").Str
	contents := gjson.GetBytes(result, "contents").Array()
	i := slices.IndexFunc(contents, func(content gjson.Result) bool { return content.Get("uri").Str == uri })
	if i < 0 {
		return nil, errors.New("the server's reply does not hold that file")
	}
	data, err := bytesOf(contents[i])
	if err != nil {
		return nil, err
	}
	if size := listed.Get("size"); size.Type != gjson.Number || size.Int() != int64(len(data)) {
		return nil, fmt.Errorf("its size is %d bytes, and the server listed %s", len(data), size.Raw)
	}
	if fmt.Sprintf("sha256:%x", sha256.Sum256(data)) != listed.Get("digest").Str {
		return nil, errors.New("its digest is not the one that the server listed")
	}
	if uri == entry.Get("uri").Str {
		if err := checkFrontmatter(data, entry.Get("frontmatter").Raw); err != nil {
			return nil, err
		}
	}
	return json.RawMessage(`{"contents":[` + contents[i].Raw + `]}`), nil
}

func bytesOf(content gjson.Result) ([]byte, error) {
	// A second body could be read in place of the one that was checked.
	var bodies []string
	for key := range content.ForEach {
		if strings.EqualFold(key.Str, "text") || strings.EqualFold(key.Str, "blob") {
			bodies = append(bodies, key.Str)
		}
	}
	switch {
	case slices.Equal(bodies, []string{"text"}):
		return []byte(content.Get("text").Str), nil
	case slices.Equal(bodies, []string{"blob"}):
		return base64.RawStdEncoding.DecodeString(strings.TrimRight(content.Get("blob").Str, "="))
	}
	return nil, errors.New("the server's reply must have either text or a blob")
}

// checkFrontmatter compares the YAML at the top of SKILL.md with the JSON in the entry.
func checkFrontmatter(file []byte, listed string) error {
	var node yaml.Node
	if err := yaml.Unmarshal(frontmatter(file), &node); err != nil {
		return fmt.Errorf("its frontmatter is not valid: %w", err)
	}
	keepDatesAsText(&node)
	var parsed, got, want any
	err := node.Decode(&parsed)
	// Through JSON, so that both sides have the same types.
	asJSON, _ := json.Marshal(parsed)
	err = errors.Join(err, json.Unmarshal(asJSON, &got), json.Unmarshal([]byte(listed), &want))
	if err != nil || got == nil || !reflect.DeepEqual(got, want) {
		return errors.New("its frontmatter is not the one that the server listed")
	}
	return nil
}

// frontmatter returns the lines between the first two "---", or nil.
func frontmatter(file []byte) (text []byte) {
	opened := false
	for line := range bytes.Lines(bytes.TrimPrefix(file, []byte("\uFEFF"))) {
		isFence := string(bytes.TrimRight(line, " \t\r\n")) == "---"
		switch {
		case isFence && opened:
			return text
		case isFence:
			opened = true
		case !opened:
			return nil
		default:
			text = append(text, line...)
		}
	}
	return nil
}

// keepDatesAsText reads 2026-01-02 as JSON would have to hold it.
func keepDatesAsText(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepDatesAsText(child)
	}
}
