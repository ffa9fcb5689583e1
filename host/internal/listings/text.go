package listings

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rank"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// ToolSet returns the listing's text, ready to be searched. It is built on first use.
func (l *Listing) ToolSet(connection string) *rank.ToolSet {
	l.prepare.Do(func() {
		tools := make([]rank.Tool, len(l.Tools))
		for i, tool := range l.Tools {
			tools[i] = textOf(rawjson.View(tool.Definition))
		}
		l.toolSet = rank.NewToolSet(connection, tools)
	})
	return l.toolSet
}

func textOf(definition gjson.Result) (text rank.Tool) {
	for key, value := range definition.ForEach {
		switch key.Str {
		case "name":
			text.Name = value.Str
		case "title":
			text.Title = value.Str
		case "description":
			text.Description = value.Str
		case "annotations":
			text.ReadOnly = value.Get("readOnlyHint").Type == gjson.True
			if text.Title == "" {
				text.Title = value.Get("title").Str
			}
		case "inputSchema":
			text.Choices = choicesIn(value.Raw)
			const usualCount = 4
			text.ArgumentNames, text.ArgumentText = make([]string, 0, usualCount), make([]string, 0, usualCount)
			for name, argument := range value.Get("properties").ForEach {
				text.ArgumentNames = append(text.ArgumentNames, name.Str)
				text.ArgumentText = append(text.ArgumentText, argument.Get("description").Str)
			}
		}
	}
	return text
}

// choicesIn returns the strings that a schema lists with enum or const, at any depth.
// It looks for the keywords as text, since a walk would double the cost of a search.
func choicesIn(schema string) (choices []string) {
	for _, keyword := range [...]string{`enum"`, `const"`} {
		for rest, found := schema, true; found; {
			_, rest, found = strings.Cut(rest, keyword)
			if value, isKey := strings.CutPrefix(strings.TrimLeft(rest, space), ":"); isKey {
				choices = appendStrings(choices, strings.TrimLeft(value, space))
			}
		}
	}
	return choices
}

const space = " \t\r\n"

// appendStrings appends the string that text begins with, or those of the flat array that it begins with.
func appendStrings(list []string, text string) []string {
	text, isArray := strings.CutPrefix(text, "[")
	for more := true; more; {
		text = strings.TrimLeft(text, space)
		value := gjson.Parse(text)
		if value.Type == gjson.String {
			list = append(list, value.Str)
		}
		text, more = strings.CutPrefix(strings.TrimLeft(strings.TrimPrefix(text, value.Raw), space), ",")
		more = more && isArray
	}
	return list
}
