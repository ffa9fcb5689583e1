package params

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Label returns what a person sees for the choice: its title, or else its value.
func (c Choice) Label() string { return cmp.Or(c.Title, c.Value.String(), c.Value.Raw) }

// Label writes a value of the schema as a person would type it in a form: a
// choice by its title, a boolean as yes or no. [Schema.Answer] reads it back.
func (s Schema) Label(value gjson.Result) string {
	if choices := s.Items().Choices(); value.IsArray() && len(choices) > 0 {
		labels := map[listedValue]string{}
		for _, choice := range choices {
			labels[listedAs(choice.Value)] = choice.Label()
		}
		var picked []string
		for _, item := range value.Array() {
			picked = append(picked, cmp.Or(labels[listedAs(item)], item.String()))
		}
		return strings.Join(picked, ", ")
	}
	for choice := range s.choices() {
		if listedAs(choice.Value) == listedAs(value) {
			return choice.Label()
		}
	}
	switch value.Type {
	case gjson.True:
		return "yes"
	case gjson.False:
		return "no"
	case gjson.String:
		return value.Str
	default:
		return value.Raw
	}
}

// Answer reads what a person typed in a form. Unlike [Schema.Value], it takes a
// choice by its title or its number, several choices with commas between, and
// yes or no, and it checks ranges. An error begins with "takes" or "is".
func (s Schema) Answer(text string) (json.RawMessage, error) {
	if choices := s.Choices(); len(choices) > 0 {
		return pick(choices, text)
	}
	if choices := s.Items().Choices(); len(choices) > 0 {
		return s.pickSeveral(choices, text)
	}
	if s.ShortTypeName() == "boolean" {
		return yesOrNo(text)
	}
	value, err := s.Value(text)
	if err != nil {
		return nil, err
	}
	if number := gjson.ParseBytes(value); number.Type == gjson.Number {
		return value, s.checkRange(number.Num, "minimum", "maximum", "")
	}
	return value, s.checkRange(float64(utf8.RuneCountInString(text)), "minLength", "maxLength", " characters")
}

// pick finds a choice by its label or value, or else by its number in the list.
func pick(choices []Choice, text string) (json.RawMessage, error) {
	text = strings.TrimSpace(text)
	for _, matches := range []func(Choice) bool{
		func(c Choice) bool { return c.Label() == text },
		func(c Choice) bool { return c.Value.String() == text },
		func(c Choice) bool { return strings.EqualFold(c.Label(), text) },
	} {
		if i := slices.IndexFunc(choices, matches); i >= 0 && text != "" {
			return json.RawMessage(choices[i].Value.Raw), nil
		}
	}
	if !numbered(choices) {
		return nil, errors.New("takes one of the listed choices")
	}
	if n, err := strconv.Atoi(text); err == nil && 1 <= n && n <= len(choices) {
		return json.RawMessage(choices[n-1].Value.Raw), nil
	}
	return nil, fmt.Errorf("takes a number from 1 to %d", len(choices))
}

// Menu lists the choices for a person, with the numbers that [Schema.Answer] takes.
func (s Schema) Menu() (lines []string) {
	choices := append(s.Choices(), s.Items().Choices()...)
	withNumbers := numbered(choices)
	for i, choice := range choices {
		mark := "-"
		if withNumbers {
			mark = strconv.Itoa(i+1) + ")"
		}
		lines = append(lines, mark+" "+choice.Label())
	}
	return lines
}

// numbered reports whether [Schema.Answer] takes these choices by their numbers
// in the list. It does not if such a number is also a choice's label or value.
func numbered(choices []Choice) bool {
	for i, choice := range choices {
		for _, text := range []string{choice.Label(), choice.Value.String()} {
			if n, err := strconv.Atoi(text); err == nil && 1 <= n && n <= len(choices) && n != i+1 {
				return false
			}
		}
	}
	return true
}

func (s Schema) pickSeveral(choices []Choice, text string) (json.RawMessage, error) {
	// A label may hold commas itself, so the longest run of parts that is a choice wins.
	longest := 1
	for _, choice := range choices {
		longest = max(longest, strings.Count(choice.Label(), ",")+1)
	}
	var picked []string
	for parts := strings.Split(text, ","); len(parts) > 0; {
		n := min(longest, len(parts))
		value, err := pick(choices, strings.Join(parts[:n], ","))
		for err != nil && n > 1 {
			n--
			value, err = pick(choices, strings.Join(parts[:n], ","))
		}
		if err != nil {
			return nil, err
		}
		picked = appendNew(picked, string(value))
		parts = parts[n:]
	}
	list := json.RawMessage("[" + strings.Join(picked, ",") + "]")
	return list, s.checkRange(float64(len(picked)), "minItems", "maxItems", " choices")
}

func yesOrNo(text string) (json.RawMessage, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "y", "yes", "true":
		return json.RawMessage("true"), nil
	case "n", "no", "false":
		return json.RawMessage("false"), nil
	}
	return nil, errors.New("takes y or n")
}

func (s Schema) checkRange(n float64, lowest, highest, unit string) error {
	if bound := s.Get(lowest); bound.Type == gjson.Number && n < bound.Num {
		return fmt.Errorf("takes at least %s%s", bound.Raw, unit)
	}
	if bound := s.Get(highest); bound.Type == gjson.Number && n > bound.Num {
		return fmt.Errorf("takes at most %s%s", bound.Raw, unit)
	}
	return nil
}
