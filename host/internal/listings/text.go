package listings

import (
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
			if text.Title == "" {
				text.Title = value.Get("title").Str
			}
		case "inputSchema":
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
