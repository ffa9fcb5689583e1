package oauth

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/sdk"
)

const (
	maxReplyBytes = 1 << 20
	maxRedirects  = 5
	eventStream   = "text/event-stream"

	// A refresh gets refreshPatience times the usual limit, up to longestRefresh.
	refreshPatience = 8
	longestRefresh  = 2 * time.Minute
)

// web carries a flow's requests. It reaches the server as calls do, and holds
// each request to the rules: HTTPS, no private address on a stranger's word, a
// deadline and a bounded reply.
type web struct {
	guard   guard
	timeout time.Duration
	// headers are the entry's own, for the endpoint's origin alone.
	headers map[string]string
	client  func() *http.Client
	base    http.RoundTripper
	// dial is (*net.Dialer).DialContext, but for tests.
	dial func(d *net.Dialer, ctx context.Context, network, address string) (net.Conn, error)
}

// A reply is a response, read and closed.
type reply struct {
	from   string // the URL that was asked, fit to show
	status int
	header http.Header
	doc    document
}

// guardedHost is the context key for the host whose addresses must be checked.
type guardedHost struct{}

func newWeb(req *sdk.AuthRequest, endpoint *url.URL, o *options) *web {
	w := &web{
		guard:   guard{endpoint, o.AllowPrivateNetwork},
		timeout: time.Duration(o.RequestTimeoutMs) * time.Millisecond,
		headers: req.Headers,
		dial:    (*net.Dialer).DialContext,
	}
	// Most flows only hand out a stored token, and need no client.
	w.client = sync.OnceValue(func() *http.Client {
		client := sdk.NewHTTPClient(&sdk.HTTPOptions{DialContext: w.dialContext, TLS: req.TLS, Endpoint: req.Endpoint})
		sameOrigin := client.CheckRedirect
		w.base, client.Transport = client.Transport, w
		client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
			// Metadata may have moved anywhere that the guard allows. Secrets stay put.
			anonymous := via[0].Method == http.MethodGet && via[0].Header.Get("Authorization") == ""
			if (anonymous && len(via) <= maxRedirects) || sameOrigin(req, via) == nil {
				return nil
			}
			return http.ErrUseLastResponse
		}
		return client
	})
	return w
}

// send makes one request. It fails only if there was no complete reply. header may be nil.
func (w *web) send(ctx context.Context, method, address string, header http.Header, body string) (*reply, error) {
	ctx, cancel := w.deadline(ctx)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return nil, notURL(address)
	}
	if header != nil {
		req.Header = header
	}
	req.Header.Set("Accept", cmp.Or(req.Header.Get("Accept"), "application/json"))
	resp, err := w.client().Do(req)
	if err != nil {
		return nil, w.unreachable(req, err)
	}
	defer resp.Body.Close()
	r := &reply{from: display(req.URL), status: resp.StatusCode, header: resp.Header}
	if strings.Contains(req.Header.Get("Accept"), eventStream) {
		return r, nil // A probe wants only the headers of what may never end.
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1))
	if err != nil {
		return nil, w.unreachable(req, err)
	}
	if len(data) > maxReplyBytes {
		return nil, sdk.Errorf(sdk.Unavailable, "the reply from %s is over the limit of 1 MiB", r.from)
	}
	r.doc = parseDocument(data)
	return r, nil
}

// irreplaceable is the context key that marks a request which spends a refresh token.
type irreplaceable struct{}

// lateness is the limit that a request ran into.
type lateness time.Duration

func (l lateness) Error() string { return "did not answer within " + time.Duration(l).String() }

// deadline bounds one request. The reply to a refresh may be the only copy of the
// next refresh token, so once that request has a connection it gets much longer.
func (w *web) deadline(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	after := func(limit time.Duration) *system.Timer {
		return system.AfterFunc(limit, func() { cancel(lateness(limit)) })
	}
	usual := after(w.timeout)
	if parent.Value(irreplaceable{}) == nil {
		return ctx, func() { usual.Stop(); cancel(nil) }
	}
	longer := after(min(refreshPatience*w.timeout, longestRefresh))
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { usual.Stop() }})
	return ctx, func() { usual.Stop(); longer.Stop(); cancel(nil) }
}

func (w *web) unreachable(req *http.Request, err error) error {
	if worded, ok := errors.AsType[*sdk.Error](err); ok {
		return worded
	}
	if late, ok := errors.AsType[lateness](context.Cause(req.Context())); ok {
		return sdk.Errorf(sdk.Unavailable, "%s %v", display(req.URL), late)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // The wrapper would print the URL's query.
	}
	return sdk.Errorf(sdk.Unavailable, "cannot reach %s: %v", display(req.URL), err)
}

// RoundTrip sees each hop of a redirect, so it is where the destination is judged.
func (w *web) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := w.guard.checkURL(req.URL); err != nil {
		return nil, err
	}
	ctx := req.Context()
	if !w.guard.exempt(req.URL) {
		ctx = context.WithValue(ctx, guardedHost{}, req.URL.Hostname())
	}
	req = req.Clone(ctx)
	if sdk.SameOrigin(req.URL, w.guard.endpoint) {
		for name, value := range w.headers {
			// On calls the token replaces Authorization, and here it would pass for the client's.
			if req.Header.Get(name) == "" && !strings.EqualFold(name, "Authorization") {
				req.Header.Set(name, value)
			}
		}
	}
	return w.base.RoundTrip(req)
}

// dialContext checks the address that a name resolved to at the moment of
// connecting, so that the name cannot change its meaning after a check. A
// proxy is the user's own choice, and is not checked.
func (w *web) dialContext(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := &net.Dialer{}
	host, _, _ := net.SplitHostPort(address)
	if ctx.Value(guardedHost{}) == host {
		system.CheckAddresses(dialer, func(resolved string) error { return w.guard.checkAddress(host, resolved) })
	}
	return w.dial(dialer, ctx, network, address)
}

func (r *reply) succeeded() bool {
	return r.status >= http.StatusOK && r.status < http.StatusMultipleChoices
}

// refuses reports whether the status is one of an OAuth error (RFC 6749, section 5.2).
func (r *reply) refuses() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusUnauthorized
}

// outage returns an error if the reply says to come back later, which is no verdict on a grant.
func (r *reply) outage() error {
	if r.status >= http.StatusInternalServerError || r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout {
		return sdk.Errorf(sdk.Unavailable, "%s is unavailable (HTTP %d)", r.from, r.status)
	}
	return nil
}

func notURL(address string) error {
	return sdk.Errorf(sdk.Invalid, "the provider names %q, which is not a URL", address)
}

// display writes a URL without the parts that may hold a secret.
func display(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Opaque: u.Opaque, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}
