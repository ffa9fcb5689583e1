package sdk

import (
	"context"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk/internal/httpclient"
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

// A Target is the server that a [Transport] is asked to reach.
type Target struct {
	Options Options
	// Env holds the variables that the plugin's Info or its options name.
	Env map[string]string
	// ChildEnv is the environment for a server that runs as a child process:
	// the [Ambient] variables and those from the connection's auth plugin.
	ChildEnv []string
	// TLS is the connection's tls settings, for a transport that makes its own connections.
	TLS TLS
	// HTTPClient is [NewHTTPClient] with the connection's tls settings and
	// credentials. It sends nothing beyond the origin of the "url" option, renews
	// a credential once when the server refuses it, and waits out a short 429.
	HTTPClient *http.Client

	authorize func(http.RoundTripper) *http.Client
}

// Authorize returns a client like t.HTTPClient that sends its requests through
// next. With it a transport can bring its own TLS or dialer, and keep the
// connection's credentials. It is up to next to honour t.TLS and the proxy variables.
//
// A Target that a test made by hand has no credentials to add.
func (t *Target) Authorize(next http.RoundTripper) *http.Client {
	if t.authorize == nil {
		return httpclient.New(next, userAgent)
	}
	return t.authorize(next)
}

// newTransportServer puts the MCP client on top of a Transport.
func newTransportServer(transport Transport) *mcpclient.Server {
	return &mcpclient.Server{
		Client:  &mcp.Implementation{Name: "prime", Version: Version},
		Ambient: Ambient(os.Environ()),
		Dial: func(ctx context.Context, t mcpclient.Target) (mcp.Transport, error) {
			dialed, err := transport.Dial(ctx, &Target{
				Options:    t.Options,
				Env:        t.Env,
				ChildEnv:   t.ChildEnv,
				TLS:        TLS(t.TLS),
				HTTPClient: t.HTTPClient,
				authorize:  t.Authorize,
			})
			if err != nil {
				return nil, err
			}
			return t.KeepCredentials(dialed)
		},
	}
}
