// Command ownclient is a transport plugin, for tests, that makes its own HTTP client.
package main

import (
	"cmp"
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk"
)

const schema = `{
  "type": "object",
  "properties": {"url": {"type": "string"}, "connectTo": {"type": "string"}, "authorize": {"type": "boolean"}}
}`

type plugin struct{}

func main() { sdk.Serve(plugin{}) }

func (plugin) Info() sdk.Info {
	return sdk.Info{Name: "ownclient", Version: "1.0.0", Options: []byte(schema)}
}

func (plugin) Dial(_ context.Context, target *sdk.Target) (mcp.Transport, error) {
	var options struct {
		URL, ConnectTo string
		Authorize      bool
	}
	if err := target.Options.Decode(&options); err != nil {
		return nil, err
	}
	config, err := target.TLS.Config()
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: config}}
	if options.Authorize {
		client = target.Authorize(client.Transport)
	}
	return &mcp.StreamableClientTransport{Endpoint: cmp.Or(options.ConnectTo, options.URL), HTTPClient: client}, nil
}
