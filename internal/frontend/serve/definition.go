package serve

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// The official clients refuse a whole list if one entry breaks the specification,
// so one untidy server would hide all the others. The functions here mend what
// those clients check. A valid entry changes in its name alone.

func toolDefinition(tool []byte, name string, modern bool) json.RawMessage {
	definition := rawjson.ParseObject(tool).Edit(func(member string, value gjson.Result) string {
		switch member {
		case "name":
			return quote(name)
		case "inputSchema":
			return objectSchema(value, modern)
		case "outputSchema":
			return outputSchema(value, modern)
		case "annotations", "execution":
			return editObject(value, toolTrait)
		}
		return commonMember(member, value)
	})
	return definition.WithDefault("inputSchema", []byte(anyObject)).Bytes()
}

// offerDefinition returns a prompt, resource or template with a new value for its key.
func offerDefinition(item []byte, key, served string) json.RawMessage {
	definition := rawjson.ParseObject(item).Edit(func(member string, value gjson.Result) string {
		switch member {
		case key:
			return quote(served)
		case "annotations":
			return editObject(value, offerAnnotation)
		case "arguments":
			return editItems(value, promptArgument)
		}
		return commonMember(member, value)
	})
	return definition.WithDefault("name", plainjson.Quote(served)).Bytes()
}

// commonMember drops a member that the specification knows if it has the wrong
// type. That is mostly null, for "not given".
func commonMember(member string, value gjson.Result) string {
	switch member {
	case "name", "title", "description", "mimeType":
		return stringOnly(value)
	case "size":
		return keepIf(value.Type == gjson.Number, value)
	case "icons":
		return editItems(value, icon)
	case "_meta":
		return keepIf(value.IsObject(), value)
	}
	return value.Raw
}

// toolTrait mends a member of a tool's annotations or execution.
func toolTrait(member string, value gjson.Result) string {
	switch member {
	case "title":
		return stringOnly(value)
	case "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint":
		return keepIf(value.IsBool(), value)
	case "taskSupport":
		// The host waits for a task, and a client that read "required" would refuse the call.
		if value.Str == "required" {
			return `"forbidden"`
		}
		return keepIf(value.Str == "optional" || value.Str == "forbidden", value)
	}
	return value.Raw
}

func offerAnnotation(member string, value gjson.Result) string {
	switch member {
	case "audience":
		return editItems(value, func(role gjson.Result) string { return keepIf(role.Str == "user" || role.Str == "assistant", role) })
	case "priority":
		return keepIf(value.Type == gjson.Number && value.Num >= 0 && value.Num <= 1, value)
	case "lastModified":
		_, err := time.Parse(time.RFC3339, value.Str)
		return keepIf(err == nil, value)
	}
	return value.Raw
}

func promptArgument(argument gjson.Result) string {
	if argument.Get("name").Type != gjson.String {
		return ""
	}
	return editObject(argument, func(member string, value gjson.Result) string {
		if member == "required" {
			return keepIf(value.IsBool(), value)
		}
		return commonMember(member, value)
	})
}

func icon(given gjson.Result) string {
	if given.Get("src").Type != gjson.String {
		return ""
	}
	return editObject(given, func(member string, value gjson.Result) string {
		switch member {
		case "mimeType":
			return stringOnly(value)
		case "sizes":
			return editItems(value, stringOnly)
		case "theme":
			return keepIf(value.Str == "light" || value.Str == "dark", value)
		}
		return value.Raw
	})
}

// editObject edits the members of a value, which is dropped if it is no object.
func editObject(value gjson.Result, edit func(name string, value gjson.Result) string) string {
	if !value.IsObject() {
		return ""
	}
	return rawjson.Text(rawjson.ParseObject(rawjson.Bytes(value)).Edit(edit).Bytes())
}

// editItems is like editObject, for an array.
func editItems(value gjson.Result, edit func(item gjson.Result) string) string {
	if !value.IsArray() {
		return ""
	}
	var kept []string
	for _, item := range value.ForEach {
		if text := edit(item); text != "" {
			kept = append(kept, text)
		}
	}
	return "[" + strings.Join(kept, ",") + "]"
}

func stringOnly(value gjson.Result) string { return keepIf(value.Type == gjson.String, value) }

func keepIf(valid bool, value gjson.Result) string {
	if valid {
		return value.Raw
	}
	return ""
}
