package conn

import "encoding/json"

// A Relay makes a request that of an MCP client behind the caller.
type Relay struct {
	// Params are the params of a tool call besides its name and arguments, such as _meta.
	Params json.RawMessage `json:"params,omitempty"`
	// Verbatim leaves the server's questions as they are: see [Elicitation.Method].
	// A client of the server's own era also gets its input_required results and tasks.
	Verbatim bool `json:"verbatim,omitempty"`
	// Hear receives the request's notifications, with known secrets redacted. It must not block.
	Hear func(method string, params json.RawMessage) `json:"-"`
}
