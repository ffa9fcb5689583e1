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

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/lines"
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
	c := &lineConn{peer: s.newPeer(), out: bufio.NewWriterSize(out, pipeSize)}
	c.overStdio = true
	defer c.leave()
	go c.read(lines.NewReader(in, host.MaxMessageBytes, lines.Options{}))
	go func() {
		for {
			select {
			case <-c.unprompted.filled:
				c.write(nil)
			case <-c.ctx.Done():
				return
			}
		}
	}()
	select {
	case <-c.ctx.Done():
	case <-ctx.Done():
	}
	return nil
}

// A lineConn carries one message a line. It answers a line that is malformed or
// too long with an error, and goes on.
type lineConn struct {
	*peer
	writing sync.Mutex
	out     *bufio.Writer
}

func (c *lineConn) read(in *lines.Reader) {
	var unanswered sync.WaitGroup
	answer := func(r reply) {
		defer unanswered.Done()
		if r.data != nil {
			c.write(r.data)
		}
	}
	for {
		line, err := in.Next()
		if long, tooLong := errors.AsType[*lines.TooLongError](err); tooLong {
			c.write(refuseLongLine(long))
			continue
		}
		if err != nil {
			break
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) > 0 {
			unanswered.Add(1)
			c.receive(line, route{stream: c.unprompted}, answer)
		}
	}
	close(c.silent)
	time.AfterFunc(lastReplies, c.leave)
	unanswered.Wait()
	c.leave()
}

// write writes all that waits in the outbox, and then a reply unless that is nil.
func (c *lineConn) write(reply []byte) {
	c.writing.Lock()
	defer c.writing.Unlock()
	for _, line := range append(c.unprompted.take(), reply) {
		if line != nil {
			_, _ = c.out.Write(line) // Flush reports any error.
			_ = c.out.WriteByte('\n')
		}
	}
	if c.out.Flush() != nil {
		c.leave()
	}
}

// refuseLongLine looks for the id at both ends, as the TypeScript SDK writes it last.
func refuseLongLine(line *lines.TooLongError) []byte {
	message := line.Head
	if at := bytes.LastIndex(line.Tail, []byte(`"id"`)); at >= 0 {
		if end := append([]byte("{"), line.Tail[at:]...); rawjson.IsObject(end) {
			message = end
		}
	}
	return invalid(rawjson.View(message).Get("id"), "%s", tooLarge()).data
}

func tooLarge() string {
	return fmt.Sprintf("the request is over the limit of %d MiB for one message; nothing was sent", host.MaxMessageBytes>>20)
}
