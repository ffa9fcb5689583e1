// Command websocket is a transport plugin that speaks MCP over a WebSocket: one
// JSON-RPC message a frame, with the subprotocol "mcp". It shows how a transport
// brings its own dialer and TLS, and keeps the connection's credentials.
package main

import (
	"context"
	"io"
	"net"
	"net/http"

	"github.com/coder/websocket"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk"
)

const schema = `{
  "type": "object",
  "required": ["url"],
  "additionalProperties": false,
  "properties": {
    "url": {"type": "string", "pattern": "^wss?://", "description": "The WebSocket endpoint"},
    "via": {"type": "string", "description": "A host:port to dial in place of the URL's, such as the near end of a tunnel"}
  }
}`

type plugin struct{}

func main() { sdk.Serve(plugin{}) }

func (plugin) Info() sdk.Info {
	return sdk.Info{Name: "websocket", Version: "1.0.0", Description: "Reaches a server over a WebSocket", Options: []byte(schema)}
}

func (plugin) Dial(_ context.Context, target *sdk.Target) (mcp.Transport, error) {
	var options struct{ URL, Via string }
	if err := target.Options.Decode(&options); err != nil {
		return nil, err
	}
	if options.Via == "" {
		// The target's client adds the credentials, so any auth plugin works with this one.
		return transport{options.URL, target.HTTPClient}, nil
	}
	config, err := target.TLS.Config()
	if err != nil {
		return nil, err
	}
	tunnel := &http.Transport{
		TLSClientConfig: config,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, options.Via)
		},
	}
	// Authorize puts the same credentials on a connection of our own making.
	return transport{options.URL, target.Authorize(tunnel)}, nil
}

type transport struct {
	url    string
	client *http.Client
}

func (t transport) Connect(ctx context.Context) (mcp.Connection, error) {
	//nolint:bodyclose // The socket owns the response's body.
	socket, _, err := websocket.Dial(ctx, t.url, &websocket.DialOptions{HTTPClient: t.client, Subprotocols: []string{"mcp"}})
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(sdk.MaxMessageBytes)
	return connection{socket}, nil
}

type connection struct{ socket *websocket.Conn }

func (c connection) Read(ctx context.Context) (jsonrpc.Message, error) {
	_, data, err := c.socket.Read(ctx)
	if websocket.CloseStatus(err) == websocket.StatusNormalClosure {
		return nil, io.EOF
	} else if err != nil {
		return nil, err
	}
	return jsonrpc.DecodeMessage(data)
}

func (c connection) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	// Cancelling a write would close the socket, which other calls share.
	return c.socket.Write(context.WithoutCancel(ctx), websocket.MessageText, data)
}

// Close skips the closing handshake, for which a stuck server would keep us waiting.
func (c connection) Close() error { return c.socket.CloseNow() }

func (connection) SessionID() string { return "" }
