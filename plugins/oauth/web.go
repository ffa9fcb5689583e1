package oauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/prime-mcp/prime/sdk"
)

const (
	maxReplyBytes = 1 << 20
	maxRedirects  = 5
	eventStream   = "text/event-stream"
)

// web carries a flow's requests, one at a time, and holds each to the rules:
// HTTPS, no private address on a stranger's word, a deadline, a bounded reply.
type web struct {
	guard  guard
	client func() *http.Client
	base   http.RoundTripper
	// dial is (*net.Dialer).DialContext, but for tests.
	dial func(d *net.Dialer, ctx context.Context, network, address string) (net.Conn, error)

	// The latest reply. The libraries report it only as prose, which may hold
	// secrets. status is 0 if there was no complete reply.
	status int
	body   []byte
}

// guardedHost is the context key for the host whose addresses must be checked.
type guardedHost struct{}

func newWeb(endpoint *url.URL, o *options) *web {
	w := &web{guard: guard{endpoint, o.AllowPrivateNetwork}, dial: (*net.Dialer).DialContext}
	w.client = sync.OnceValue(func() *http.Client {
		client := sdk.NewHTTPClient(&sdk.HTTPOptions{DialContext: w.dialContext})
		sameOrigin := client.CheckRedirect
		w.base, client.Transport = client.Transport, w
		client.Timeout = time.Duration(o.RequestTimeoutMs) * time.Millisecond
		client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
			// Metadata may have moved anywhere that the guard allows. Secrets stay put.
			anonymous := via[0].Method == http.MethodGet && via[0].Header.Get("Authorization") == ""
			if anonymous && len(via) <= maxRedirects || sameOrigin(req, via) == nil {
				return nil
			}
			return http.ErrUseLastResponse
		}
		return client
	})
	return w
}

// dialContext checks the address that a name resolved to at the moment of
// connecting, so that the name cannot change its meaning after a check. A
// proxy is the user's own choice, and is not checked.
func (w *web) dialContext(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := &net.Dialer{}
	if host, _, _ := net.SplitHostPort(address); ctx.Value(guardedHost{}) == host {
		dialer.Control = w.guard.control(host)
	}
	return w.dial(dialer, ctx, network, address)
}

func (w *web) RoundTrip(req *http.Request) (*http.Response, error) {
	w.status, w.body = 0, nil
	if err := w.guard.checkURL(req.URL); err != nil {
		return nil, err
	}
	ctx := req.Context()
	if !w.guard.exempt(req.URL) {
		ctx = context.WithValue(ctx, guardedHost{}, req.URL.Hostname())
	}
	req = req.Clone(ctx)
	req.Header.Set("Accept", cmp.Or(req.Header.Get("Accept"), "application/json"))
	resp, err := w.base.RoundTrip(req)
	if err != nil || strings.Contains(req.Header.Get("Accept"), eventStream) {
		return resp, err // A probe wants only the headers of what may never end.
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1))
	resp.Body.Close()
	if err != nil {
		return nil, err
	}
	if len(body) > maxReplyBytes {
		return nil, sdk.Errorf(sdk.Unavailable, "the reply from %s is over the limit of 1 MiB", display(req.URL))
	}
	w.status, w.body = resp.StatusCode, body
	if w.repliedJSON() {
		resp.Header.Set("Content-Type", "application/json") // x/oauth2 reads text/plain as a form.
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

func (w *web) repliedJSON() bool { return bytes.HasPrefix(bytes.TrimSpace(w.body), []byte("{")) }

// outage returns an error if the latest request, which ended with err, got no
// reply or one that says to come back later. Neither is a verdict on a grant.
func (w *web) outage(address string, err error) error {
	var ours *sdk.Error
	var failed *url.Error
	var timeout net.Error
	switch {
	case w.status >= 500, w.status == http.StatusTooManyRequests, w.status == http.StatusRequestTimeout:
		return sdk.Errorf(sdk.Unavailable, "%s is unavailable (HTTP %d)", address, w.status)
	case w.status != 0 || err == nil:
		return nil
	case errors.As(err, &ours):
		return ours
	case errors.As(err, &timeout) && timeout.Timeout():
		return sdk.Errorf(sdk.Unavailable, "%s did not answer within %v", address, w.client().Timeout)
	case errors.As(err, &failed):
		err = failed.Err
	}
	return sdk.Errorf(sdk.Unavailable, "cannot reach %s: %v", address, err)
}

// display writes a URL without the parts that may hold a secret.
func display(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Opaque: u.Opaque, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}
