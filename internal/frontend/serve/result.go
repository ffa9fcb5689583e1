package serve

import (
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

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

// withDefault adds a member at the end of object, unless it has one of that name.
func withDefault(object json.RawMessage, member, text string) json.RawMessage {
	return rawjson.ParseObject(object).WithDefault(member, []byte(text)).Bytes()
}

func quote(text string) string { return string(plainjson.Quote(text)) }
