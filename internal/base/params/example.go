package params

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
)

// An example is meant to be read, so it stops at this many members and levels.
const (
	exampleMembers = 60
	exampleDepth   = 6
)

// IsNested reports whether an object has a member that holds objects with
// members of their own, directly or in an array.
func (s Schema) IsNested() bool {
	return slices.ContainsFunc(s.Properties(), func(p Property) bool { return p.holdsObjects() })
}

// HasProperties reports whether the schema is of an object whose members it declares.
func (s Schema) HasProperties() bool {
	members := s.find("properties")
	if !members.isObject() {
		return false
	}
	members.index()
	return len(members.names) > 0
}

func (s Schema) holdsObjects() bool { return s.HasProperties() || s.Items().HasProperties() }

// Example returns an object that shows the shape of an object's schema. It has
// the required members, and the nested ones with all of their members.
func (s Schema) Example() json.RawMessage {
	maker := exampleMaker{budget: exampleMembers}
	return maker.object(s)
}

type exampleMaker struct {
	budget int
	// enclosing holds the properties keyword of each object that is being made.
	enclosing []*node
}

func (m *exampleMaker) object(s Schema) json.RawMessage {
	var object Object
	atTop := len(m.enclosing) == 0
	m.enclosing = append(m.enclosing, s.find("properties"))
	for _, property := range s.Properties() {
		wanted := property.Required || (m.budget > 0 && (!atTop || property.holdsObjects()) && !m.repeats(property.Schema))
		// Required members may overdraw the budget, but only once over.
		if wanted && m.budget > -exampleMembers {
			m.budget--
			object.Set(property.Name, m.value(property.Schema, true))
		}
	}
	m.enclosing = m.enclosing[:len(m.enclosing)-1]
	return object.JSON()
}

// repeats reports whether s is an object that is already being made, or an array of them.
func (m *exampleMaker) repeats(s Schema) bool {
	members := cmp.Or(s.find("properties"), s.Items().find("properties"))
	return members != nil && slices.Contains(m.enclosing, members)
}

func (m *exampleMaker) value(s Schema, fillArray bool) json.RawMessage {
	if given := s.suggestion(); given != nil {
		return given
	}
	types := slices.DeleteFunc(s.Types(), func(name string) bool { return name == "null" })
	if len(types) == 0 {
		return json.RawMessage(`"..."`)
	}
	stop := len(m.enclosing) >= exampleDepth || m.repeats(s)
	switch types[0] {
	case "object":
		if stop {
			return json.RawMessage("{}")
		}
		return m.object(s)
	case "array":
		if stop || !fillArray {
			return json.RawMessage("[]")
		}
		return slices.Concat([]byte("["), m.value(s.Items(), false), []byte("]"))
	case "integer", "number":
		return s.exampleNumber(types[0] == "integer")
	case "boolean":
		return json.RawMessage("false")
	}
	return json.RawMessage(`"..."`)
}

// suggestion returns a value that the schema itself offers, or nil.
func (s Schema) suggestion() json.RawMessage {
	offered := []gjson.Result{s.find("examples").get("0")}
	// The default of an object is usually empty, which would hide its shape.
	if !s.holdsObjects() {
		offered = append(offered, s.Get("default"))
	}
	for choice := range s.choices() {
		offered = append(offered, choice.Value)
		break
	}
	for _, value := range offered {
		if value.Type != gjson.Null && isShortJSON(value) {
			return json.RawMessage(value.Raw)
		}
	}
	return nil
}

func isShortJSON(value gjson.Result) bool {
	return len(value.Raw) <= longestChoice && json.Valid([]byte(value.Raw))
}
