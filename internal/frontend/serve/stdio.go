package serve

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/lines"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const (
	// lastReplies is how long the open requests get after the input ends, so that
	// a script can pipe its requests in.
	lastReplies = time.Second
	// pipeSize is what a pipe holds.
	pipeSize = 64 << 10
)

// ServeStdio serves one client until its input ends, it stops reading for good, or ctx ends.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	conn := newLineConn(in, out)
	if _, err := s.protocol.Connect(s.ctx, conn, nil); err != nil {
		return err
	}
	select {
	case <-conn.closed:
	case <-ctx.Done():
	}
	return nil
}

// A lineConn carries one message a line. Unlike go-sdk's own, it answers a line
// that is malformed or too long with an error, and goes on.
type lineConn struct {
	in *lines.Reader
	// unread holds the messages of the last line that Read has yet to return.
	unread []jsonrpc.Message

	writing sync.Mutex
	out     *bufio.Writer

	mu sync.Mutex
	// open holds the requests that await a reply, each with its batch or nil. The
	// reply to any other is dropped.
	open map[jsonrpc.ID]*batch
	// unwritten counts the replies that are being written, and replied is signalled after each.
	unwritten int
	replied   chan struct{}

	closed    chan struct{}
	closeOnce sync.Once
}

func newLineConn(in io.Reader, out io.Writer) *lineConn {
	return &lineConn{
		in:      lines.NewReader(in, host.MaxMessageBytes, lines.Options{}),
		out:     bufio.NewWriterSize(out, pipeSize),
		open:    map[jsonrpc.ID]*batch{},
		replied: make(chan struct{}, 1),
		closed:  make(chan struct{}),
	}
}

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *lineConn) SessionID() string { return "" }

func (c *lineConn) Close() error {
	c.closeOnce.Do(func() { close(c.closed) })
	return nil
}

func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) {
	for len(c.unread) == 0 {
		line, err := c.in.Next()
		line = bytes.TrimSpace(line)
		long, tooLong := errors.AsType[*lines.TooLongError](err)
		switch {
		case tooLong:
			_ = c.writeLine(refuseLongLine(long))
		case err != nil:
			c.awaitReplies()
			return nil, errors.Join(err, c.Close())
		case len(line) > 0:
			c.takeLine(bytes.TrimPrefix(line, []byte("\uFEFF")))
		}
	}
	message := c.unread[0]
	c.unread[0] = nil // It may be large, and the next line far off.
	c.unread = c.unread[1:]
	return message, nil
}

// refuseLongLine looks for the id at both ends, as the TypeScript SDK writes it last.
func refuseLongLine(line *lines.TooLongError) []byte {
	message := line.Head
	if at := bytes.LastIndex(line.Tail, []byte(`"id"`)); at >= 0 {
		if end := append([]byte("{"), line.Tail[at:]...); rawjson.IsObject(end) {
			message = end
		}
	}
	return refusal(message, jsonrpc.CodeInvalidRequest, tooLarge())
}

func tooLarge() string {
	return fmt.Sprintf("the request is over the limit of %d MiB for one message; nothing was sent", host.MaxMessageBytes>>20)
}

// takeLine takes one message, or a batch of them.
func (c *lineConn) takeLine(line []byte) {
	if err := rawjson.Validate(line); err != nil {
		_ = c.writeLine(refusal(line, jsonrpc.CodeParseError, err.Error()))
		return
	}
	view := rawjson.View(line)
	if !view.IsArray() || !view.Get("0").Exists() {
		_ = c.answer(nil, c.take(line, nil))
		return
	}
	b := &batch{}
	b.expect() // The batch stays open until all of it has been taken.
	for _, item := range view.ForEach {
		b.expect()
		_ = c.answer(b, c.take(rawjson.Bytes(item), b))
	}
	_ = c.answer(b)
}

