package kept

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// How much of a JSON value its shape shows.
const (
	shapeDepth   = 3
	shapeMembers = 20
	shapeKey     = 60 // bytes
)

// parse returns the object or array that text is, or a value that does not exist.
func parse(text string) gjson.Result {
	// gjson validates by recursion, so the depth comes first.
	if value := gjson.Parse(text); value.Type == gjson.JSON && rawjson.TooDeepAt(text, rawjson.MaxDepth) < 0 && gjson.Valid(text) {
		return value
	}
	return gjson.Result{}
}

// shape describes a text in about room bytes.
func shape(text string, room int) string {
	if value := parse(text); value.Exists() {
		return "JSON of the shape " + clip(outline(value, shapeDepth), room)
	}
	return termtext.Count(strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, "line")
}

// outline gives the keys of an object, and the length and first item of an array.
func outline(value gjson.Result, depth int) string {
	if value.Type != gjson.JSON {
		return scalarType(value)
	}
	var shown []string
	count := 0
	for key, child := range value.ForEach {
		count++
		switch {
		case depth == 0:
		case value.IsArray() && count == 1:
			shown = append(shown, outline(child, depth-1))
		case value.IsObject() && count <= shapeMembers:
			shown = append(shown, strconv.Quote(clip(key.Str, shapeKey))+": "+outline(child, depth-1))
		}
	}
	switch {
	case value.IsArray() && shown != nil:
		return fmt.Sprintf("[%s, the first %s]", termtext.Count(count, "item"), shown[0])
	case value.IsArray():
		return "[" + termtext.Count(count, "item") + "]"
	case count > len(shown):
		shown = append(shown, "… "+termtext.Count(count, "key")+" in all")
	}
	return "{" + strings.Join(shown, ", ") + "}"
}

func scalarType(value gjson.Result) string {
	if value.IsBool() {
		return "boolean"
	}
	return strings.ToLower(value.Type.String())
}

func clip(text string, room int) string {
	if head := fitting(text, room); len(head) < len(text) {
		return head + "…"
	}
	return text
}

// follow walks a dotted path as far as it leads, and returns what is left of it.
// A key may hold dots itself, so the longest that fits is taken. Unlike a path of
// gjson's, this one has no wildcards or modifiers, which a key could be taken for.
func follow(value gjson.Result, path string) (_ gjson.Result, rest string) {
	for path != "" && value.Type == gjson.JSON {
		var next gjson.Result
		var nextPath string
		for key, child := range value.ForEach {
			after, ok := cutStep(path, key.String())
			if ok && (!next.Exists() || len(after) < len(nextPath)) {
				next, nextPath = child, after
			}
			if ok && (value.IsArray() || after == "") {
				break
			}
		}
		if !next.Exists() {
			break
		}
		value, path = next, nextPath
	}
	return value, path
}

// cutStep takes a key off the start of a path. Models also write an index as [0].
func cutStep(path, key string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, key)
	if !ok && path[0] == '[' {
		rest, ok = strings.CutPrefix(path[1:], key+"]")
	}
	endsStep := rest == "" || rest[0] == '.' || (rest[0] == '[' && key != "")
	return strings.TrimPrefix(rest, "."), ok && endsStep
}
