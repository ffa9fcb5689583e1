// Package httpclient is the one source of HTTP clients.
package httpclient

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"time"

	"github.com/prime-mcp/prime/internal/contract/fault"
	"github.com/prime-mcp/prime/internal/contract/handshake"
)

const maxRedirects = 5

// A DialFunc is the DialContext of a [net.Dialer].
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Options say how a transport reaches the network.
type Options struct {
	// DialContext replaces the dialer. Behind a proxy, it dials the proxy.
	DialContext DialFunc
	// TLS is the connection's tls settings. Its CA and client certificate serve
	// for every host, and its ServerName only for the host of Endpoint.
	TLS TLS
	// Endpoint is the URL of the connection's server.
	Endpoint string
}

// NewTransport makes a transport that honours the proxy variables and the tls settings.
func NewTransport(opts Options) http.RoundTripper {
	if opts.DialContext == nil {
		opts.DialContext = (&net.Dialer{}).DialContext
	}
	plain := &http.Transport{
		Proxy:               proxyFromEnvironment(),
		DialContext:         pinLocalhost(opts.DialContext),
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		// Under the five seconds after which Node and uvicorn drop an idle connection:
		// a call written to one just as it closes would have an unknown outcome.
		IdleConnTimeout: 4 * time.Second,
	}
	return &transport{plain: plain, secure: newSecureTransport(plain, opts.TLS, opts.Endpoint)}
}

// New makes a client that sends through next, with our User-Agent and our rule for redirects.
func New(next http.RoundTripper) *http.Client {
	return &http.Client{CheckRedirect: checkRedirect, Transport: &identified{next}}
}

// identified adds a User-Agent to a request that has none. It also sends a Host
// header from the settings, which net/http would ignore.
type identified struct{ next http.RoundTripper }

func (t *identified) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", cmp.Or(req.Header.Get("User-Agent"), "prime/"+handshake.Release))
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	return t.next.RoundTrip(req)
}

// transport keeps plain HTTP from paying for TLS: reading the system's CAs
// takes longer than a whole local call.
type transport struct{ plain, secure http.RoundTripper }

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme == "https" {
		return t.secure.RoundTrip(req)
	}
	return t.plain.RoundTrip(req)
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	var why string
	switch {
	case !SameOrigin(req.URL, via[0].URL):
		why = "which is another origin"
	case req.Method != via[0].Method:
		why = fmt.Sprintf("with HTTP %d, which would turn a %s into a %s", req.Response.StatusCode, via[0].Method, req.Method)
	case len(via) > maxRedirects:
		return fault.Errorf(fault.Unavailable, "the server redirects more than %d times", maxRedirects)
	default:
		return nil
	}
	if !couldBeEndpoint(req.URL, via[0].URL) {
		e := WebPageError(req.URL)
		e.Message, e.MaybeExecuted = e.Message+", "+why, req.Response.StatusCode == http.StatusSeeOther
		return e
	}
	suggested := *req.URL
	if via[0].URL.Scheme == "https" {
		// A server behind a TLS terminator does not know that it is on https.
		suggested.Scheme = "https"
	}
	return &fault.Error{
		Kind:          fault.Unavailable,
		Message:       fmt.Sprintf("the server redirects to %s, %s", Display(req.URL), why),
		Hint:          fmt.Sprintf("If you trust it, set the server's URL to %s.", Display(&suggested)),
		MaybeExecuted: req.Response.StatusCode == http.StatusSeeOther,
	}
}

// couldBeEndpoint tells a server that has moved from a page, by its path alone:
// another origin cannot be asked.
func couldBeEndpoint(to, from *url.URL) bool {
	last := path.Base(to.Path)
	return last == path.Base(from.Path) || slices.Contains([]string{"mcp", "sse"}, last)
}

// WebPageError describes a redirect to a page, whose address is no use as a server's.
func WebPageError(page *url.URL) *fault.Error {
	return &fault.Error{
		Kind:    fault.Unavailable,
		Message: "the URL redirects to what looks like a web page, " + Display(page),
		Hint:    "If that is a sign-in page, ask whoever runs the server for its MCP URL, or for a key to send as a header.",
	}
}
