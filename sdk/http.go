package sdk

import (
	"net/http"
	"net/url"

	"github.com/prime-mcp/prime/sdk/internal/httpclient"
)

// TLS is a connection's tls settings: the PEM files ClientCert, ClientKey and CA,
// and the ServerName to expect. Its Config method makes a tls.Config of them.
type TLS = httpclient.TLS

// HTTPOptions adjusts [NewHTTPClient], with a DialContext of the plugin's own, or
// the connection's TLS and Endpoint.
type HTTPOptions = httpclient.Options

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
	return httpclient.New(httpclient.NewTransport(*opts))
}

// SameOrigin reports whether two URLs share scheme, host and port, which is how
// far a credential may travel. A WebSocket URL has the origin of the HTTP
// request that opens it.
func SameOrigin(a, b *url.URL) bool { return httpclient.SameOrigin(a, b) }

// IsLoopback reports whether host, as [url.URL.Hostname] gives it, is this
// machine: a loopback address, localhost, or a name that ends in .localhost.
// [NewHTTPClient] reaches such a host with no proxy and no DNS server.
func IsLoopback(host string) bool { return httpclient.IsLoopback(host) }
