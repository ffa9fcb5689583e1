package sdk

import (
	"context"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk/internal/mcpclient"
)

// A Transport reaches MCP servers in one way. The MCP client that speaks over
// it is supplied by this package.
type Transport interface {
	Plugin

	// Dial returns the way to the target. It is called again if the server
	// refuses one protocol revision and another is worth trying.
	//
	// Any mcp.Transport will do. These four of go-sdk's get more:
	//
	//   - IOTransport skips lines that are not JSON-RPC, and an oversized line
	//     fails only its own call.
	//   - CommandTransport does too, runs the command in its own process
	//     group that cannot outlive the host, and reports its stderr if it dies.
	//     A nil Env means the target's ChildEnv.
	//   - StreamableClientTransport and SSEClientTransport tell a request that
	//     was refused from one that may have run. A nil HTTPClient means the
	//     target's.
	Dial(ctx context.Context, target *Target) (mcp.Transport, error)
}

// A Target is the server that a [Transport] is asked to reach.
type Target struct {
	Options Options
	// Env holds the variables that the plugin's Info or its options name.
	Env map[string]string
	// ChildEnv is the environment for a server that runs as a child process:
	// the [Ambient] variables and those from the connection's auth plugin.
	ChildEnv []string
	// HTTPClient is [NewHTTPClient] with the connection's credentials. It sends
	// nothing beyond the origin of the "url" option, renews a credential once
	// when the server refuses it, and waits out a short 429.
	HTTPClient *http.Client
}

// newTransportServer puts the MCP client on top of a Transport.
func newTransportServer(transport Transport) *mcpclient.Server {
	return &mcpclient.Server{
		Client:     &mcp.Implementation{Name: "prime", Version: Version},
		HTTPClient: NewHTTPClient(nil),
		Ambient:    Ambient(os.Environ()),
		Dial: func(ctx context.Context, t mcpclient.Target) (mcp.Transport, error) {
			return transport.Dial(ctx, &Target{Options: t.Options, Env: t.Env, ChildEnv: t.ChildEnv, HTTPClient: t.HTTPClient})
		},
	}
}
