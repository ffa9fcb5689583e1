// Package params turns words such as limit=5 into a JSON object, typed by a
// JSON Schema, and describes a schema to a person. A schema comes from a server
// and may be broken in any way: what cannot be understood is ignored.
package params

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxBranches bounds the work on a schema whose references loop or multiply.
const maxBranches = 256

// A Schema is a JSON Schema, or a part of one.
type Schema struct{ root, node gjson.Result }

// Parse reads a schema, which may be nil or no schema at all.
func Parse(raw []byte) Schema {
	root := gjson.ParseBytes(raw)
	return Schema{root, root}
}

// branches returns the schema and those that it refers to or combines with the
// given keywords.
func (s Schema) branches(keywords ...string) []gjson.Result {
	found := []gjson.Result{s.node}
	var followed []string
	for i := 0; i < len(found) && i < maxBranches; i++ {
		if ref := found[i].Get("$ref").Str; ref != "" && !slices.Contains(followed, ref) {
			followed = append(followed, ref)
			found = append(found, s.resolve(ref))
		}
		for _, keyword := range keywords {
			found = append(found, elements(found[i].Get(keyword))...)
		}
	}
	return found
}

func (s Schema) alternatives() []gjson.Result { return s.branches("allOf", "anyOf", "oneOf") }

// resolve follows a JSON pointer within the schema. Nothing is ever fetched.
func (s Schema) resolve(ref string) gjson.Result {
	pointer, err := url.PathUnescape(ref)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return gjson.Result{}
	}
	node := s.root
	for _, token := range strings.Split(pointer, "/")[1:] {
		node = node.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(token)))
	}
	return node
}

func elements(list gjson.Result) []gjson.Result {
	if !list.IsArray() {
		return nil
	}
	return list.Array()
}

// Get returns a keyword, such as description, from the first branch that has it.
// A branch that is one choice speaks only of itself, and is passed over.
func (s Schema) Get(keyword string) gjson.Result {
	for i, branch := range s.alternatives() {
		if value := branch.Get(keyword); value.Exists() && (i == 0 || !branch.Get("const").Exists()) {
			return value
		}
	}
	return gjson.Result{}
}

// A Property is a named member of an object.
type Property struct {
	Name     string
	Required bool
	Schema
}

// Properties returns the members of an object, in the schema's order.
func (s Schema) Properties() []Property {
	var properties []Property
	required := map[string]bool{}
	for _, branch := range s.branches("allOf") {
		for _, name := range elements(branch.Get("required")) {
			required[name.Str] = true
		}
	}
	seen := map[string]bool{}
	for _, branch := range s.alternatives() {
		if members := branch.Get("properties"); members.IsObject() {
			for name, node := range members.ForEach {
				if !seen[name.Str] {
					seen[name.Str] = true
					properties = append(properties, Property{name.Str, required[name.Str], Schema{s.root, node}})
				}
			}
		}
	}
	return properties
}

// Member returns the schema of an object's member, declared or not.
func (s Schema) Member(name string) Schema {
	for _, property := range s.Properties() {
		if property.Name == name {
			return property.Schema
		}
	}
	return Schema{s.root, s.Get("additionalProperties")}
}

// Items returns the schema of an array's elements.
func (s Schema) Items() Schema { return Schema{s.root, s.Get("items")} }

// Choices returns the values that the schema lists with enum or const.
func (s Schema) Choices() []Choice {
	var choices []Choice
	for _, branch := range s.alternatives() {
		if value := branch.Get("const"); value.Exists() {
			choices = append(choices, Choice{value, branch.Get("title").Str})
		}
		titles := elements(branch.Get("enumNames"))
		for i, value := range elements(branch.Get("enum")) {
			if choices = append(choices, Choice{Value: value}); i < len(titles) {
				choices[len(choices)-1].Title = titles[i].Str
			}
		}
	}
	return choices
}

// A Choice is one of the values that a schema lists. Its Title may be empty.
type Choice struct {
	Value gjson.Result
	Title string
}

// Types returns the JSON types of which the schema allows more than listed choices.
func (s Schema) Types() []string {
	var types []string
	add := func(name string) {
		known := []string{"string", "integer", "number", "boolean", "array", "object", "null"}
		if name = strings.ToLower(name); slices.Contains(known, name) && !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	for _, branch := range s.alternatives() {
		switch declared := branch.Get("type"); {
		case declared.Exists() && len(Schema{s.root, branch}.Choices()) > 0:
		case declared.Exists():
			for _, name := range declared.Array() {
				add(name.Str)
			}
		case branch.Get("properties").IsObject():
			add("object")
		case branch.Get("items").IsObject():
			add("array")
		}
	}
	if len(types) > 0 && s.Get("nullable").Type == gjson.True {
		add("null")
	}
	return types
}

// isOpen reports whether some branch says nothing that is understood, and so may allow anything.
func (s Schema) isOpen() bool {
	for _, branch := range s.alternatives() {
		for _, option := range append(elements(branch.Get("anyOf")), elements(branch.Get("oneOf"))...) {
			if inner := (Schema{s.root, option}); len(inner.Types())+len(inner.Choices()) == 0 {
				return true
			}
		}
	}
	return len(s.Types())+len(s.Choices()) == 0
}
