package bridge

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/lines"
)

const (
	helloTimeout = 10 * time.Second
	// cancelTimeout is how long a cancelled request waits for its reply.
	cancelTimeout = 3 * time.Second
	helloID       = id("0")
)

// A LostError means that a [Client] has no server any more.
type LostError struct {
	// MayHaveRun is false if the server certainly did not start on the request.
	MayHaveRun bool
	// Cause is a [*host.Error] if the server refused the hello.
	Cause error
}

func (e *LostError) Error() string { return e.Cause.Error() }

// A Client makes one request at a time, and reads the reply on the goroutine
// that asked. Its hello travels with the first request.
type Client struct {
	conn   net.Conn
	in     *lines.Reader
	caller host.Caller

	busy sync.Mutex
	// hello is nil once it has been answered.
	hello    *Params
	requests int
	lost     *LostError

	writing sync.Mutex
	out     *bufio.Writer
}

// NewClient speaks over conn on behalf of caller.
func NewClient(conn net.Conn, caller host.Caller) *Client {
	return &Client{
		conn:   conn,
		in:     lines.NewReader(conn, math.MaxInt, lines.Options{DropUnended: true}),
		out:    bufio.NewWriter(conn),
		caller: caller,
		hello:  &Params{Protocol: protocol, Caller: changeTo(caller)},
	}
}

// Close cancels the request under way.
func (c *Client) Close() error { return c.conn.Close() }

// Wait returns once the server has hung up, or with an error after limit.
func (c *Client) Wait(limit time.Duration) error {
	_ = c.conn.SetDeadline(time.Now().Add(limit))
	if _, err := io.Copy(io.Discard, c.conn); errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return nil
}

// Do returns the result of a request. The error is the server's [*host.Error],
// or else a [*LostError]. Ending ctx cancels the request. params.Arguments must
// be valid JSON or nil, and opts may be nil.
func (c *Client) Do(ctx context.Context, method string, params Params, opts *host.CallOptions) (json.RawMessage, error) {
	c.busy.Lock()
	defer c.busy.Unlock()
	if c.lost != nil {
		return nil, &LostError{Cause: c.lost.Cause}
	}
	c.requests++
	x := &exchange{Client: c, id: id(strconv.Itoa(c.requests))}
	if opts != nil {
		x.opts = *opts
	}
	params.requestOptions = requestOptions{
		Progress:  x.opts.Progress != nil,
		Elicit:    x.opts.Elicit != nil,
		Approve:   x.opts.Approve != nil,
		TimeoutMs: (x.opts.Timeout + time.Millisecond - 1).Milliseconds(), // Rounded up, as zero means none.
		Unlisted:  x.opts.Unlisted,
		ReadOnly:  x.opts.ReadOnly,
		Relay:     x.opts.Relay,
		LastCall:  x.opts.LastCall,
		Exact:     true,
	}

	result, err := x.run(ctx, withArguments(x.id, method, params))
	if lost, ok := errors.AsType[*LostError](err); ok {
		c.lost = lost
		c.conn.Close()
	}
	return result, err
}

// withArguments is a request whose arguments are passed on as they are.
func withArguments(i id, method string, params Params) line {
	arguments := params.Arguments
	params.Arguments = nil
	l := requestLine(i, method, params)
	if len(arguments) == 0 {
		return l
	}
	others := "}"
	if len(l.raw[0]) > len("{}") {
		others = "," + string(l.raw[0][1:])
	}
	return line{head: l.head + `{"arguments":`, raw: list{arguments}, tail: others + l.tail}
}

func (c *Client) write(lines ...line) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	for _, l := range lines {
		l.writeTo(c.out)
	}
	return c.out.Flush()
}
