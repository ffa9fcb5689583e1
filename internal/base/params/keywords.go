package params

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// keywords are what one schema object says by itself, without following references.
type keywords struct {
	// all are the schemas that also apply: $ref and allOf.
	all []*node
	// options are the schemas in anyOf and oneOf, except those that are one choice.
	options []*node

	// types come from the keyword type, or else from properties or items.
	types        []string
	declaresType bool

	// choices come from const and enum, and from options with a const. None repeats.
	choices     []Choice
	choiceTypes []string
	// listed holds the choices' values. A string is there without its escapes.
	listed map[listedValue]bool
}

type listedValue struct {
	isString bool
	text     string
}

func listedAs(value gjson.Result) listedValue {
	if value.Type == gjson.String {
		return listedValue{true, value.Str}
	}
	return listedValue{false, value.Raw}
}

func (n *node) own() *keywords {
	n.keywordsOnce.Do(func() {
		n.keywords = &keywords{}
		if n.isObject() {
			n.keywords.readTypes(n)
			n.keywords.readChoices(n)
			n.keywords.readBranches(n)
		}
	})
	return n.keywords
}

func (k *keywords) readTypes(n *node) {
	declared := n.get("type")
	k.declaresType = declared.Exists()
	switch {
	case k.declaresType:
		for _, name := range declared.Array() {
			if name := strings.ToLower(name.Str); isTypeName(name) {
				k.types = appendNew(k.types, name)
			}
		}
	case n.child("properties").isObject():
		k.types = []string{"object"}
	case n.child("items").isObject():
		k.types = []string{"array"}
	}
}

func isTypeName(name string) bool {
	switch name {
	case "string", "integer", "number", "boolean", "array", "object", "null":
		return true
	}
	return false
}

func (k *keywords) readChoices(n *node) {
	k.addChoice(Choice{n.get("const"), n.get("title").Str})
	titles := values(n.get("enumNames"))
	for i, value := range values(n.get("enum")) {
		choice := Choice{Value: value}
		if i < len(titles) {
			choice.Title = titles[i].Str
		}
		k.addChoice(choice)
	}
}

func (k *keywords) readBranches(n *node) {
	if target := n.resolve(n.get("$ref").Str); target != nil {
		k.all = append(k.all, target)
	}
	k.all = append(k.all, n.child("allOf").elements()...)
	for _, option := range slices.Concat(n.child("anyOf").elements(), n.child("oneOf").elements()) {
		if value := option.get("const"); value.Exists() {
			k.addChoice(Choice{value, option.get("title").Str})
		} else {
			k.options = append(k.options, option)
		}
	}
}

func (k *keywords) addChoice(choice Choice) {
	if choice.Value.Raw == "" || k.listed[listedAs(choice.Value)] {
		return
	}
	if k.listed == nil {
		k.listed = map[listedValue]bool{}
	}
	k.listed[listedAs(choice.Value)] = true
	k.choices = append(k.choices, choice)
	k.choiceTypes = appendNew(k.choiceTypes, typeOf(choice.Value.Raw))
}

// appendNew appends the names that a short list lacks.
func appendNew(list []string, names ...string) []string {
	for _, name := range names {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
