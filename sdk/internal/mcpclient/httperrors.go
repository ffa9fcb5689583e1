package mcpclient

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/sdk/internal/httpclient"
	"github.com/prime-mcp/prime/sdk/internal/pb"
)

const (
	sessionHeader  = "Mcp-Session-Id"
	versionHeader  = "Mcp-Protocol-Version"
	errorBodyBytes = 64 << 10
)

// httpError is a response with a status other than success.
type httpError struct {
	wire *pb.Error
	// rpc is the JSON-RPC error in its body, if there was one.
	rpc *jsonrpc.Response
}

func (e *httpError) Error() string { return e.wire.Message }
func (e *httpError) Unwrap() error { return e.wire }

func httpStatus(err error) int {
	e, _ := errors.AsType[*pb.Error](err)
	return int(e.GetHttpStatus())
}

// Servers that answer 400 where the spec says 404 give themselves away in words.
var unknownSession = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(invalid|unknown|expired|no valid|missing|no such)[\w -]{0,12}session|session([ _-]?id)?( is| has| was)? (not found|expired|invalid|unknown|terminated)|server not initialized`)
})

// statusError consumes resp and says what its status means for the request.
func statusError(resp *http.Response) *httpError {
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, errorBodyBytes))
	status := resp.StatusCode
	e := &httpError{wire: &pb.Error{
		HttpStatus: int32(status),
		Kind:       pb.Error_UNAVAILABLE,
		Message:    fmt.Sprintf("%s answered HTTP %d %s", httpclient.Display(resp.Request.URL), status, http.StatusText(status)),
		// The host shortens this after redacting, so that no secret is cut in half.
		Detail:    string(bytes.TrimSpace(body)),
		Challenge: challengeIn(resp),
		// A gateway can fail, or give up waiting, after the server has acted.
		MaybeExecuted: status >= http.StatusInternalServerError || status == http.StatusRequestTimeout,
	}}

	inSession := resp.Request.Header.Get(sessionHeader) != ""
	reply, _ := decode(body).(*jsonrpc.Response)
	switch {
	case e.wire.Challenge != nil, status == http.StatusForbidden && mediaType(resp) != "text/html":
		e.wire.Kind = pb.Error_AUTH_REQUIRED
		e.wire.Challenge = &pb.Challenge{Status: int32(status), WwwAuthenticate: e.wire.Challenge.GetWwwAuthenticate()}
	case status == http.StatusForbidden:
		e.wire.Hint = "The answer is a web page, so a firewall or a proxy may be in the way."
	case inSession && status == http.StatusNotFound:
		e.wire.Kind = pb.Error_SESSION_LOST
	case inSession && status == http.StatusBadRequest && unknownSession().Match(body):
		// A reply with our id may be the tool's own, about some other session.
		e.wire.Kind, e.wire.MaybeExecuted = pb.Error_SESSION_LOST, reply != nil && isOwnID(reply.ID)
	case reply != nil && reply.Error != nil && status < http.StatusInternalServerError && status != http.StatusTooManyRequests:
		e.rpc = reply
	}
	return e
}

// isOwnID reports whether id is of the sort that go-sdk gives to requests.
func isOwnID(id jsonrpc.ID) bool {
	_, numbered := id.Raw().(int64)
	return numbered
}

// roundTrip sends req, and says of a network failure whether it was too late
// to be sure that the server never saw the request.
func roundTrip(next http.RoundTripper, req *http.Request) (*http.Response, error) {
	var wrote, overHTTP2 atomic.Bool
	req = req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		WroteHeaders: func() { wrote.Store(true) },
		GotConn: func(info httptrace.GotConnInfo) {
			secure, ok := info.Conn.(*tls.Conn)
			overHTTP2.Store(ok && secure.ConnectionState().NegotiatedProtocol == "h2")
		},
	}))
	// net/http rewinds a body to send it again by itself. It does so unsafely
	// after some HTTP/2 resets, and for a request with an idempotency key.
	if rewind := req.GetBody; rewind != nil {
		keyed := req.Header.Get("Idempotency-Key") != "" || req.Header.Get("X-Idempotency-Key") != ""
		req.GetBody = func() (io.ReadCloser, error) {
			if wrote.Load() && (keyed || overHTTP2.Load()) {
				return nil, errors.New("the request was cut off")
			}
			return rewind()
		}
	}
	resp, err := next.RoundTrip(req)
	if _, known := errors.AsType[*pb.Error](err); err == nil || known || req.Context().Err() != nil {
		return resp, err
	}
	if wrote.Load() {
		return nil, brokenError(err)
	}
	e := pb.Errorf(pb.Error_UNAVAILABLE, "cannot reach %s: %v", httpclient.Display(req.URL), err)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		e.Hint = "If the server uses a private CA, set PRIME_MCP_CA_FILE to its certificate."
	}
	return nil, e
}

func brokenError(cause error) *pb.Error {
	if e, known := errors.AsType[*pb.Error](cause); known {
		return e
	}
	e := pb.Errorf(pb.Error_UNAVAILABLE, "the connection ended before the server replied (%v)", cause)
	e.MaybeExecuted = true
	return e
}

// discard closes a response of no interest.
func discard(resp *http.Response) {
	if resp.ContentLength > 0 && resp.ContentLength < errorBodyBytes {
		_, _ = io.Copy(io.Discard, resp.Body) // Lets the connection be reused.
	}
	_ = resp.Body.Close()
}

func succeeded(resp *http.Response) bool {
	return resp.StatusCode >= http.StatusOK && resp.StatusCode < http.StatusMultipleChoices
}
