package mcpclient

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

// sseTransport is the HTTP transport of revision 2024-11-05: every message from
// the server comes on one event stream, which begins by saying where to post.
// go-sdk's version cannot say whether a failed post ran, and dies of one bad event.
type sseTransport struct {
	endpoint string
	client   *http.Client
}

func (t *sseTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	// Once open, the stream lasts until Close, so that cancellations go out first.
	streamCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	conn := &sseConn{client: t.client, cancel: cancel}
	if err := conn.open(streamCtx, t.endpoint); err != nil {
		cancel()
		return nil, err
	}
	return conn, nil
}

type sseConn struct {
	client *http.Client
	postTo string
	events *eventReader
	queue  messageQueue
	cancel context.CancelFunc
}

// open reads the stream as far as its endpoint event.
func (c *sseConn) open(ctx context.Context, endpoint string) error {
	resp, err := getEvents(ctx, c.client, endpoint, http.Header{}) //nolint:bodyclose // Ending ctx closes it.
	if err != nil {
		return err
	}
	format, body, _ := sniff(resp)
	if format != eventsBody {
		return errNoStream
	}
	c.events = newEventReader(body, &streamPosition{})
	for {
		event, err := c.events.next()
		if err != nil {
			return errNoEndpoint
		}
		if event.name != endpointEvent {
			continue
		}
		target, err := resp.Request.URL.Parse(strings.TrimSpace(string(event.data)))
		if err != nil {
			return pb.Errorf(pb.Error_UNAVAILABLE, "the server's endpoint event does not hold a URL")
		}
		c.postTo = target.String()
		return nil
	}
}

var errNoEndpoint = pb.Errorf(pb.Error_UNAVAILABLE, "the server's event stream has no endpoint event")

func (*sseConn) SessionID() string { return "" }

func (c *sseConn) Close() error {
	c.cancel()
	return nil
}

func (c *sseConn) Read(context.Context) (jsonrpc.Message, error) { return c.queue.next(c.readEvent) }

func (c *sseConn) readEvent() ([]jsonrpc.Message, error) {
	event, err := c.events.next()
	if err != nil {
		return nil, err
	}
	return event.messages()
}

func (c *sseConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	resp, err := post(ctx, c.client, c.postTo, http.Header{}, msg)
	if refusal, ok := errors.AsType[*httpError](err); ok && refusal.unknownSession {
		refusal.wire.Kind = pb.Error_SESSION_LOST
	}
	if err == nil {
		discard(resp)
	}
	return err
}
