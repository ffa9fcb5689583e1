package importer

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// fields hands out the members of an object, each once, so that what is left
// at the end is what was not carried over. A member may have several spellings.
type fields struct {
	left map[string]gjson.Result
	// prefix is the object's own place in the entry, such as "oauth.".
	prefix string
	// refuse is told of a member of the wrong type. It is never told its value.
	refuse func(reason, hint string)
}

// take returns the first of names that is present and not null.
func (f fields) take(names ...string) (name string, value gjson.Result) {
	for _, name := range names {
		value := f.left[name]
		delete(f.left, name)
		if value.Type != gjson.Null {
			return f.prefix + name, value
		}
	}
	return "", gjson.Result{}
}

// typed is take for a member that has to fit. If it does not, it is absent.
func (f fields) typed(want string, fits func(gjson.Result) bool, names []string) (string, gjson.Result) {
	name, value := f.take(names...)
	if name != "" && !fits(value) {
		f.refuse(fmt.Sprintf("%s must be %s", name, want), mendEntry)
		return "", gjson.Result{}
	}
	return name, value
}

func (f fields) text(names ...string) string {
	_, value := f.typed("text in quotes", func(v gjson.Result) bool { return v.Type == gjson.String }, names)
	return value.Str
}

// number also takes a number in quotes.
func (f fields) number(names ...string) float64 {
	_, value := f.typed("a number", func(v gjson.Result) bool {
		return gjson.Valid(scalarText(v)) && gjson.Parse(scalarText(v)).Type == gjson.Number
	}, names)
	return gjson.Parse(scalarText(value)).Num
}

// is reports whether a switch is present and has that value.
func (f fields) is(name string, want bool) bool {
	_, value := f.typed("true or false", gjson.Result.IsBool, []string{name})
	return value.Exists() && value.Bool() == want
}

// list returns nil only if the member is absent.
func (f fields) list(names ...string) []string {
	name, value := f.typed("an array of strings", func(v gjson.Result) bool {
		return v.IsArray() && !slices.ContainsFunc(v.Array(), func(item gjson.Result) bool { return !isScalar(item) })
	}, names)
	if name == "" {
		return nil
	}
	items := []string{}
	for _, item := range value.Array() {
		items = append(items, scalarText(item))
	}
	return items
}

// words is list for a member that may also be text, with spaces or commas between the items.
func (f fields) words(names ...string) []string {
	if slices.ContainsFunc(names, func(name string) bool { return f.left[name].Type == gjson.String }) {
		return strings.Fields(strings.ReplaceAll(f.text(names...), ",", " "))
	}
	return f.list(names...)
}

func (f fields) object(names ...string) fields {
	name, value := f.typed("an object", gjson.Result.IsObject, names)
	return fields{left: members(value), prefix: name + ".", refuse: f.refuse}
}

// rawObject returns a member as it was written, or nil.
func (f fields) rawObject(name string) json.RawMessage {
	found, value := f.typed("an object", gjson.Result.IsObject, []string{name})
	if found == "" {
		return nil
	}
	return json.RawMessage(value.Raw)
}

// scalar returns a member that may be a number or a switch as well as text.
func (f fields) scalar(name string) string {
	_, value := f.typed("text in quotes", isScalar, []string{name})
	return scalarText(value)
}

func (f fields) names() []string { return slices.Sorted(maps.Keys(f.left)) }

// unused returns the members that nobody took, apart from those that say nothing.
func (f fields) unused() (names []string) {
	for _, name := range f.names() {
		if !slices.Contains([]string{"null", "false", `""`, "[]", "{}"}, f.left[name].Raw) {
			names = append(names, f.prefix+name)
		}
	}
	return names
}

func isScalar(v gjson.Result) bool { return v.Type != gjson.JSON && v.Type != gjson.Null }

// scalarText keeps a number as it was written.
func scalarText(v gjson.Result) string {
	if v.Type == gjson.String {
		return v.Str
	}
	return v.Raw
}
