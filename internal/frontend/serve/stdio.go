package serve

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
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
	in *bufio.Reader

	writing sync.Mutex
	out     *bufio.Writer

	mu sync.Mutex
	// open holds the requests that await a reply. The reply to any other is dropped.
	open map[jsonrpc.ID]bool
	// unwritten counts the replies that are being written, and replied is signalled after each.
	unwritten int
	replied   chan struct{}

	closed    chan struct{}
	closeOnce sync.Once
}

func newLineConn(in io.Reader, out io.Writer) *lineConn {
	return &lineConn{
		in:      bufio.NewReaderSize(in, pipeSize),
		out:     bufio.NewWriterSize(out, pipeSize),
		open:    map[jsonrpc.ID]bool{},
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
	for {
		line, err := readLine(c.in, host.MaxMessageBytes)
		switch {
		case errors.Is(err, errLineTooLong):
			c.refuse(line, jsonrpc.CodeInvalidRequest, tooLarge())
		case err != nil:
			c.awaitReplies()
			return nil, errors.Join(err, c.Close())
		case len(line) > 0:
			if message := c.decode(line); message != nil {
				return message, nil
			}
		}
	}
}

func tooLarge() string {
	return fmt.Sprintf("the request is over the limit of %d MiB for one message; nothing was sent", host.MaxMessageBytes>>20)
}

// decode returns nil for a line that it has refused.
func (c *lineConn) decode(line []byte) jsonrpc.Message {
	if err := rawjson.Validate(line); err != nil {
		c.refuse(line, jsonrpc.CodeParseError, err.Error())
		return nil
	}
	if line[0] == '[' {
		c.refuse(line, jsonrpc.CodeInvalidRequest, "batches are not supported; send one message a line")
		return nil
	}
	message, err := jsonrpc.DecodeMessage(wrapAnswer(line))
	if err != nil {
		c.refuse(line, jsonrpc.CodeInvalidRequest, err.Error())
		return nil
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		c.mu.Lock()
		c.open[request.ID] = true
		c.mu.Unlock()
	}
	return message
}

// refuse answers a line with an error, under the line's id if it shows one.
func (c *lineConn) refuse(line []byte, code int64, message string) {
	id := []byte("null")
	if given := rawjson.View(line).Get("id"); (given.Type == gjson.String || given.Type == gjson.Number) && gjson.Valid(given.Raw) {
		id = rawjson.Bytes(given)
	}
	failure, _ := plainjson.Marshal(jsonrpc.Error{Code: code, Message: message})
	_ = c.writeLine([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"error":`), failure, []byte("}"))
}

func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		return c.reply(response)
	}
	return c.writeMessage(message)
}

func (c *lineConn) reply(response *jsonrpc.Response) error {
	c.mu.Lock()
	wanted := c.open[response.ID]
	delete(c.open, response.ID)
	c.unwritten++
	c.mu.Unlock()
	defer c.finishReply()
	if !wanted {
		return nil
	}
	if response.Error != nil {
		return c.writeMessage(response)
	}
	// The result is compact already. Encoding the message would scan it again.
	id, _ := plainjson.Marshal(response.ID.Raw())
	return c.writeLine([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"result":`), response.Result, []byte("}"))
}

// DropResponse is how go-sdk reports that the client has cancelled a request.
func (c *lineConn) DropResponse(id jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.open, id)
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

var errLineTooLong = errors.New("line too long")

// readLine returns the next line without the space around it. Of a line over the
// limit it returns the start, with errLineTooLong.
func readLine(r *bufio.Reader, limit int) ([]byte, error) {
	var line []byte
	for {
		part, err := r.ReadSlice('\n')
		if len(line) <= limit {
			line = append(line, bytes.TrimSuffix(part, []byte("\n"))...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case len(line) > limit:
			return line, errLineTooLong
		case len(line) == 0:
			return nil, err
		}
		return bytes.TrimSpace(line), nil
	}
}
