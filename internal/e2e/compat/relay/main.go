// Command relay is a transport plugin that uses only what release 0.1.0 offered,
// so that the tests can build it against that release and against today's sdk.
package main

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk"
)

type relay struct{}

func (relay) Info() sdk.Info {
	const options = `{"type": "object", "required": ["url"], "properties": {"url": {"type": "string"}}}`
	return sdk.Info{Name: "relay", Version: "1.0.0", Description: "Speaks streamable HTTP", Options: []byte(options)}
}

func (relay) Dial(_ context.Context, target *sdk.Target) (mcp.Transport, error) {
	var options struct{ URL string }
	if err := target.Options.Decode(&options); err != nil {
		return nil, err
	}
	if options.URL == "" {
		return nil, sdk.Errorf(sdk.Invalid, "the option url is required")
	}
	return &mcp.StreamableClientTransport{Endpoint: options.URL}, nil
}

func main() { sdk.Serve(relay{}) }
