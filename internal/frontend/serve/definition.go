package serve

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const anyObject = `{"type":"object"}`

// The official clients refuse a whole list if one entry breaks the specification,
// so one untidy server would hide all the others. The functions here mend what
// those clients check. A valid entry changes in its name alone.

func toolDefinition(tool []byte, name string, modern bool) json.RawMessage {
	hasSchema := false
	definition := editMembers(rawjson.View(tool), func(member string, value gjson.Result) string {
		switch member {
		case "name":
			return quote(name)
		case "inputSchema":
			hasSchema = true
			return objectSchema(value)
		case "outputSchema":
			// Only the modern era lets structured content be other than an object.
			if value.Get("type").Str == "object" {
				return objectSchema(value)
			}
			return keepIf(modern && value.IsObject(), value)
		case "annotations", "execution":
			return withoutNulls(value)
		}
		return commonMember(member, value)
	})
	if !hasSchema {
		definition = withDefault(definition, "inputSchema", anyObject)
	}
	return withoutRequiredTask(definition)
}

// withoutRequiredTask lets clients call a tool that runs only as a task. The host
// waits for the task, and a client that read "required" would refuse the call.
func withoutRequiredTask(definition json.RawMessage) json.RawMessage {
	execution := rawjson.View(definition).Get("execution")
	if execution.Get("taskSupport").Str != "required" {
		return definition
	}
	return withMember(definition, "execution", string(withMember(rawjson.Bytes(execution), "taskSupport", `"forbidden"`)))
}

// offerDefinition returns a prompt, resource or template with a new value for its key.
func offerDefinition(item []byte, key, served string) json.RawMessage {
	definition := editMembers(rawjson.View(item), func(member string, value gjson.Result) string {
		switch member {
		case key:
			return quote(served)
		case "annotations":
			return withoutNulls(value)
		case "arguments":
			return argumentsWithoutNulls(value)
		}
		return commonMember(member, value)
	})
	return withDefault(definition, "name", quote(served))
}

// commonMember drops a member that the specification knows if it has the wrong
// type. That is mostly null, for "not given".
func commonMember(member string, value gjson.Result) string {
	switch member {
	case "name", "title", "description", "mimeType":
		return keepIf(value.Type == gjson.String, value)
	case "size":
		return keepIf(value.Type == gjson.Number, value)
	case "icons":
		return keepIf(value.IsArray(), value)
	case "_meta":
		return keepIf(value.IsObject(), value)
	}
	return value.Raw
}

func objectSchema(schema gjson.Result) string {
	if !schema.IsObject() {
		return anyObject
	}
	hasType := false
	mended := editMembers(schema, func(keyword string, value gjson.Result) string {
		switch keyword {
		case "type":
			hasType = true
			return `"object"`
		case "properties":
			return keepIf(value.IsObject(), value)
		case "required":
			return keepIf(value.IsArray(), value)
		}
		return value.Raw
	})
	if !hasType {
		mended = withDefault(mended, "type", `"object"`)
	}
	return rawjson.Text(mended)
}

func withoutNulls(object gjson.Result) string {
	if !object.IsObject() {
		return ""
	}
	return rawjson.Text(editMembers(object, func(_ string, value gjson.Result) string {
		return keepIf(value.Type != gjson.Null, value)
	}))
}

func argumentsWithoutNulls(arguments gjson.Result) string {
	if !arguments.IsArray() {
		return ""
	}
	var mended []string
	for _, argument := range arguments.ForEach {
		if argument.IsObject() {
			mended = append(mended, withoutNulls(argument))
		}
	}
	return "[" + strings.Join(mended, ",") + "]"
}

func keepIf(valid bool, value gjson.Result) string {
	if valid {
		return value.Raw
	}
	return ""
}
