package sdk

import (
	"context"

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
	//     A nil Env means the target's ChildEnv. A Path with no slash is looked up
	//     in the command's own PATH, then in the plugin's.
	//   - StreamableClientTransport and SSEClientTransport tell a request that
	//     was refused from one that may have run. A nil HTTPClient means the
	//     target's. Any other gets the connection's credentials, as if it came
	//     from [Target.Authorize].
	Dial(ctx context.Context, target *Target) (mcp.Transport, error)
}

// A Target is the server that a [Transport] is asked to reach: the plugin's Options
// and Env, the ChildEnv of a local server, and the TLS settings and authorized
// HTTPClient of a remote one. Its Authorize method makes another such client.
type Target = mcpclient.Target
