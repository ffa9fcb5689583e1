package httpclient

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/prime-mcp/prime/internal/contract/fault"
)

// secureTransport carries HTTPS with the tls settings, and says which setting would cure a failure.
type secureTransport struct {
	settings     TLS
	endpointHost string
	base         *http.Transport
	config       func() (*tls.Config, error)

	mu    sync.Mutex
	peers map[string]*peer // by host and port
}

// A peer is one HTTPS server.
type peer struct {
	transport *http.Transport
	// wantsCertificate is set once it has asked for a client certificate, and
	// answered once it has sent a response.
	wantsCertificate, answered atomic.Bool
}

func newSecureTransport(base *http.Transport, settings TLS, endpoint string) *secureTransport {
	t := &secureTransport{settings: settings, base: base, config: sync.OnceValues(settings.Config), peers: map[string]*peer{}}
	if u, err := url.Parse(endpoint); err == nil {
		t.endpointHost = u.Hostname()
	}
	return t
}

func (t *secureTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	p, err := t.peer(req.URL)
	if err != nil {
		return nil, err
	}
	resp, err := p.transport.RoundTrip(req)
	if err == nil && p.wantsCertificate.Load() && isCertificatePage(resp) {
		return nil, t.certificateRefused(req.URL, "HTTP "+resp.Status)
	}
	if err == nil {
		p.answered.Store(true)
		return resp, nil
	}
	if _, worded := errors.AsType[*fault.Error](err); worded || req.Context().Err() != nil {
		return nil, err
	}
	if e := t.explain(req.URL, p, err); e != nil {
		return nil, reworded{e, err}
	}
	return nil, err
}

func (t *secureTransport) isEndpoint(u *url.URL) bool {
	return strings.EqualFold(u.Hostname(), t.endpointHost)
}

func (t *secureTransport) peer(u *url.URL) (*peer, error) {
	shared, err := t.config()
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.peers[u.Host]; p != nil {
		return p, nil
	}
	p := &peer{transport: t.base.Clone()}
	config := shared.Clone()
	if !t.isEndpoint(u) {
		config.ServerName = ""
	}
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		p.wantsCertificate.Store(true)
		if shared.GetClientCertificate == nil {
			return &tls.Certificate{}, nil
		}
		return shared.GetClientCertificate(request)
	}
	p.transport.TLSClientConfig = config
	proxy, _ := t.base.Proxy(&http.Request{URL: u}) // The request reports any error.
	if proxy != nil && proxy.Scheme == "https" {
		p.transport.DialTLSContext = t.dialProxy(shared, proxy.Hostname())
	}
	t.peers[u.Host] = p
	return p, nil
}

// dialProxy reaches an HTTPS proxy, which net/http would hold to the server's name and protocols.
func (t *secureTransport) dialProxy(shared *tls.Config, host string) DialFunc {
	config := shared.Clone()
	config.ServerName = host
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := t.base.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return tls.Client(conn, config), nil
	}
}

// isCertificatePage reports whether resp is how nginx refuses a client's
// certificate: it finishes the handshake, and answers 400. If so, resp is closed.
func isCertificatePage(resp *http.Response) bool {
	const longestPage = 1 << 10
	if resp.StatusCode != http.StatusBadRequest || resp.ContentLength <= 0 || resp.ContentLength > longestPage {
		return false
	}
	page, _ := io.ReadAll(resp.Body) // What was read will do.
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(page))
	return bytes.Contains(page, []byte("<title>400 No required SSL certificate")) || bytes.Contains(page, []byte("<title>400 The SSL certificate error"))
}

// explain words a failure of TLS. It returns nil for any other.
func (t *secureTransport) explain(u *url.URL, p *peer, err error) *fault.Error {
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		e := fault.Errorf(fault.Unavailable, "cannot reach %s: %v", Display(u), err)
		e.Hint = t.verificationHint(u, unverified.Err)
		return e
	}
	// In TLS 1.3 a server judges our certificate after our side of the handshake
	// is over, so its refusal may look like any broken connection.
	if !p.wantsCertificate.Load() || p.answered.Load() {
		return nil
	}
	e := t.certificateRefused(u, err.Error())
	alert, ok := errors.AsType[*net.OpError](err)
	e.MaybeExecuted = !ok || alert.Op != "remote error"
	return e
}

func (t *secureTransport) certificateRefused(u *url.URL, how string) *fault.Error {
	if t.settings.ClientCert == "" {
		return &fault.Error{
			Kind:    fault.Unavailable,
			Message: fmt.Sprintf("%s asked for a client certificate, and none is set (%s)", Display(u), how),
			Hint:    "To send one, " + setWith("--client-cert FILE --client-key FILE") + ".",
		}
	}
	return &fault.Error{
		Kind:    fault.Unavailable,
		Message: fmt.Sprintf("%s did not accept the client certificate %s (%s)", Display(u), t.settings.ClientCert, how),
		Hint:    "Check that the certificate has not expired, and that the server trusts its CA.",
	}
}

func (t *secureTransport) verificationHint(u *url.URL, err error) string {
	if _, wrongName := errors.AsType[x509.HostnameError](err); wrongName {
		if !t.isEndpoint(u) {
			return "The certificate names another host. Only whoever runs " + u.Hostname() + " can correct that."
		}
		return "The certificate names another host. If that host is the server you mean, " + setWith("--tls-server-name HOST") + "."
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "Check this machine's clock. If it is right, the server needs a new certificate."
	}
	if t.settings.CA != "" {
		return "Neither the system's CAs nor " + t.settings.CA + " signed the certificate. To trust another CA, " + setWith("--ca-file FILE") + "."
	}
	return "If the server uses a private CA, " + setWith("--ca-file FILE") + ", or set " + caFileVariable + " for every server."
}

// reworded is a failure in our words. errors.As still finds its cause.
type reworded struct{ Wording, Cause error }

func (e reworded) Error() string   { return e.Wording.Error() }
func (e reworded) Unwrap() []error { return []error{e.Wording, e.Cause} }
