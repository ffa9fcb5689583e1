package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host"
)

// An exchange is one request and all that belongs to it.
type exchange struct {
	*Client
	id   id
	opts host.CallOptions
	// questions holds the function that withdraws each open question.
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
		return nil, &LostError{Cause: err} // The server ignores a line that lacks its final line feed.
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
		text, err := x.in.Next()
		if err != nil {
			// A server answers the hello before it reads the request. One that is merely slow may still run it.
			return nil, &LostError{MayHaveRun: x.hello == nil || errors.Is(err, os.ErrDeadlineExceeded), Cause: err}
		}
		if result, ok := bytes.CutPrefix(text, resultHead); ok {
			return restoreBreaks(bytes.TrimSuffix(result, []byte("}"))), nil
		}
		if bytes.HasPrefix(text, []byte(replyStart+helloID+resultStart)) {
			x.greeted(ctx)
			continue
		}
		var n notice
		err = json.Unmarshal(text, &n)
		if err != nil || (n.Error != nil && n.Error.Data == nil) {
			return nil, &LostError{MayHaveRun: true, Cause: fmt.Errorf("a reply is not in protocol %d", protocol)}
		}
		switch {
		case n.Method != "":
			x.notified(ctx, &n)
		case n.Error != nil && x.hello != nil:
			return nil, &LostError{Cause: n.Error.Data}
		case n.Error != nil:
			return nil, n.Error.Data
		}
	}
}

// greeted lifts the hello's deadline, though not that of a cancellation.
func (x *exchange) greeted(ctx context.Context) {
	x.hello = nil
	_ = x.conn.SetDeadline(time.Time{})
	if ctx.Err() != nil {
		_ = x.conn.SetDeadline(time.Now().Add(cancelTimeout))
	}
}

func (x *exchange) notified(ctx context.Context, n *notice) {
	switch n.Method {
	case "progress":
		var p host.Progress
		if x.opts.Progress != nil && json.Unmarshal(n.Params, &p) == nil {
			x.opts.Progress(p)
		}
	case "heard":
		var h heard
		if relay := x.opts.Relay; relay != nil && relay.Hear != nil && json.Unmarshal(n.Params, &h) == nil {
			relay.Hear(h.Method, h.Params)
		}
	case "warning":
		var w warning
		if json.Unmarshal(n.Params, &w) == nil {
			x.warn(w)
		}
	case "event":
		var e host.Event
		if x.caller.Observe != nil && json.Unmarshal(n.Params, &e) == nil {
			x.caller.Observe(e)
		}
	case "elicit":
		var question host.Elicitation
		if x.opts.Elicit != nil && json.Unmarshal(n.Params, &question) == nil {
			x.ask(ctx, n.ID, func(ctx context.Context) (host.Answer, error) { return x.opts.Elicit(ctx, question) })
		}
	case "approve":
		var call host.Approval
		if x.opts.Approve != nil && json.Unmarshal(n.Params, &call) == nil {
			x.ask(ctx, n.ID, func(ctx context.Context) (host.Answer, error) {
				yes, err := x.opts.Approve(ctx, call)
				if !yes {
					return host.Answer{Action: host.Decline}, err
				}
				return host.Answer{Action: host.Accept}, err
			})
		}
	case "cancel":
		var p Params
		if json.Unmarshal(n.Params, &p) == nil && x.questions[p.ID] != nil {
			x.questions[p.ID]()
		}
	}
}

func (x *exchange) warn(w warning) {
	switch {
	case w.ID != "" && x.opts.Notice != nil:
		x.opts.Notice(w.Message)
	case x.caller.Warn != nil:
		x.caller.Warn(w.Message)
	}
}

// ask asks in the background, since a later line may withdraw the question.
func (x *exchange) ask(ctx context.Context, questionID id, ask func(context.Context) (host.Answer, error)) {
	if x.questions == nil {
		x.questions = map[id]context.CancelFunc{}
	}
	ctx, x.questions[questionID] = context.WithCancel(ctx)
	x.asking.Go(func() {
		answer, err := ask(ctx)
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
