package serve

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// A modern client takes a question as an input_required result, and then repeats
// its request with the answer. The server must see the request only once. So the
// first request's operation stays open, parked under a random requestState that
// works once, and the repeated request takes it up again.

const (
	// questionKey names the question in inputRequests, and its answer in inputResponses.
	questionKey = "answer"
	// statePrefix tells a requestState of ours from a bare server's.
	statePrefix = "prime/"
)

// takesRounds reports whether the request's result can be input_required.
func (r *request) takesRounds() bool {
	return r.method == methodCallTool || r.method == methodGetPrompt || r.method == methodRead
}

// subject is the same in every round of a request.
func (r *request) subject() string { return r.method + " " + r.param("name").Str + r.param("uri").Str }

func (c *caller) answersParked(r *request) bool {
	state := r.param("requestState").Str
	if c.opts.Bare {
		return strings.HasPrefix(state, statePrefix)
	}
	return state != "" || len(r.param("inputResponses").Map()) > 0
}

// A parkableCall is an operation that can outlive the request that started it.
type parkableCall struct {
	subject string
	cancel  context.CancelFunc
	// hear leads to the request that is waiting. It is nil between rounds.
	hear      atomic.Pointer[hearer]
	questions chan *question

	done   chan struct{}
	result json.RawMessage
	err    error

	// These are set while the call is parked.
	asked  *question
	expiry *time.Timer
}

type question struct {
	method string
	params json.RawMessage
	result chan json.RawMessage
}

// askVia returns an asker whose questions wait in a channel.
func askVia(questions chan<- *question) asker {
	return func(ctx context.Context, method string, params []byte) (host.Answer, error) {
		q := &question{method, params, make(chan json.RawMessage, 1)}
		select {
		case questions <- q:
		case <-ctx.Done():
			return host.Answer{}, ctx.Err()
		}
		select {
		case result := <-q.result:
			return host.Answer{Result: result}, nil
		case <-ctx.Done():
			return host.Answer{}, ctx.Err()
		}
	}
}

func (c *caller) startParkable(ctx context.Context, r *request, run operation) (json.RawMessage, error) {
	callCtx, cancel := context.WithCancel(c.guest.ctx)
	call := &parkableCall{subject: r.subject(), cancel: cancel, questions: make(chan *question), done: make(chan struct{})}
	opts := c.options(r, call.report, askVia(call.questions))
	return c.attend(ctx, r, call, func() {
		go func() {
			defer cancel()
			call.result, call.err = run(callCtx, opts)
			close(call.done)
		}()
	})
}

func (c *caller) resume(ctx context.Context, r *request) (json.RawMessage, error) {
	call := c.parked.take(r.param("requestState").Str, r.subject())
	if call == nil {
		return nil, &host.Error{
			Code:    host.CodeOutcomeUnknown,
			Message: "this request answers a question that has expired or was answered already, so it was not sent to the server again",
		}
	}
	result := r.param("inputResponses").Get(questionKey)
	if !result.IsObject() {
		return c.parked.park(call, call.asked), nil
	}
	return c.attend(ctx, r, call, func() { call.asked.result <- rawjson.Bytes(result) })
}

// attend lets a call proceed, and waits for its result or its next question.
func (c *caller) attend(ctx context.Context, r *request, call *parkableCall, proceed func()) (json.RawMessage, error) {
	call.hear.Store(new(r.hearer(c.guest)))
	defer call.hear.Store(nil)
	proceed()
	select {
	case q := <-call.questions:
		return c.parked.park(call, q), nil
	case q := <-c.waiting:
		return c.parked.park(call, q), nil
	case <-ctx.Done():
		call.cancel()
		<-call.done
	case <-call.done:
	}
	return call.result, call.err
}

func (c *parkableCall) report(method string, params json.RawMessage) {
	if hear := c.hear.Load(); hear != nil {
		(*hear)(method, params)
	}
}

// parkedCalls holds the calls that wait for an answer, by requestState.
type parkedCalls struct {
	mu    sync.Mutex
	calls map[string]*parkableCall
}

// park keeps a call until it is taken or expires, and returns the result that asks its question.
func (p *parkedCalls) park(call *parkableCall, q *question) json.RawMessage {
	state := statePrefix + rand.Text()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.calls == nil {
		p.calls = map[string]*parkableCall{}
	}
	p.calls[state] = call
	call.asked = q
	call.expiry = time.AfterFunc(answerTimeout, func() {
		if p.take(state, call.subject) != nil {
			call.cancel()
		}
	})

	request := rawjson.Object{}.With("method", plainjson.Quote(q.method)).With("params", rawjson.ParseObject(q.params).Bytes())
	return rawjson.Object{}.
		With("resultType", []byte(`"input_required"`)).
		With("requestState", plainjson.Quote(state)).
		With("inputRequests", rawjson.Object{}.With(questionKey, request.Bytes()).Bytes()).Bytes()
}

// take returns nil unless a call with this subject is parked under state.
func (p *parkedCalls) take(state, subject string) *parkableCall {
	p.mu.Lock()
	defer p.mu.Unlock()
	call := p.calls[state]
	if call == nil || call.subject != subject {
		return nil
	}
	delete(p.calls, state)
	call.expiry.Stop()
	return call
}
