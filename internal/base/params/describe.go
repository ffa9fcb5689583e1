package params

import (
	"slices"
	"strings"
	"unicode"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// How much of a schema's choices is written out. One long list may stand behind
// any number of references.
const (
	choicesInTypeName  = 1000
	choicesInSignature = 4
	longestChoice      = 200 // bytes
)

// TypeName describes the schema's values in a few words: integer, string[], "a" | "b".
// Like all text from a schema, it has not been cleaned for a terminal.
func (s Schema) TypeName() string {
	return alternatives(s.typeNames(choicesInTypeName), choicesInTypeName)
}

// Signature describes an object's members, the required ones first:
// (query: string, limit?: integer).
func (s Schema) Signature() string {
	var required, optional []string
	for _, property := range s.Properties() {
		if property.Required {
			required = append(required, Name(property.Name)+": "+property.ShortTypeName())
		} else {
			optional = append(optional, Name(property.Name)+"?: "+property.ShortTypeName())
		}
	}
	return "(" + strings.Join(append(required, optional...), ", ") + ")"
}

// Name returns the name of a tool or a member, as a JSON string unless it is one
// plain word. So no name can pass for the text around it.
func Name(name string) string {
	isOdd := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.M) && !strings.ContainsRune("_-./$@", r)
	}
	if name != "" && !strings.ContainsFunc(name, isOdd) {
		return name
	}
	return string(termtext.JSON(plainjson.Quote(name)))
}

// ShortTypeName is [Schema.TypeName] as a signature has it: without null, and with few choices.
func (s Schema) ShortTypeName() string {
	names := s.typeNames(choicesInSignature)
	if len(names) > 1 {
		names = slices.DeleteFunc(names, func(name string) bool { return name == "null" })
	}
	return alternatives(names, choicesInSignature)
}

// typeNames is flatTypeNames with the type of an array's elements spelled out.
func (s Schema) typeNames(limit int) []string {
	names := s.flatTypeNames(limit)
	array := slices.Index(names, "array")
	if array < 0 {
		return names
	}
	items := s.Items().flatTypeNames(limit)
	if len(items) > 1 {
		names[array] = "(" + alternatives(items, limit) + ")[]"
	} else if items[0] != "any" {
		names[array] = items[0] + "[]"
	}
	return names
}

// flatTypeNames returns the choices and then the types. It takes just enough
// choices to tell, with or without null, whether there are more than limit.
func (s Schema) flatTypeNames(limit int) []string {
	var names []string
	for choice := range s.choices() {
		names = append(names, shorten(choice.Value.Raw))
		if len(names) > limit+1 {
			break
		}
	}
	names = append(names, s.Types()...)
	if len(names) == 0 {
		return []string{"any"}
	}
	return names
}

func alternatives(names []string, limit int) string {
	if len(names) > limit {
		names = append(names[:limit-1], "…")
	}
	return strings.Join(names, " | ")
}

func shorten(text string) string {
	if len(text) <= longestChoice {
		return text
	}
	return strings.ToValidUTF8(text[:longestChoice], "") + "…"
}
