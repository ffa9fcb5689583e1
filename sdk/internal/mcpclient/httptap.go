package mcpclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/sdk/internal/pb"
	"github.com/prime-mcp/prime/sdk/internal/rawjson"
)

const (
	methodListen = "subscriptions/listen"
	// goodbyeTime bounds the DELETE that ends a session.
	goodbyeTime = time.Second
)

// httpTap taps streamable HTTP. It sees each request through to its reply, and
// gives go-sdk a small JSON response or an error, which never ends the session.
type httpTap struct {
	session  *session
	endpoint string
	client   *http.Client
	// lost is set once the server has forgotten the session.
	lost atomic.Bool
}

func (t *httpTap) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodDelete {
		t.sayGoodbye(req)
		return localResponse(req, http.StatusNoContent, nil), nil
	}
	id, method := peek(req)
	if !id.IsValid() {
		if err := t.notify(req, method); err != nil {
			return nil, err
		}
		return localResponse(req, http.StatusAccepted, nil), nil
	}

	c := callFrom(req.Context(), method)
	reply, header, err := t.exchange(c.restoreRequest(req), id, method, c)
	if method == methodListen && req.Context().Err() == nil {
		t.session.host.notify(methodToolsChanged, nil, 0) // Changes go unheard from here on.
	}
	if err != nil {
		if isKind(err, pb.Error_SESSION_LOST) {
			t.lost.Store(true)
		}
		return nil, err
	}
	reply.ID = id
	stub := t.session.keep(c, method, reply)
	if own, ok := errors.AsType[*pb.Error](stub.Error); ok {
		return nil, own
	}
	data, err := jsonrpc.EncodeMessage(stub)
	if err != nil {
		return nil, err
	}
	resp := localResponse(req, http.StatusOK, data)
	if method == "initialize" {
		resp.Header.Set(sessionHeader, header.Get(sessionHeader))
	}
	return resp, nil
}

// exchange posts a request and returns the server's reply to it.
func (t *httpTap) exchange(req *http.Request, id jsonrpc.ID, method string, c *call) (*jsonrpc.Response, http.Header, error) {
	var callID uint64
	if c != nil {
		callID = c.Id
		c.open.Store(true)
	}
	resp, err := do(t.client, req.WithContext(context.WithValue(req.Context(), delivers{}, callID)))
	if err != nil {
		if refusal, ok := errors.AsType[*httpError](err); ok && refusal.rpc != nil {
			if method != "initialize" {
				return refusal.rpc, nil, nil
			}
			// Its status is what decides the next transport to try.
			refusal.wire.Message += ": " + refusal.rpc.Error.Error()
			refusal.wire.Detail = ""
		}
		if known, ok := errors.AsType[*pb.Error](err); ok && c != nil {
			c.open.Store(known.MaybeExecuted)
		}
		return nil, nil, err
	}

	var reply *jsonrpc.Response
	if mediaType(resp) == eventStreamType {
		reply, err = t.await(req, resp, id, callID)
	} else {
		reply, err = readReply(resp, id)
	}
	return reply, resp.Header, err
}

func readReply(resp *http.Response, id jsonrpc.ID) (*jsonrpc.Response, error) {
	defer resp.Body.Close()
	if resp.ContentLength > maxMessage {
		return nil, tooLargeError()
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxMessage+1))
	if err != nil {
		return nil, brokenError(err)
	}
	if len(body) > maxMessage {
		return nil, tooLargeError()
	}
	if reply, ok := decode(body).(*jsonrpc.Response); ok && answers(reply, id) {
		return reply, nil
	}
	e := malformedError()
	e.Message += fmt.Sprintf(" (HTTP %d, content type %q)", resp.StatusCode, mediaType(resp))
	if mediaType(resp) == "text/html" {
		e.Hint = "That is a web page. Check that the URL is the server's MCP endpoint."
	}
	return nil, e
}

// answers reports whether reply, which came in the response to a request, is
// its answer. An error without an id can be about nothing else.
func answers(reply *jsonrpc.Response, id jsonrpc.ID) bool {
	return reply.ID == id || reply.Error != nil && !reply.ID.IsValid()
}

func (t *httpTap) notify(req *http.Request, method string) error {
	if method == methodCancelled {
		defer sentCancellation(req.Context())
		if req.Header.Get(versionHeader) >= modernRevision {
			return nil // Closing the response was the cancellation.
		}
		ctx, cancel := context.WithTimeout(req.Context(), cancelTime)
		defer cancel()
		req = req.WithContext(ctx)
	}
	return post(t.client, req)
}

// responder answers the server's requests in the session that req belongs to.
func (t *httpTap) responder(req *http.Request) func(context.Context, jsonrpc.Message) error {
	return func(ctx context.Context, msg jsonrpc.Message) error {
		out, err := newPost(ctx, t.endpoint, msg)
		if err != nil {
			return err
		}
		copySessionHeaders(out, req)
		return post(t.client, out)
	}
}

func (t *httpTap) sayGoodbye(req *http.Request) {
	if t.lost.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithValue(req.Context(), noRenewal{}, true), goodbyeTime)
	defer cancel()
	_ = post(t.client, req.WithContext(ctx)) // The server will expire the session anyway.
}

// peek reads the id and method of the message that go-sdk is posting, which
// it writes before the params.
func peek(req *http.Request) (id jsonrpc.ID, method string) {
	body, err := req.GetBody()
	if err != nil {
		return id, ""
	}
	head := make([]byte, edgeBytes)
	n, _ := io.ReadFull(body, head)
	head, _, _ = bytes.Cut(head[:n], []byte(`"params"`))
	view := rawjson.View(head)
	return makeID(view.Get("id")), view.Get("method").Str
}

func localResponse(req *http.Request, status int, body []byte) *http.Response {
	return &http.Response{
		StatusCode: status,
		Header:     http.Header{"Content-Type": {"application/json"}},
		Body:       io.NopCloser(bytes.NewReader(body)),
		Request:    req,
	}
}

func copySessionHeaders(to, from *http.Request) {
	for _, name := range []string{sessionHeader, versionHeader} {
		if value := from.Header.Get(name); value != "" {
			to.Header.Set(name, value)
		}
	}
}
