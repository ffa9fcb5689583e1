// Package params turns words such as limit=5 into a JSON object, typed by a
// JSON Schema, and describes a schema to a person.
//
// A schema comes from a server and may be broken in any way. The package ignores
// what it cannot understand, and its work is linear in the schema's size.
package params

import (
	"iter"
	"slices"

	"github.com/tidwall/gjson"
)

// A Schema is a JSON Schema, or a part of one. The zero value allows anything.
// It is safe for concurrent use, and remembers what it has read: parse it once.
type Schema struct{ node *node }

// Parse returns the schema in raw, which may be nil or no schema at all.
func Parse(raw []byte) Schema {
	root := &node{value: gjson.ParseBytes(raw)}
	root.root = root
	return Schema{root}
}

func (s Schema) branches() []*node { return s.node.merged().branches }

// Get returns a keyword, such as description, from the first branch that has it.
func (s Schema) Get(keyword string) gjson.Result {
	if found := s.find(keyword); found != nil {
		return found.value
	}
	return gjson.Result{}
}

func (s Schema) find(keyword string) *node {
	for i, branch := range s.branches() {
		// A branch that is one choice describes that choice, and not the schema.
		if found := branch.child(keyword); found != nil && (i == 0 || branch.child("const") == nil) {
			return found
		}
	}
	return nil
}

// A Property is a named member of an object.
type Property struct {
	Name     string
	Required bool
	Schema
}

// Properties returns the members of an object, in the schema's order.
func (s Schema) Properties() []Property {
	required := map[string]bool{}
	for _, branch := range s.node.follow(false).branches {
		for _, name := range values(branch.get("required")) {
			required[name.Str] = true
		}
	}
	var properties []Property
	seen := map[string]bool{}
	for _, branch := range s.branches() {
		members := branch.child("properties")
		if !members.isObject() {
			continue
		}
		members.index()
		for _, name := range members.names {
			if !seen[name] {
				seen[name] = true
				member, _ := s.Property(name)
				properties = append(properties, Property{name, required[name], member})
			}
		}
	}
	return properties
}

// Property returns the schema of a member that an object declares, in any of its branches.
func (s Schema) Property(name string) (member Schema, declared bool) {
	found := s.node.gather(func(branch *node) *node {
		if members := branch.child("properties"); members.isObject() {
			return members.child(name)
		}
		return nil
	})
	return Schema{found}, found != nil
}

// Member returns the schema of an object's member, declared or not.
func (s Schema) Member(name string) Schema {
	if member, declared := s.Property(name); declared {
		return member
	}
	return Schema{s.find("additionalProperties")}
}

// Items returns the schema of an array's elements.
func (s Schema) Items() Schema {
	return Schema{s.node.gather(func(branch *node) *node { return branch.child("items") })}
}

// A Choice is one of the values that a schema lists. Its Title may be empty.
type Choice struct {
	Value gjson.Result
	Title string
}

// Choices returns the values that the schema lists with enum or const.
func (s Schema) Choices() []Choice { return slices.Collect(s.choices()) }

// choices is Choices for a caller that needs only the first few.
func (s Schema) choices() iter.Seq[Choice] {
	return func(yield func(Choice) bool) {
		seen := map[listedValue]bool{}
		for _, branch := range s.branches() {
			for _, choice := range branch.own().choices {
				if seen[listedAs(choice.Value)] {
					continue
				}
				seen[listedAs(choice.Value)] = true
				if !yield(choice) {
					return
				}
			}
		}
	}
}

// Types returns the JSON types of which the schema allows more than listed choices.
func (s Schema) Types() []string {
	var types []string
	for _, branch := range s.branches() {
		if own := branch.own(); !own.declaresType || !branch.merged().hasChoices {
			types = appendNew(types, own.types...)
		}
	}
	if len(types) > 0 && s.Get("nullable").Type == gjson.True {
		types = appendNew(types, "null")
	}
	return types
}

// Allows reports whether the schema names a JSON type, such as "object".
func (s Schema) Allows(jsonType string) bool { return slices.Contains(s.Types(), jsonType) }

// isOpen reports whether some branch says nothing that we understand, and so may allow anything.
func (s Schema) isOpen() bool {
	if !s.node.merged().constrains() {
		return true
	}
	for _, branch := range s.branches() {
		for _, option := range branch.own().options {
			if !option.merged().constrains() {
				return true
			}
		}
	}
	return false
}
