package params

import (
	"slices"
	"strings"
)

// TypeName describes the schema's values in a few words: integer, string[], "a" | "b".
// Like all text from a schema, it has not been cleaned for a terminal.
func (s Schema) TypeName() string { return strings.Join(s.typeNames(true), " | ") }

func (s Schema) typeNames(withItems bool) []string {
	var names []string
	for _, choice := range s.Choices() {
		if !slices.Contains(names, choice.Value.Raw) {
			names = append(names, choice.Value.Raw)
		}
	}
	for _, name := range s.Types() {
		if name == "array" && withItems {
			if items := s.Items().typeNames(false); len(items) > 1 {
				name = "(" + strings.Join(items, " | ") + ")[]"
			} else if items[0] != "any" {
				name = items[0] + "[]"
			}
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return []string{"any"}
	}
	return names
}

// Signature describes an object's members, the required ones first:
// (query: string, limit?: integer).
func (s Schema) Signature() string {
	var required, optional []string
	for _, property := range s.Properties() {
		if property.Required {
			required = append(required, property.Name+": "+property.shortTypeName())
		} else {
			optional = append(optional, property.Name+"?: "+property.shortTypeName())
		}
	}
	return "(" + strings.Join(append(required, optional...), ", ") + ")"
}

func (s Schema) shortTypeName() string {
	const most = 4
	names := s.typeNames(true)
	if len(names) > 1 {
		names = slices.DeleteFunc(names, func(name string) bool { return name == "null" })
	}
	if len(names) > most {
		names = append(names[:most-1], "…")
	}
	return strings.Join(names, " | ")
}
