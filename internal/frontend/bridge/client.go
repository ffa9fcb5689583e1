package bridge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host"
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
	conn net.Conn
	in   *bufio.Reader
	warn func(string)

	busy sync.Mutex
	// hello is nil once it has been answered.
	hello    *Params
	requests int
	lost     *LostError

	writing sync.Mutex
	out     *bufio.Writer
}

// NewClient speaks over conn on behalf of caller. The server's [Server.Admit] is given build.
func NewClient(conn net.Conn, build string, caller host.Caller) *Client {
	return &Client{
		conn:  conn,
		in:    bufio.NewReaderSize(conn, bufferSize),
		out:   bufio.NewWriter(conn),
		warn:  caller.Warn,
		hello: &Params{Protocol: protocol, Build: build, Caller: changeTo(caller)},
	}
}

// Close cancels the request under way.
func (c *Client) Close() error { return c.conn.Close() }

// Wait returns once the server has hung up, or with an error after limit.
func (c *Client) Wait(limit time.Duration) error {
	_ = c.conn.SetDeadline(time.Now().Add(limit))
	if _, err := io.Copy(io.Discard, c.in); errors.Is(err, os.ErrDeadlineExceeded) {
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
	params.Progress, params.Elicit, params.Exact = x.opts.Progress != nil, x.opts.Elicit != nil, true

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
	if arguments == nil {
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

// An exchange is one request and all that belongs to it.
type exchange struct {
	*Client
	id   id
	opts host.CallOptions
	// questions holds how to withdraw each that has been put to the user.
	questions map[id]context.CancelFunc
	asking    sync.WaitGroup
}

func (x *exchange) run(ctx context.Context, request line) (json.RawMessage, error) {
	lines, deadline := []line{request}, time.Time{}
	if x.hello != nil {
		lines, deadline = []line{requestLine(helloID, "hello", x.hello), request}, time.Now().Add(helloTimeout)
	}
	_ = x.conn.SetDeadline(deadline)

	written, cancelled := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(cancelled)
		_ = x.conn.SetDeadline(time.Now().Add(cancelTimeout))
		<-written
		_ = x.write(requestLine("", "cancel", Params{ID: x.id})) // If it fails, so does the read.
	})
	defer func() {
		if !stop() {
			<-cancelled
		}
		for _, withdraw := range x.questions {
			withdraw()
		}
		x.asking.Wait()
	}()

	err := x.write(lines...)
	close(written)
	if err != nil {
		return nil, &LostError{Cause: err} // The line feed comes last, and a line is nothing without it.
	}
	return x.await(ctx)
}

// A notice is any line from the server but a result.
type notice struct {
	ID     id              `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Error  *failure        `json:"error"`
}

func (x *exchange) await(ctx context.Context) (json.RawMessage, error) {
	resultHead := []byte(replyStart + string(x.id) + resultStart)
	for {
		text, err := readLine(x.in, math.MaxInt)
		if err != nil {
			// A server answers the hello before it reads on. One that is only slow may yet do both.
			return nil, &LostError{MayHaveRun: x.hello == nil || errors.Is(err, os.ErrDeadlineExceeded), Cause: err}
		}
		if result, ok := bytes.CutPrefix(text, resultHead); ok {
			if len(text) <= x.in.Size() {
				result = bytes.Clone(result)
			}
			return restoreBreaks(bytes.TrimSuffix(result, []byte("}\n"))), nil
		}
		var n notice
		if err := json.Unmarshal(text, &n); err != nil || n.Error != nil && n.Error.Data == nil {
			return nil, &LostError{MayHaveRun: true, Cause: fmt.Errorf("a reply is not in protocol %d", protocol)}
		}
		switch {
		case n.Method != "":
			x.notified(ctx, &n)
		case n.Error != nil && x.hello != nil:
			return nil, &LostError{Cause: n.Error.Data}
		case n.Error != nil:
			return nil, n.Error.Data
		case n.ID == helloID:
			x.hello = nil
			_ = x.conn.SetDeadline(time.Time{})
			if ctx.Err() != nil {
				_ = x.conn.SetDeadline(time.Now().Add(cancelTimeout))
			}
		}
	}
}

func (x *exchange) notified(ctx context.Context, n *notice) {
	switch n.Method {
	case "progress":
		var p host.Progress
		if x.opts.Progress != nil && json.Unmarshal(n.Params, &p) == nil {
			x.opts.Progress(p)
		}
	case "warning":
		var warning struct{ Message string }
		if x.warn != nil && json.Unmarshal(n.Params, &warning) == nil {
			x.warn(warning.Message)
		}
	case "elicit":
		var question host.Elicitation
		if x.opts.Elicit != nil && json.Unmarshal(n.Params, &question) == nil {
			x.ask(ctx, n.ID, question)
		}
	case "cancel":
		var p Params
		if json.Unmarshal(n.Params, &p) == nil && x.questions[p.ID] != nil {
			x.questions[p.ID]()
		}
	}
}

// ask runs beside the reading, which may yet withdraw the question.
func (x *exchange) ask(ctx context.Context, questionID id, question host.Elicitation) {
	if x.questions == nil {
		x.questions = map[id]context.CancelFunc{}
	}
	ctx, x.questions[questionID] = context.WithCancel(ctx)
	x.asking.Go(func() {
		answer, err := x.opts.Elicit(ctx, question)
		if ctx.Err() != nil {
			return
		}
		reply := resultLine(questionID, answer)
		if err != nil {
			reply = errorLine(questionID, err)
		}
		_ = x.write(reply) // If it fails, so does the read.
	})
}
