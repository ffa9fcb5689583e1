// Package sse is the older HTTP transport, of MCP revision 2024-11-05.
package sse

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk"
)

const schema = `{
  "type": "object",
  "required": ["url"],
  "additionalProperties": false,
  "properties": {"url": {"type": "string", "pattern": "^https?://", "description": "The event stream"}}
}`

// Plugin is the sse transport.
type Plugin struct{}

// Info implements [sdk.Plugin].
func (Plugin) Info() sdk.Info {
	return sdk.Info{Name: "sse", Version: sdk.Version, Description: "Reaches a server over the older HTTP+SSE", Options: []byte(schema)}
}

// Dial implements [sdk.Transport].
func (Plugin) Dial(_ context.Context, target *sdk.Target) (mcp.Transport, error) {
	var options struct{ URL string }
	if err := target.Options.Decode(&options); err != nil {
		return nil, err
	}
	return &mcp.SSEClientTransport{Endpoint: options.URL}, nil
}
