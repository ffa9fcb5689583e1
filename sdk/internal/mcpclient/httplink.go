package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

const (
	// drainTime is how long a server has to end a response after its reply.
	// Reading to the end saves the connection for the next request.
	drainTime = 20 * time.Millisecond
	// goodbyeTime bounds the DELETE that ends a session.
	goodbyeTime = time.Second
)

// An httpLink is streamable HTTP. A failure on it fails one request and never
// the link, which go-sdk's version cannot promise.
type httpLink struct {
	peer     *peer
	endpoint string
	client   *http.Client
	listener *listener

	mu        sync.Mutex
	revision  string // empty until the handshake has settled it
	sessionID string
	lost      bool // the server has forgotten the session
}

func newHTTPLink(p *peer, endpoint string, client *http.Client) *httpLink {
	l := &httpLink{peer: p, endpoint: endpoint, client: client}
	l.listener = newListener(l)
	return l
}

func (l *httpLink) request(ctx context.Context, r *request) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.peer.ctx, cancel)()
	defer context.AfterFunc(r.answered, func() { time.AfterFunc(drainTime, cancel) })()

	resp, err := l.post(ctx, &r.Request, r.header)
	if refusal, ok := errors.AsType[*httpError](err); ok {
		return l.explainRefusal(ctx, r, refusal)
	}
	if err != nil {
		return err
	}
	if id := resp.Header.Get(sessionHeader); id != "" && !l.peer.modern {
		l.mu.Lock()
		l.sessionID = id
		l.mu.Unlock()
	}

	var position streamPosition
	_, err = l.readBody(resp, r, &position)
	switch {
	case r.isAnswered():
		return nil
	case l.peer.modern:
		// It has no other stream on which the reply could come.
	case errors.Is(err, errNoBody):
		return l.listener.await(ctx, r)
	case position.lastID != "" && wireError(err) == nil:
		return l.resume(ctx, r, &position)
	}
	return brokenError(err)
}

// explainRefusal says what an HTTP error means for r, and for the session.
func (l *httpLink) explainRefusal(ctx context.Context, r *request, refusal *httpError) error {
	e, rpc := refusal.wire, refusal.rpc
	if rpc != nil {
		l.peer.session.trace(false, &jsonrpc.Response{ID: r.ID, Error: rpc}, r.call)
	}
	if r.Method == methodInitialize && hasHadItsSession(e.Detail) {
		e.Hint = `The server takes one session in its life, and has had it. Restart it, and run "prime mcp set NAME --keep-alive" so that commands share that session.`
	}
	if refusal.mayBeLostSession && r.Method != methodPing && l.refusesPing(ctx) {
		// The session is gone. That does not prove that it was gone before r came,
		// which matters unless r only lists.
		e.Kind, e.MaybeExecuted = pb.Error_SESSION_LOST, !strings.HasSuffix(r.Method, "/list")
	}
	switch {
	case e.Kind == pb.Error_SESSION_LOST:
		l.mu.Lock()
		l.lost = true
		l.mu.Unlock()
	case rpc == nil:
		// The status is all there is.
	case refusal.mayBeLostSession && r.Method == methodPing:
		// The status is what refusesPing needs.
	case r.Method == methodInitialize:
		// The status is kept, because it decides which transport to try next.
		e.Message = fmt.Sprintf("%s: %s", e.Message, rpc.Message)
		e.Detail, e.RpcCode, e.RpcDataJson = "", rpc.Code, rpc.Data
	default:
		return rpcError(rpc)
	}
	return refusal
}

// refusesPing tells a bad request from a session that the server has forgotten.
func (l *httpLink) refusesPing(ctx context.Context) bool {
	_, err := l.peer.request(context.WithValue(ctx, delivers{}, nil), l.peer.newRequest(methodPing, nil, nil))
	return httpStatus(err) == http.StatusBadRequest || isKind(err, pb.Error_SESSION_LOST)
}

// send ignores the response's body, which the specification wants empty (202).
// See the quirk "notification gets null" in testserver.
func (l *httpLink) send(ctx context.Context, msg jsonrpc.Message) error {
	resp, err := l.post(ctx, msg, nil)
	if err == nil {
		discard(resp)
	}
	return err
}

func (l *httpLink) post(ctx context.Context, msg jsonrpc.Message, extra http.Header) (*http.Response, error) {
	header := l.sessionHeaders()
	maps.Copy(header, extra)
	return post(ctx, l.client, l.endpoint, header, msg)
}

// get opens an event stream, after the given position.
func (l *httpLink) get(ctx context.Context, position *streamPosition) (*http.Response, error) {
	header := l.sessionHeaders()
	if position.lastID != "" {
		header.Set("Last-Event-ID", position.lastID)
	}
	return getEvents(ctx, l.client, l.endpoint, header)
}

func (l *httpLink) close() {
	l.mu.Lock()
	inSession := l.sessionID != "" && !l.lost
	l.mu.Unlock()
	if !inSession {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), noRenewal{}, true), goodbyeTime)
	defer cancel()
	// If this fails, the server will expire the session anyway.
	if resp, err := do(ctx, l.client, http.MethodDelete, l.endpoint, l.sessionHeaders(), nil); err == nil {
		discard(resp)
	}
}

func (l *httpLink) setRevision(revision string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.revision = revision
}

func (l *httpLink) sessionHeaders() http.Header {
	l.mu.Lock()
	defer l.mu.Unlock()
	header := http.Header{}
	if l.revision != "" {
		header.Set(versionHeader, l.revision)
	}
	if l.sessionID != "" {
		header.Set(sessionHeader, l.sessionID)
	}
	return header
}
