package serve

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// privateScope keeps what one user's logins can see out of shared caches.
const privateScope = "private"

// A rawResult passes through go-sdk as the bytes that it holds.
type rawResult struct {
	mcp.ResultBase
	raw json.RawMessage
}

func (r *rawResult) MarshalJSON() ([]byte, error) { return r.raw, nil }

// result returns raw as it is, but with the resultType that a modern client
// needs and a legacy server does not send.
func (p peer) result(raw json.RawMessage) mcp.Result {
	if p.modern {
		raw = withDefault(raw, "resultType", `"complete"`)
	}
	return &rawResult{raw: raw}
}

// A listResult is one whole list, on one page.
type listResult struct {
	mcp.ResultBase
	ResultType string `json:"resultType,omitempty"`
	*mcp.Cacheable

	Tools     []json.RawMessage `json:"tools,omitzero"`
	Prompts   []json.RawMessage `json:"prompts,omitzero"`
	Resources []json.RawMessage `json:"resources,omitzero"`
	Templates []json.RawMessage `json:"resourceTemplates,omitzero"`
}

func (p peer) list(result listResult) mcp.Result {
	if p.modern {
		result.ResultType = "complete"
		result.Cacheable = &mcp.Cacheable{CacheScope: privateScope}
	}
	return &result
}

func textBlock(text string) json.RawMessage {
	return slices.Concat([]byte(`{"type":"text","text":`), plainjson.Quote(text), []byte(`}`))
}

func textResult(text string) json.RawMessage {
	return slices.Concat([]byte(`{"content":[`), textBlock(text), []byte(`]}`))
}

// editMembers rebuilds an object in its own order. edit returns the JSON text to
// keep for each member, or "" to drop the member.
func editMembers(object gjson.Result, edit func(name string, value gjson.Result) string) json.RawMessage {
	out := append(make([]byte, 0, len(object.Raw)+maxNameLength), '{')
	for name, value := range object.ForEach {
		text := edit(name.Str, value)
		if text == "" {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(out, name.Raw...)
		out = append(out, ':')
		out = append(out, text...)
	}
	return append(out, '}')
}

// withMember replaces the value of a member that object has.
func withMember(object json.RawMessage, member, text string) json.RawMessage {
	return editMembers(rawjson.View(object), func(name string, value gjson.Result) string {
		if name == member {
			return text
		}
		return value.Raw
	})
}

// withDefault adds a member at the end of object, unless it has one of that name.
func withDefault(object json.RawMessage, member, text string) json.RawMessage {
	open, isObject := bytes.CutSuffix(bytes.TrimSpace(object), []byte("}"))
	if !isObject || rawjson.View(object).Get(member).Exists() {
		return object
	}
	separator := ","
	if len(bytes.TrimSpace(open)) == len("{") {
		separator = ""
	}
	return slices.Concat(open, []byte(separator+`"`+member+`":`+text+"}"))
}

func quote(text string) string { return string(plainjson.Quote(text)) }
