package mcpclient

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk/internal/pb"
)

// tapTransport taps any transport but streamable HTTP.
type tapTransport struct {
	session *session
	inner   mcp.Transport
}

func (t *tapTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.inner.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &tapConn{Connection: conn, session: t.session, pending: map[jsonrpc.ID]pendingRequest{}}, nil
}

type tapConn struct {
	mcp.Connection
	session *session

	mu      sync.Mutex
	pending map[jsonrpc.ID]pendingRequest
}

type pendingRequest struct {
	method string
	call   *call
}

func (t *tapConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	req, ok := msg.(*jsonrpc.Request)
	if !ok || !req.IsCall() {
		if ok && req.Method == methodCancelled {
			defer sentCancellation(ctx)
		}
		return t.Connection.Write(ctx, msg)
	}

	c := callFrom(ctx, req.Method)
	t.mu.Lock()
	t.pending[req.ID] = pendingRequest{req.Method, c}
	t.mu.Unlock()
	if c == nil {
		return t.Connection.Write(ctx, msg)
	}

	context.AfterFunc(ctx, func() { t.take(req.ID) })
	c.open.Store(true)
	err := t.Connection.Write(ctx, &jsonrpc.Request{ID: req.ID, Method: req.Method, Params: c.restoreArguments(req.Params, "arguments")})
	refusal, known := errors.AsType[*pb.Error](err)
	if !known {
		return err
	}
	c.open.Store(refusal.MaybeExecuted)
	if refusal.Kind == pb.Error_CLOSED {
		return err
	}
	// Marked so, a failed write fails its own call and not the session.
	return errors.Join(err, &jsonrpc.Error{Code: codeRejected})
}

func (t *tapConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		msg, err := t.Connection.Read(ctx)
		if errors.Is(err, io.EOF) {
			return nil, closedError(nil)
		} else if err != nil {
			return nil, closedError(err)
		}
		switch msg := msg.(type) {
		case *jsonrpc.Request:
			t.session.inbound(msg, 0, t.Connection.Write)
		case *jsonrpc.Response:
			if !msg.ID.IsValid() {
				msg.ID = t.onlyPending()
			}
			// A reply that nobody waits for is late, and dropped.
			if req, ok := t.take(msg.ID); ok {
				return t.session.keep(req.call, req.method, msg), nil
			}
		}
	}
}

func (t *tapConn) take(id jsonrpc.ID) (pendingRequest, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	req, ok := t.pending[id]
	delete(t.pending, id)
	return req, ok
}

// onlyPending returns the request that an error without an id must be about.
func (t *tapConn) onlyPending() (only jsonrpc.ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, req := range t.pending {
		if req.method == methodListen {
			continue
		}
		if only.IsValid() {
			return jsonrpc.ID{}
		}
		only = id
	}
	return only
}
