// Package streamablehttp is the transport for a server at a URL.
package streamablehttp

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk"
)

const schema = `{
  "type": "object",
  "required": ["url"],
  "additionalProperties": false,
  "properties": {"url": {"type": "string", "pattern": "^https?://", "description": "The MCP endpoint"}}
}`

// Plugin is the streamable-http transport.
type Plugin struct{}

// Info implements [sdk.Plugin].
func (Plugin) Info() sdk.Info {
	return sdk.Info{Name: "streamable-http", Version: sdk.Version, Description: "Reaches a server over streamable HTTP", Options: []byte(schema)}
}

// Dial implements [sdk.Transport].
func (Plugin) Dial(_ context.Context, target *sdk.Target) (mcp.Transport, error) {
	var options struct{ URL string }
	if err := target.Options.Decode(&options); err != nil {
		return nil, err
	}
	return &mcp.StreamableClientTransport{Endpoint: options.URL}, nil
}
