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
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/internal/contract/pb"
	"github.com/prime-mcp/prime/sdk/internal/httpclient"
)

const (
	sessionHeader  = "Mcp-Session-Id"
	versionHeader  = "Mcp-Protocol-Version"
	errorBodyBytes = 64 << 10
)

// httpError is a response with a status other than success.
type httpError struct {
	wire *pb.Error
	// rpc is the JSON-RPC error in its body, if that is the server's answer.
	rpc *jsonrpc.Error
	// unknownSession is set if it is how a known SDK refuses an unknown session.
	unknownSession bool
	// mayBeLostSession is set for any other 400 that does not answer the request's id.
	mayBeLostSession bool
}

func (e *httpError) Error() string { return e.wire.Message }
func (e *httpError) Unwrap() error { return e.wire }

func httpStatus(err error) int { return int(wireError(err).GetHttpStatus()) }

// unknownSessionReplies are what SDKs and their examples say, with a 400, where
// the specification wants a 404. Each is sent before the request is looked at.
var unknownSessionReplies = []string{
	"Bad Request: No valid session ID provided", // TypeScript and Python
	"Bad Request: No valid session ID",          // TypeScript
	"Bad Request: Server not initialized",       // TypeScript
	"No transport found for sessionId",          // TypeScript, over HTTP+SSE
	"Invalid session ID",                        // mcp-go, and Python over HTTP+SSE
}

// sessionTrouble matches other words about a lost session. They prove nothing,
// because a tool that has run may say the same of some session of its own.
var sessionTrouble = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(invalid|unknown|expired|no valid|missing|no such)[\w -]{0,12}session|session([ _-]?id)?( is| has| was)? (not found|expired|invalid|unknown|terminated)|server not initialized`)
})

// hasHadItsSession reports whether initialize was refused as the TypeScript and Python
// SDKs do when a server has made one transport for all its clients.
func hasHadItsSession(body string) bool {
	return slices.ContainsFunc([]string{"Server already initialized", "Already connected to a transport", "Session not found", "Session has been terminated"},
		func(words string) bool { return strings.Contains(body, words) })
}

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

	rpc, answersUs := errorIn(body)
	e.unknownSession = isUnknownSession(status, e.wire.Detail, rpc, answersUs)
	inSession := resp.Request.Header.Get(sessionHeader) != ""
	badInSession := inSession && status == http.StatusBadRequest
	switch {
	case e.wire.Challenge != nil:
		e.wire.Kind = pb.Error_AUTH_REQUIRED
	case status == http.StatusForbidden && mediaType(resp) == "text/html":
		e.wire.Hint = "The answer is a web page, so a firewall or a proxy may be in the way."
	case status == http.StatusForbidden:
		e.wire.Kind, e.wire.Challenge = pb.Error_AUTH_REQUIRED, &pb.Challenge{Status: int32(status)}
	case inSession && e.unknownSession:
		e.wire.Kind = pb.Error_SESSION_LOST
	case badInSession && sessionTrouble().Match(body):
		e.wire.MaybeExecuted, e.mayBeLostSession = true, true
	case status < http.StatusInternalServerError && status != http.StatusTooManyRequests:
		e.rpc, e.mayBeLostSession = rpc, badInSession && !answersUs
	}
	return e
}

// errorIn returns the JSON-RPC error in a body, and whether it bears an id of ours.
func errorIn(body []byte) (rpc *jsonrpc.Error, answersUs bool) {
	for _, msg := range decodeFrame(body) {
		if reply, ok := msg.(*jsonrpc.Response); ok && errors.As(reply.Error, &rpc) {
			return rpc, requestNumber(reply.ID) != 0
		}
	}
	return nil, false
}

// isUnknownSession reports whether a response proves that the server did not run
// the request, for want of its session.
func isUnknownSession(status int, body string, rpc *jsonrpc.Error, answersUs bool) bool {
	const codeSessionNotFound = -32001
	if rpc != nil {
		body = rpc.Message
	}
	switch status {
	case http.StatusBadRequest:
		// An internal error under our id is how an SDK reports what a tool threw.
		thrown := answersUs && rpc.Code == jsonrpc.CodeInternalError
		return !thrown && slices.Contains(unknownSessionReplies, body)
	case http.StatusNotFound:
		// Streamable HTTP answers a lost session with 404. But another error under
		// our id is about a method, or a record, that the server lacks.
		return !answersUs || rpc.Code == codeSessionNotFound || strings.EqualFold(body, "Session not found")
	}
	return false
}

// mayPass reports whether a poll that failed with err is worth repeating.
func mayPass(err error) bool {
	switch status := httpStatus(err); status {
	case 0:
		return isKind(err, pb.Error_UNAVAILABLE)
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly, http.StatusTooManyRequests:
		return true
	default:
		return status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	}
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
	return nil, pb.Errorf(pb.Error_UNAVAILABLE, "cannot reach %s: %v", httpclient.Display(req.URL), err)
}

// brokenError describes a response that ended without its reply.
func brokenError(cause error) error {
	switch {
	case errors.Is(cause, errOlderTransport):
		return cause
	case wireError(cause) == nil:
		cause = pb.Errorf(pb.Error_UNAVAILABLE, "the connection ended before the server replied (%v)", cause)
	}
	return unknownOutcome(cause)
}
