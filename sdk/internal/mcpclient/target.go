package mcpclient

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/fault"
	"github.com/prime-mcp/prime/internal/contract/pb"
	"github.com/prime-mcp/prime/sdk/internal/httpclient"
)

// A Target is the server that a transport is asked to reach.
type Target struct {
	Options Options
	// Env holds the variables that the plugin's Info or its options name.
	Env map[string]string
	// ChildEnv is the environment for a server that runs as a child process:
	// the ambient variables and those from the connection's auth plugin.
	ChildEnv []string
	// TLS is the connection's tls settings, for a transport that makes its own connections.
	TLS httpclient.TLS
	// HTTPClient is sdk.NewHTTPClient with the connection's tls settings and
	// credentials. It sends nothing beyond the origin of the "url" option, renews
	// a credential once when the server refuses it, and waits out a short 429.
	HTTPClient *http.Client

	session *session
	// endpoint is the "url" option. It is empty if there is none.
	endpoint *url.URL
}

// Options are a plugin's options, a JSON object.
type Options json.RawMessage

// Decode stores the options in the struct that v points to.
func (o Options) Decode(v any) error {
	if len(o) == 0 {
		return nil
	}
	if err := json.Unmarshal(o, v); err != nil {
		return fault.Errorf(fault.Invalid, "bad options: %v", err)
	}
	return nil
}

func (s *session) newTarget() Target {
	address := rawjson.View(s.config.OptionsJson).Get("url").Str
	endpoint, err := url.Parse(address)
	if err != nil {
		endpoint = &url.URL{}
	}
	t := Target{
		Options:  s.config.OptionsJson,
		Env:      s.config.Env,
		ChildEnv: slices.Clone(s.server.Ambient),
		TLS:      httpclient.TLSFromWire(s.config.Tls),
		session:  s,
		endpoint: endpoint,
	}
	for name, value := range s.config.ChildEnv {
		t.ChildEnv = append(t.ChildEnv, name+"="+value)
	}
	t.HTTPClient = t.Authorize(httpclient.NewTransport(httpclient.Options{TLS: t.TLS, Endpoint: address}))
	return t
}

// Authorize returns a client like t.HTTPClient that sends its requests through
// next. With it a transport can bring its own TLS or dialer, and keep the
// connection's credentials. It is up to next to honour t.TLS and the proxy variables.
//
// A Target that a test made by hand has no credentials to add.
func (t *Target) Authorize(next http.RoundTripper) *http.Client {
	if t.session == nil {
		return httpclient.New(next)
	}
	// Credentials are added below redirects, so that each hop is checked and signed.
	client := httpclient.New(withCookies(next))
	client.Transport = &authorizer{session: t.session, endpoint: t.endpoint, next: client.Transport}
	return client
}

// keepCredentials returns transport, with the connection's credentials added to
// any HTTP client that the plugin made without them.
func (t *Target) keepCredentials(transport mcp.Transport) (mcp.Transport, error) {
	var err error
	switch own := transport.(type) {
	case *mcp.StreamableClientTransport:
		kept := *own
		kept.HTTPClient, err = t.withCredentials(own.HTTPClient, own.Endpoint)
		return &kept, err
	case *mcp.SSEClientTransport:
		kept := *own
		kept.HTTPClient, err = t.withCredentials(own.HTTPClient, own.Endpoint)
		return &kept, err
	}
	return transport, nil
}

func (t *Target) withCredentials(client *http.Client, address string) (*http.Client, error) {
	if client == nil || t.session.config.Anonymous {
		return client, nil
	}
	if _, authorized := client.Transport.(*authorizer); authorized {
		return client, nil
	}
	if u, err := url.Parse(address); err != nil || !httpclient.SameOrigin(u, t.endpoint) {
		return nil, &pb.Error{
			Kind:    pb.Error_INVALID,
			Message: `the transport cannot send the connection's credentials: it connects to another origin than that of its "url" option`,
			Hint:    "Remove the connection's headers and auth, or ask the plugin's author to use Target.Authorize.",
		}
	}
	next := client.Transport
	if next == nil {
		next = http.DefaultTransport
	}
	kept, authorized := *client, t.Authorize(next)
	kept.Transport, kept.CheckRedirect = authorized.Transport, authorized.CheckRedirect
	return &kept, nil
}
