package sdk

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"

	"github.com/prime-mcp/prime/internal/contract/pb"
	"github.com/prime-mcp/prime/sdk/internal/httpclient"
)

const userAgent = "prime/" + Version

// TLS is a connection's tls settings. The zero value is none.
type TLS struct {
	// ClientCert, ClientKey and CA are the absolute paths of PEM files. With no
	// ClientKey, the certificate's file holds the key too.
	ClientCert, ClientKey, CA string
	// ServerName is the name to expect in the certificate of the connection's endpoint.
	ServerName string
}

// Config returns the configuration for a connection to the endpoint. It trusts
// the CAs that [NewHTTPClient] does, and t.CA besides. An error names the file
// at fault; return it as it is, and the user also gets a hint.
func (t TLS) Config() (*tls.Config, error) {
	config, err := httpclient.TLS(t).Config()
	return config, publicError(err)
}

// HTTPOptions adjusts [NewHTTPClient].
type HTTPOptions struct {
	// DialContext replaces the dialer. Behind a proxy, it dials the proxy.
	DialContext func(ctx context.Context, network, address string) (net.Conn, error)
	// TLS is the connection's tls settings. Its CA and client certificate serve
	// for every host, and its ServerName only for the host of Endpoint.
	TLS TLS
	// Endpoint is the URL of the connection's server.
	Endpoint string
}

// NewHTTPClient makes the client that all of a plugin's HTTP should use, so
// that it works wherever the rest of prime does. It honours the proxy
// variables, $ALL_PROXY included; trusts the system's CAs and those in
// $PRIME_MCP_CA_FILE, $NODE_EXTRA_CA_CERTS and $SSL_CERT_FILE; sends a
// User-Agent; and follows a redirect only if it keeps the origin and the
// method. It has no timeout of its own. opts may be nil.
func NewHTTPClient(opts *HTTPOptions) *http.Client {
	if opts == nil {
		opts = &HTTPOptions{}
	}
	transport := httpclient.NewTransport(httpclient.Options{Dial: opts.DialContext, TLS: httpclient.TLS(opts.TLS), Endpoint: opts.Endpoint})
	return httpclient.New(publicErrors{transport}, userAgent)
}

// publicErrors lets a plugin find an [*Error] in a failure that we have worded.
type publicErrors struct{ next http.RoundTripper }

func (t publicErrors) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	return resp, publicError(err)
}

func publicError(err error) error {
	wire, ok := errors.AsType[*pb.Error](err)
	if !ok {
		return err
	}
	public := &Error{Kind: ErrorKind(wire.Kind), Message: wire.Message, Hint: wire.Hint, MaybeExecuted: wire.MaybeExecuted}
	return httpclient.Reworded{Wording: public, Cause: err}
}

// SameOrigin reports whether two URLs share scheme, host and port, which is how
// far a credential may travel. A WebSocket URL has the origin of the HTTP
// request that opens it.
func SameOrigin(a, b *url.URL) bool { return httpclient.SameOrigin(a, b) }

// IsLoopback reports whether host, as [url.URL.Hostname] gives it, is this
// machine: a loopback address, localhost, or a name that ends in .localhost.
// [NewHTTPClient] reaches such a host with no proxy and no DNS server.
func IsLoopback(host string) bool { return httpclient.IsLoopback(host) }
