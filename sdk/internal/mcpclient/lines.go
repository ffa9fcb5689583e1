package mcpclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// lineTransport frames messages by line, and survives lines that are not messages.
type lineTransport struct {
	reader io.ReadCloser
	writer io.WriteCloser
	noise  io.Writer
}

func (t *lineTransport) Connect(context.Context) (mcp.Connection, error) {
	return &lineConn{lineTransport: t, lines: newLineReader(t.reader), writing: make(chan struct{}, 1)}, nil
}

type lineConn struct {
	*lineTransport
	lines   lineReader
	writing chan struct{}
}

func (*lineConn) SessionID() string { return "" }

func (c *lineConn) Close() error { return errors.Join(c.writer.Close(), c.reader.Close()) }

func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := c.lines.next()
		if errors.Is(err, errLongLine) {
			return failOversized(line)
		} else if err != nil {
			return nil, err
		}
		if msg := decode(line); msg != nil {
			return msg, nil
		}
		if id, ok := replyID(line); ok {
			return &jsonrpc.Response{ID: id, Error: malformedError()}, nil
		}
		if len(line) > 0 {
			_, _ = c.noise.Write(append(line, '\n'))
		}
	}
}

// failOversized fails the call that an oversized message answers. If there is
// no telling which, it fails the connection, or that call would wait in vain.
func failOversized(edges []byte) (jsonrpc.Message, error) {
	if id, ok := replyID(edges); ok {
		return &jsonrpc.Response{ID: id, Error: tooLargeError()}, nil
	}
	return nil, tooLargeError()
}

func (c *lineConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	data, err := encodeLine(msg)
	if err != nil {
		return err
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
		_, err := c.writer.Write(data)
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

// A long line is gathered in chunks, since its length is not known until its end.
const chunkBytes = 16 << 10

var spareChunks = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

var errLongLine = errors.New("line too long")

// A lineReader reads lines up to the message limit.
type lineReader struct{ *bufio.Reader }

func newLineReader(r io.Reader) lineReader { return lineReader{bufio.NewReaderSize(r, chunkBytes)} }

// next returns a line without its ending, in memory of its own. Of a line over
// the limit it returns only the two ends, with errLongLine.
func (r lineReader) next() ([]byte, error) {
	var chunks [][]byte
	defer func() {
		for _, chunk := range chunks {
			spareChunks.Put((*[chunkBytes]byte)(chunk))
		}
	}()
	for size := 0; ; {
		chunk, err := r.ReadSlice('\n')
		if size += len(chunk); size > maxMessage+len("data: \r\n") {
			return r.skip(bytes.Clone(chunks[0]), slices.Concat(chunks[len(chunks)-1], chunk), err)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			chunks = append(chunks, append(spareChunks.Get().(*[chunkBytes]byte)[:0], chunk...))
			continue
		}
		if err != nil && size == 0 {
			return nil, err
		}
		return bytes.TrimRight(bytes.Join(append(chunks, chunk), nil), "\r\n"), nil
	}
}

// skip reads to the end of a long line, unless it seems to have none.
func (r lineReader) skip(head, tail []byte, err error) ([]byte, error) {
	for skipped := 0; errors.Is(err, bufio.ErrBufferFull); {
		if skipped > 16*maxMessage {
			return nil, tooLargeError()
		}
		var chunk []byte
		chunk, err = r.ReadSlice('\n')
		skipped += len(chunk)
		tail = append(tail[:copy(tail, tail[len(tail)-edgeBytes:])], chunk...)
	}
	return append(head[:edgeBytes], tail[len(tail)-edgeBytes:]...), errLongLine
}
