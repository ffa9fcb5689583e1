package mcpclient

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/base/lines"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const (
	maxLine = maxMessage + len("data: \r")
	// endlessLine is how much of an oversized line is read in search of its end.
	endlessLine = 16 * maxMessage
)

// lineTransport frames messages by line. Lines that are not messages go to noise.
type lineTransport struct {
	reader io.ReadCloser
	writer io.WriteCloser
	noise  io.Writer
}

func (t *lineTransport) Connect(context.Context) (mcp.Connection, error) {
	in := lines.NewReader(t.reader, maxLine, lines.Options{IsWhole: isWholeObject, EndlessAfter: endlessLine})
	return &lineConn{lineTransport: t, lines: in, writing: make(chan struct{}, 1)}, nil
}

// isWholeObject ends a line at the end of a message, though the stdio transport
// wants a newline there. See the quirk "no newline" in testserver.
func isWholeObject(start []byte) bool {
	return start[0] == '{' && start[len(start)-1] == '}' && rawjson.IsObject(start)
}

// nextLine returns a line, or only its two ends if it is oversized.
func nextLine(r *lines.Reader) (line []byte, oversized bool, err error) {
	line, err = r.Next()
	if long, ok := errors.AsType[*lines.TooLongError](err); ok {
		return append(long.Head, long.Tail...), true, nil
	}
	if errors.Is(err, lines.ErrEndless) {
		return nil, false, tooLargeError()
	}
	return line, false, err
}

type lineConn struct {
	*lineTransport
	lines *lines.Reader
	queue messageQueue
	// indented holds the lines so far of what may be a pretty-printed message.
	indented []byte
	writing  chan struct{}
}

func (*lineConn) SessionID() string { return "" }

func (c *lineConn) Close() error { return errors.Join(c.writer.Close(), c.reader.Close()) }

func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) { return c.queue.next(c.readLine) }

func (c *lineConn) readLine() ([]jsonrpc.Message, error) {
	line, oversized, err := nextLine(c.lines)
	if oversized {
		return decodeOversized(line)
	}
	if err != nil {
		return nil, err
	}
	line = bytes.TrimRight(line, "\r")
	messages := decodeFrame(line)
	if len(messages) > 0 || len(line) == 0 {
		c.indented = nil
		return messages, nil
	}
	_, _ = c.noise.Write(append(line, '\n'))
	return c.gatherIndented(line), nil
}

// gatherIndented reads a message that runs from a line "{" to a line "}". The stdio
// transport forbids its newlines. See the quirk "pretty-printed" in testserver.
func (c *lineConn) gatherIndented(line []byte) []jsonrpc.Message {
	switch {
	case string(line) == "{":
		c.indented = []byte("{\n")
	case c.indented == nil || len(c.indented)+len(line) > maxMessage:
		c.indented = nil
	case string(line) == "}":
		frame := append(c.indented, '}')
		c.indented = nil
		return decodeFrame(frame)
	default:
		c.indented = append(append(c.indented, line...), '\n')
	}
	return nil
}

func (c *lineConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	line := encode(msg)
	// A line break in valid JSON is white space.
	for i, b := range line {
		if b == '\n' || b == '\r' {
			line[i] = ' '
		}
	}
	select {
	case c.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	// A server that stops reading must not hold a cancelled caller, yet a line
	// once begun has to be finished.
	written := make(chan error, 1)
	go func() {
		_, err := c.writer.Write(append(line, '\n'))
		<-c.writing
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
