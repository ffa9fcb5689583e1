package mcpclient

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const headerAnnotation = "x-mcp-header"

// A paramHeader is an argument that has to be copied into an HTTP header.
type paramHeader struct {
	name string
	path []string // the property names that lead to the argument
}

// mirrorsParams reports whether parts of each request are copied into its
// headers, where a gateway can route by them.
func (p *peer) mirrorsParams() bool { return p.modern && p.overHTTP() != nil }

func (s *session) mirroredHeaders(method string, params rawjson.Object) http.Header {
	header := http.Header{"Mcp-Method": {method}}
	var name string
	switch method {
	case methodCallTool, "prompts/get":
		name = rawjson.View(params.Get("name")).Str
	case "resources/read":
		name = rawjson.View(params.Get("uri")).Str
	case methodTaskGet, methodTaskUpdate, methodTaskCancel:
		name = rawjson.View(params.Get("taskId")).String()
	default:
		return header
	}
	header.Set("Mcp-Name", encodeHeader(name))
	if method != methodCallTool {
		return header
	}
	for _, param := range s.tools.get(name).headers {
		argument := params.Get("arguments")
		for _, property := range param.path {
			argument = rawjson.ParseObject(argument).Get(property)
		}
		if text, ok := headerText(rawjson.View(argument)); ok {
			header.Set("Mcp-Param-"+param.name, encodeHeader(text))
		}
	}
	return header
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

// encodeHeader wraps in base64 what would not survive in a header, or would be
// taken for such a wrapping.
func encodeHeader(text string) string {
	const prefix, suffix = "=?base64?", "?="
	printable := !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	looksWrapped := strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix)
	if printable && !looksWrapped && text == strings.TrimSpace(text) {
		return text
	}
	return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
}

// paramHeaders returns the annotated arguments of an input schema, and whether
// every annotation is valid.
func paramHeaders(inputSchema string) (headers []paramHeader, valid bool) {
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
	found []paramHeader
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
		f.found = append(f.found, paramHeader{name: name, path: slices.Clone(path)})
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
