// Package httpclient is the one source of HTTP clients.
package httpclient

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/prime-mcp/prime/sdk/internal/pb"
)

const (
	maxRedirects   = 5
	caFileVariable = "PRIME_MCP_CA_FILE"
)

// New makes a client. dial may be nil.
func New(userAgent string, dial func(context.Context, string, string) (net.Conn, error)) *http.Client {
	if dial == nil {
		dial = (&net.Dialer{}).DialContext
	}
	plain := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dial,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		// Under the five seconds after which many servers drop an idle connection:
		// a call written to one just as it closes would have an unknown outcome.
		IdleConnTimeout: 4 * time.Second,
	}
	return &http.Client{
		CheckRedirect: checkRedirect,
		Transport: &transport{
			userAgent: userAgent,
			plain:     plain,
			// Reading the system's CAs takes longer than a whole local call.
			secure: sync.OnceValues(func() (*http.Transport, error) {
				roots, err := trustedRoots()
				secure := plain.Clone()
				secure.TLSClientConfig = &tls.Config{RootCAs: roots}
				return secure, err
			}),
		},
	}
}

type transport struct {
	userAgent string
	plain     *http.Transport
	secure    func() (*http.Transport, error)
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Header.Get("User-Agent") == "" {
		req = req.Clone(req.Context())
		req.Header.Set("User-Agent", t.userAgent)
	}
	if req.URL.Scheme != "https" {
		return t.plain.RoundTrip(req)
	}
	secure, err := t.secure()
	if err != nil {
		return nil, err
	}
	return secure.RoundTrip(req)
}

func trustedRoots() (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	// The first two are meant for other programs too, and may well be stale.
	for _, variable := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", caFileVariable} {
		path := os.Getenv(variable)
		if path == "" {
			continue
		}
		pem, _ := os.ReadFile(path)
		if !roots.AppendCertsFromPEM(pem) && variable == caFileVariable {
			return nil, pb.Errorf(pb.Error_INVALID, "$%s: cannot read a PEM certificate from %s", variable, path)
		}
	}
	return roots, nil
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	var why string
	switch {
	case !SameOrigin(req.URL, via[0].URL):
		why = "which is another origin"
	case req.Method != via[0].Method:
		why = fmt.Sprintf("with HTTP %d, which would turn a %s into a %s", req.Response.StatusCode, via[0].Method, req.Method)
	case len(via) > maxRedirects:
		return pb.Errorf(pb.Error_UNAVAILABLE, "the server redirects more than %d times", maxRedirects)
	default:
		return nil
	}
	suggested := *req.URL
	if via[0].URL.Scheme == "https" {
		// A server behind a TLS terminator does not know that it is on https.
		suggested.Scheme = "https"
	}
	return &pb.Error{
		Kind:          pb.Error_UNAVAILABLE,
		Message:       fmt.Sprintf("the server redirects to %s, %s", Display(req.URL), why),
		Hint:          fmt.Sprintf("If you trust it, set the server's URL to %s.", Display(&suggested)),
		MaybeExecuted: req.Response.StatusCode == http.StatusSeeOther,
	}
}

// SameOrigin is documented at sdk.SameOrigin.
func SameOrigin(a, b *url.URL) bool { return a.Host != "" && origin(a) == origin(b) }

func origin(u *url.URL) [3]string {
	scheme, port := strings.Replace(u.Scheme, "ws", "http", 1), u.Port()
	if port == "" {
		port = "80"
		if scheme == "https" {
			port = "443"
		}
	}
	return [3]string{scheme, strings.ToLower(u.Hostname()), port}
}

// Display writes a URL without the parts that may hold a secret.
func Display(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}