// take queues a message for Read, or else returns the reply that refuses it. b may be nil.
func (c *lineConn) take(data []byte, b *batch) (refused []byte) {
	if !rawjson.View(data).IsObject() {
		return refusal(nil, jsonrpc.CodeInvalidRequest, "a message must be a JSON object")
	}
	prepared, err := prepare(data)
	if err != nil {
		return refusal(data, jsonrpc.CodeInvalidRequest, err.Error())
	}
	message, err := jsonrpc.DecodeMessage(prepared)
	if err != nil {
		return refusal(data, jsonrpc.CodeInvalidRequest, err.Error())
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && !c.admit(request.ID, b) {
		// Under that id, the error would pass for the reply to the first request.
		return refusal(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the id %v is in use; nothing was sent", request.ID.Raw()))
	}
	c.unread = append(c.unread, message)
	return nil
}

// admit notes that a request awaits its reply, unless another with that id does.
func (c *lineConn) admit(id jsonrpc.ID, b *batch) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, inUse := c.open[id]; inUse {
		return false
	}
	c.open[id] = b
	if b != nil {
		b.expect()
	}
	return true
}

// refusal is the error that answers a message, under the message's id if it shows one.
func refusal(data []byte, code int64, message string) []byte {
	id := []byte("null")
	if given := rawjson.View(data).Get("id"); (given.Type == gjson.String || given.Type == gjson.Number) && gjson.Valid(given.Raw) {
		id = rawjson.Bytes(given)
	}
	failure, _ := plainjson.Marshal(jsonrpc.Error{Code: code, Message: message})
	return slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"error":`), failure, []byte("}"))
}

func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		return c.reply(response)
	}
	return c.writeMessage(message)
}

func (c *lineConn) reply(response *jsonrpc.Response) error {
	if response.Error == nil {
		// The result is compact already. Encoding the message would scan it again.
		id, _ := plainjson.Marshal(response.ID.Raw())
		return c.settle(response.ID, []byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"result":`), response.Result, []byte("}"))
	}
	data, err := jsonrpc.EncodeMessage(response)
	if err != nil {
		return err
	}
	return c.settle(response.ID, data)
}

// DropResponse is how go-sdk reports that the client has cancelled a request.
func (c *lineConn) DropResponse(id jsonrpc.ID) { _ = c.settle(id) }

// settle ends an open request with a reply, given in parts, or with none.
func (c *lineConn) settle(id jsonrpc.ID, reply ...[]byte) error {
	c.mu.Lock()
	b, wanted := c.open[id]
	delete(c.open, id)
	c.unwritten++
	c.mu.Unlock()
	defer c.finishReply()
	if !wanted {
		return nil
	}
	return c.answer(b, reply...)
}

// answer writes a reply if there is one, alone or as part of its batch. b may be nil.
func (c *lineConn) answer(b *batch, reply ...[]byte) error {
	if b != nil {
		reply = [][]byte{b.settle(slices.Concat(reply...))}
	}
	if len(reply) == 0 || len(reply[0]) == 0 {
		return nil
	}
	return c.writeLine(reply...)
}

func (c *lineConn) finishReply() {
	c.mu.Lock()
	c.unwritten--
	c.mu.Unlock()
	select {
	case c.replied <- struct{}{}:
	default:
	}
}

func (c *lineConn) awaitReplies() {
	timeout := time.After(lastReplies)
	for c.hasOpenRequests() {
		select {
		case <-c.replied:
		case <-timeout:
			return
		}
	}
}

func (c *lineConn) hasOpenRequests() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.open) > 0 || c.unwritten > 0
}

func (c *lineConn) writeMessage(message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return c.writeLine(data)
}

func (c *lineConn) writeLine(parts ...[]byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	for _, part := range parts {
		_, _ = c.out.Write(part) // Flush reports any error.
	}
	_ = c.out.WriteByte('\n')
	if err := c.out.Flush(); err != nil {
		return errors.Join(err, c.Close())
	}
	return nil
}
