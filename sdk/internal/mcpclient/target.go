package mcpclient

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/pb"
	"github.com/prime-mcp/prime/sdk/internal/httpclient"
)

// Target mirrors sdk.Target, which this package cannot import.
type Target struct {
	Options    []byte
	Env        map[string]string
	ChildEnv   []string
	TLS        httpclient.TLS
	HTTPClient *http.Client

	session *session
	// endpoint is the "url" option. It is empty if there is none.
	endpoint *url.URL
}

func (s *session) newTarget() Target {
	address := rawjson.View(s.config.OptionsJson).Get("url").Str
	endpoint, err := url.Parse(address)
	if err != nil {
		endpoint = &url.URL{}
	}
	tls := s.config.Tls
	t := Target{
		Options:  s.config.OptionsJson,
		Env:      s.config.Env,
		ChildEnv: slices.Clone(s.server.Ambient),
		TLS:      httpclient.TLS{ClientCert: tls.GetClientCert(), ClientKey: tls.GetClientKey(), CA: tls.GetCa(), ServerName: tls.GetServerName()},
		session:  s,
		endpoint: endpoint,
	}
	for name, value := range s.config.ChildEnv {
		t.ChildEnv = append(t.ChildEnv, name+"="+value)
	}
	t.HTTPClient = t.Authorize(httpclient.NewTransport(httpclient.Options{TLS: t.TLS, Endpoint: address}))
	return t
}

// Authorize returns a client that sends through next with the connection's
// credentials. They are added below redirects, so that each hop is checked and signed.
func (t Target) Authorize(next http.RoundTripper) *http.Client {
	prime := t.session.server.Client
	client := httpclient.New(withCookies(next), prime.Name+"/"+prime.Version)
	client.Transport = &authorizer{session: t.session, endpoint: t.endpoint, next: client.Transport}
	return client
}

// KeepCredentials returns transport, with the connection's credentials added to
// any HTTP client that the plugin made without them.
func (t Target) KeepCredentials(transport mcp.Transport) (mcp.Transport, error) {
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

func (t Target) withCredentials(client *http.Client, address string) (*http.Client, error) {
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
