package tui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/prime-mcp/prime/internal/base/params"
)

// schemaForm returns a form with a line for each property of an object's schema.
// verb is what Enter does on the last line. send gets the object, which leaves
// out an optional property whose line is empty.
func (s *screen) schemaForm(title, verb string, schema params.Schema, send func(json.RawMessage)) *form {
	properties := schema.Properties()
	f := &form{panel: panel{screen: s, title: title}, verb: verb}
	for _, property := range properties {
		f.inputs = append(f.inputs, propertyInput(property))
	}
	f.submit = func(values []string) error {
		var object params.Object
		for i, property := range properties {
			value, err := answer(property, values[i])
			if err != nil {
				return err
			}
			if value != nil {
				object.Set(property.Name, value)
			}
		}
		send(object.JSON())
		return nil
	}
	return f
}

func propertyInput(property params.Property) input {
	in := input{
		label:    propertyLabel(property) + " · " + kindOf(property),
		required: property.Required,
		check: func(text string) error {
			_, err := answer(property, text)
			return err
		},
		help: func(out *sheet) { out.property(property) },
	}
	if fallback := property.Get("default"); fallback.Exists() {
		in.placeholder, in.required = "default: "+property.Label(fallback), false
	}
	return in
}

// answer reads a property's line. It returns nil for a property to leave out.
func answer(property params.Property, text string) (json.RawMessage, error) {
	if text == "" && property.Required && property.Get("default").Exists() {
		return json.RawMessage(property.Get("default").Raw), nil
	}
	if text == "" {
		return nil, nil
	}
	value, err := property.Answer(text)
	if err != nil {
		return nil, fmt.Errorf("%s %w", propertyLabel(property), err)
	}
	return value, nil
}

func propertyLabel(property params.Property) string {
	return cmp.Or(property.Get("title").Str, property.Name)
}

// kindOf says in a few words what a property takes.
func kindOf(property params.Property) string {
	kind := cmp.Or(property.Get("format").Str, property.ShortTypeName())
	switch {
	case len(property.Items().Choices()) > 0:
		kind = "choices, with commas between"
	case len(property.Choices()) > 0:
		kind = "one choice"
	case kind == "boolean":
		kind = "yes or no"
	}
	if !property.Required {
		kind += ", optional"
	}
	return kind
}

// property writes what helps a person to fill one in.
func (s *sheet) property(property params.Property) {
	const maxChoices = 200
	s.paragraph(s.plain, shorten(property.Get("description").Str))
	choices := property.Menu()
	if len(choices) == 0 && (property.Allows("object") || property.Allows("array")) {
		s.paragraph(s.muted, "Write it as JSON.")
	}
	if len(property.Properties()) > 0 {
		s.text(s.muted, "For example: "+shorten(string(property.Example())))
	}
	s.gap()
	s.text(s.plain, strings.Join(choices[:min(len(choices), maxChoices)], "\n"))
	if len(choices) > maxChoices {
		s.text(s.muted, fmt.Sprintf("… and %d more", len(choices)-maxChoices))
	}
}
