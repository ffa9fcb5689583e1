// Package mcpheader knows which parts of a request revision 2026-07-28 copies into
// HTTP headers, where a gateway can route by them.
package mcpheader

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const (
	headerAnnotation = "x-mcp-header"
	// prefix and suffix wrap a value in base64.
	prefix, suffix = "=?base64?", "?="
)

// A Param is an argument that has to be copied into a header.
type Param struct {
	name string
	path []string // the property names that lead to the argument
}

// Mirrored returns the text of each header of a request. annotated are those of a called tool.
func Mirrored(method string, params rawjson.Object, annotated []Param) map[string]string {
	headers := map[string]string{"Mcp-Method": method}
	switch method {
	case "tools/call", "prompts/get":
		headers["Mcp-Name"] = rawjson.View(params.Get("name")).Str
	case "resources/read":
		headers["Mcp-Name"] = rawjson.View(params.Get("uri")).Str
	case "tasks/get", "tasks/update", "tasks/cancel":
		headers["Mcp-Name"] = rawjson.View(params.Get("taskId")).String()
	}
	if method != "tools/call" {
		return headers
	}
	for _, param := range annotated {
		argument := params.Get("arguments")
		for _, property := range param.path {
			argument = rawjson.ParseObject(argument).Get(property)
		}
		if text, ok := headerText(rawjson.View(argument)); ok {
			headers["Mcp-Param-"+param.name] = text
		}
	}
	return headers
}

// Decode undoes [Encode].
func Decode(value string) (text string, ok bool) {
	inner, hasPrefix := strings.CutPrefix(value, prefix)
	inner, hasSuffix := strings.CutSuffix(inner, suffix)
	if !hasPrefix || !hasSuffix {
		return value, true
	}
	decoded, err := base64.StdEncoding.DecodeString(inner)
	return string(decoded), err == nil
}

// headerText returns the text of a string, a boolean, or an integer that JavaScript can hold.
func headerText(value gjson.Result) (text string, ok bool) {
	switch value.Type {
	case gjson.String, gjson.True, gjson.False:
		return value.String(), true
	case gjson.Number:
		return strconv.FormatInt(int64(value.Num), 10), value.Num == math.Trunc(value.Num) && math.Abs(value.Num) < 1<<53
	default:
		return "", false
	}
}

// Encode wraps in base64 what would not survive in a header, or would be
// taken for such a wrapping.
func Encode(text string) string {
	printable := !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	looksWrapped := strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix)
	if printable && !looksWrapped && text == strings.TrimSpace(text) {
		return text
	}
	return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
}

// Params returns the annotated arguments of an input schema, and whether
// every annotation is valid.
func Params(inputSchema string) (headers []Param, valid bool) {
	if !strings.Contains(inputSchema, headerAnnotation) {
		return nil, true
	}
	var schema any
	decoder := json.NewDecoder(strings.NewReader(inputSchema))
	decoder.UseNumber()
	if decoder.Decode(&schema) != nil {
		return nil, false
	}
	finder := headerFinder{taken: map[string]bool{}}
	if !finder.visit(schema, nil) {
		return nil, false
	}
	return finder.found, true
}

type headerFinder struct {
	found []Param
	taken map[string]bool // lower-case header names
}

// visit looks through the schema of the property at path. An annotation is valid
// only on a string, an integer or a boolean that "properties" alone lead to.
func (f *headerFinder) visit(value any, path []string) (valid bool) {
	schema, _ := value.(map[string]any)
	if annotation, ok := schema[headerAnnotation]; ok {
		name, _ := annotation.(string)
		kind, _ := schema["type"].(string)
		primitive := kind == "string" || kind == "integer" || kind == "boolean"
		if len(path) == 0 || !primitive || !httpguts.ValidHeaderFieldName(name) || f.taken[strings.ToLower(name)] {
			return false
		}
		f.taken[strings.ToLower(name)] = true
		f.found = append(f.found, Param{name: name, path: slices.Clone(path)})
	}
	for keyword, inner := range schema {
		if keyword != "properties" && !holdsData(keyword) && hasAnnotation(inner) {
			return false
		}
	}
	properties, _ := schema["properties"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if !f.visit(properties[name], append(path, name)) {
			return false
		}
	}
	return true
}

// hasAnnotation reports whether any schema within value has an annotation.
func hasAnnotation(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, hasAnnotation)
	case map[string]any:
		if _, ok := value[headerAnnotation].(string); ok {
			return true
		}
		for keyword, inner := range value {
			if !holdsData(keyword) && hasAnnotation(inner) {
				return true
			}
		}
	}
	return false
}

// holdsData reports whether a keyword's value is an instance, and not a schema.
func holdsData(keyword string) bool {
	return keyword == "const" || keyword == "default" || keyword == "enum" || keyword == "examples"
}
