package sdk

import (
	"context"
	"net"
	"net/http"
	"net/url"

	"github.com/prime-mcp/prime/sdk/internal/httpclient"
)

// TLS is a connection's tls settings. The zero value is none.
type TLS struct {
	// ClientCert, ClientKey and CA are the absolute paths of PEM files.
	ClientCert, ClientKey, CA string
	// ServerName is the name to expect in the certificate of the connection's endpoint.
	ServerName string
}

// HTTPOptions adjusts [NewHTTPClient].
type HTTPOptions struct {
	// DialContext replaces the dialer. Behind a proxy, it dials the proxy.
	DialContext func(ctx context.Context, network, address string) (net.Conn, error)
}

// NewHTTPClient makes the client that all of a plugin's HTTP should use, so
// that it works wherever the rest of prime does. It honours the proxy
// variables; trusts the system's CAs and those in $PRIME_MCP_CA_FILE,
// $NODE_EXTRA_CA_CERTS and $SSL_CERT_FILE; sends a User-Agent; and follows a
// redirect only if it keeps the origin and the method. It has no timeout of
// its own. opts may be nil.
func NewHTTPClient(opts *HTTPOptions) *http.Client {
	if opts == nil {
		opts = &HTTPOptions{}
	}
	return httpclient.New("prime/"+Version, opts.DialContext)
}

// SameOrigin reports whether two URLs share scheme, host and port, which is how
// far a credential may travel. A WebSocket URL has the origin of the HTTP
// request that opens it.
func SameOrigin(a, b *url.URL) bool { return httpclient.SameOrigin(a, b) }
