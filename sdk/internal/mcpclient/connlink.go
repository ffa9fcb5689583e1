package mcpclient

import (
	"context"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

// A connLink is a link over an [mcp.Connection], on which all of the server's
// messages share one stream. That is every transport but streamable HTTP.
type connLink struct {
	peer *peer
	conn mcp.Connection
}

// read gives the server's messages to the peer until the connection ends.
func (l *connLink) read() {
	for {
		msg, err := l.conn.Read(l.peer.ctx)
		if errors.Is(err, io.EOF) {
			err = closedError(nil)
		}
		if err != nil {
			l.peer.fail(closedError(err))
			return
		}
		l.peer.receive(msg, nil)
	}
}

func (l *connLink) request(ctx context.Context, r *request) error { return l.send(ctx, &r.Request) }

func (l *connLink) send(ctx context.Context, msg jsonrpc.Message) error {
	err := l.conn.Write(ctx, msg)
	if err == nil || ctx.Err() != nil {
		return err
	}
	// go-sdk's own connections wrap a JSON-RPC error when only this message failed.
	if _, rejected := errors.AsType[*jsonrpc.Error](err); rejected {
		return brokenError(err)
	}
	if reason := closedError(err); reason.Kind == pb.Error_CLOSED {
		l.peer.fail(reason)
	}
	return err
}

func (l *connLink) close() {
	_ = l.conn.Close() // The session is over either way.
}
