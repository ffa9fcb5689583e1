package serve

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const anyObject = `{"type":"object"}`

// objectSchema mends the top of a schema, which is all that clients check.
func objectSchema(schema gjson.Result, modern bool) string {
	if !schema.IsObject() {
		return anyObject
	}
	mended := rawjson.ParseObject(rawjson.Bytes(schema)).Edit(func(keyword string, value gjson.Result) string {
		switch keyword {
		case "properties":
			return editObject(value, func(_ string, property gjson.Result) string { return propertySchema(property, modern) })
		case "required":
			return editItems(value, stringOnly)
		}
		return value.Raw
	})
	return rawjson.Text(mended.With("type", []byte(`"object"`)).Bytes())
}

// propertySchema writes the schemas true and false as objects for a legacy client, which takes nothing else.
func propertySchema(schema gjson.Result, modern bool) string {
	switch {
	case schema.IsObject(), schema.IsBool() && modern:
		return schema.Raw
	case schema.Type == gjson.False:
		return `{"not":{}}`
	}
	return "{}"
}

// outputSchema drops a schema that a client would refuse. The TypeScript client
// compiles each one as it lists, so a reference to nothing fails the whole list.
func outputSchema(schema gjson.Result, modern bool) string {
	switch {
	case hasDanglingReference(schema):
		return ""
	case schema.Get("type").Str == "object":
		return objectSchema(schema, modern)
	}
	// Only the modern era lets structured content be other than an object.
	return keepIf(modern && schema.IsObject(), schema)
}

// hasDanglingReference reports whether a $ref points to a part of the schema that is not there.
func hasDanglingReference(schema gjson.Result) bool {
	// Under an $id, a pointer starts from somewhere else.
	if !strings.Contains(schema.Raw, `"$ref"`) || strings.Contains(schema.Raw, `"$id"`) {
		return false
	}
	root := schema.Value()
	return dangles(root, root)
}

func dangles(node, root any) bool {
	switch node := node.(type) {
	case []any:
		return slices.ContainsFunc(node, func(item any) bool { return dangles(item, root) })
	case map[string]any:
		reference, _ := node["$ref"].(string)
		if pointer, local := strings.CutPrefix(reference, "#/"); local && !resolves(pointer, root) {
			return true
		}
		for keyword, inner := range node {
			holdsData := keyword == "const" || keyword == "default" || keyword == "enum" || keyword == "examples"
			if !holdsData && dangles(inner, root) {
				return true
			}
		}
	}
	return false
}

// resolves reports whether a JSON pointer, as written in a URL, leads anywhere from node.
func resolves(pointer string, node any) bool {
	for step := range strings.SplitSeq(pointer, "/") {
		if decoded, err := url.PathUnescape(step); err == nil {
			step = decoded
		}
		step = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
		switch parent := node.(type) {
		case map[string]any:
			node = parent[step]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(parent) {
				return false
			}
			node = parent[index]
		default:
			return false
		}
	}
	return node != nil
}
