package mcpclient

import (
	"context"
	"errors"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk/internal/pb"
)

// sseTransport is the HTTP transport of revision 2024-11-05: every message from
// the server comes on one event stream, whose first event says where to post.
// go-sdk's version cannot say whether a failed post ran, and dies of one bad event.
type sseTransport struct {
	endpoint string
	client   *http.Client
}

func (t *sseTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	// Once open, the stream lasts until Close, so that cancellations go out first.
	streamCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	resp, err := getEvents(streamCtx, t.client, t.endpoint, nil, "") //nolint:bodyclose // cancel closes it.
	if err != nil {
		cancel()
		return nil, err
	}
	conn := &sseConn{client: t.client, events: newEventReader(resp.Body, &streamPosition{}), cancel: cancel}
	if name, data, _ := conn.events.next(); name == "endpoint" {
		if target, err := resp.Request.URL.Parse(string(data)); err == nil {
			conn.postTo = target.String()
			return conn, nil
		}
	}
	cancel()
	return nil, pb.Errorf(pb.Error_UNAVAILABLE, "the server's event stream does not begin with an endpoint event")
}

type sseConn struct {
	client *http.Client
	postTo string
	events eventReader
	cancel context.CancelFunc
}

func (*sseConn) SessionID() string { return "" }

func (c *sseConn) Close() error {
	c.cancel()
	return nil
}

func (c *sseConn) Read(context.Context) (jsonrpc.Message, error) {
	for {
		name, data, err := c.events.next()
		if errors.Is(err, errLongLine) {
			return failOversized(data)
		} else if err != nil {
			return nil, err
		}
		if msg := decode(data); msg != nil && name == "message" {
			return msg, nil
		}
	}
}

func (c *sseConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	req, err := newPost(ctx, c.postTo, msg)
	if err != nil {
		return err
	}
	err = post(c.client, req)
	if refusal, ok := errors.AsType[*httpError](err); ok && refusal.wire.HttpStatus == http.StatusNotFound {
		refusal.wire.Kind = pb.Error_SESSION_LOST
	}
	return err
}
