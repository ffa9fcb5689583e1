package serve

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
)

// A modern client takes a question as an input_required result, and then repeats
// its request with the answer. The server must see the request only once. So the
// first request's operation stays open, parked under a random requestState that
// works once, and the repeated request takes it up again.

// questionKey names the question in inputRequests, and its answer in inputResponses.
const questionKey = "answer"

// A round is one request's part in an exchange that may take several.
type round struct {
	// subject is the method and the name or URI. Every round has the same one.
	subject   string
	state     string
	responses mcp.InputResponseMap
}

func (r round) isAnswer() bool { return r.state != "" || len(r.responses) > 0 }

// A parkableCall is an operation that can outlive the request that started it.
type parkableCall struct {
	subject string
	cancel  context.CancelFunc
	// progress leads to the request that is waiting. It is nil between rounds.
	progress  atomic.Pointer[func(host.Progress)]
	questions chan *question

	done   chan struct{}
	result json.RawMessage
	err    error

	// These are set while the call is parked.
	asked  *question
	expiry *time.Timer
}

type question struct {
	host.Elicitation
	answer chan host.Answer
}

func (c *caller) startParkable(ctx context.Context, p peer, r round, run operation) (json.RawMessage, error) {
	callCtx, cancel := context.WithCancel(c.ctx)
	call := &parkableCall{subject: r.subject, cancel: cancel, questions: make(chan *question), done: make(chan struct{})}
	opts := host.CallOptions{
		Progress: call.reportProgress,
		Elicit: func(ctx context.Context, elicitation host.Elicitation) (host.Answer, error) {
			if !p.canShow(elicitation) {
				return host.Answer{Action: host.Cancel}, nil
			}
			return call.ask(ctx, elicitation)
		},
	}
	return c.attend(ctx, p, call, func() {
		go func() {
			defer cancel()
			call.result, call.err = run(callCtx, opts)
			close(call.done)
		}()
	})
}

func (c *caller) resume(ctx context.Context, p peer, r round) (json.RawMessage, error) {
	call := c.parked.take(r.state, r.subject)
	if call == nil {
		return nil, &host.Error{
			Code:    host.CodeOutcomeUnknown,
			Message: "this request answers a question that has expired or was answered already, so it was not sent to the server again",
		}
	}
	result, answered := r.responses[questionKey].(*mcp.ElicitResult)
	if !answered {
		return c.parked.park(call, call.asked)
	}
	return c.attend(ctx, p, call, func() { call.asked.answer <- answerOf(result) })
}

// attend lets a call proceed, and waits for its result or its next question.
func (c *caller) attend(ctx context.Context, p peer, call *parkableCall, proceed func()) (json.RawMessage, error) {
	progress := func(update host.Progress) { p.notifyProgress(ctx, update) }
	call.progress.Store(&progress)
	proceed()
	select {
	case q := <-call.questions:
		call.progress.Store(nil)
		return c.parked.park(call, q)
	case <-ctx.Done():
		call.cancel()
		<-call.done
	case <-call.done:
	}
	return call.result, call.err
}

func (c *parkableCall) reportProgress(update host.Progress) {
	if report := c.progress.Load(); report != nil {
		(*report)(update)
	}
}

func (c *parkableCall) ask(ctx context.Context, elicitation host.Elicitation) (host.Answer, error) {
	q := &question{Elicitation: elicitation, answer: make(chan host.Answer, 1)}
	select {
	case c.questions <- q:
	case <-ctx.Done():
		return host.Answer{}, ctx.Err()
	}
	select {
	case answer := <-q.answer:
		return answer, nil
	case <-ctx.Done():
		return host.Answer{}, ctx.Err()
	}
}

// parkedCalls holds the calls that wait for an answer, by requestState.
type parkedCalls struct {
	mu    sync.Mutex
	calls map[string]*parkableCall
}

// park keeps a call until it is taken or expires, and returns the result that asks its question.
func (p *parkedCalls) park(call *parkableCall, q *question) (json.RawMessage, error) {
	state := rand.Text()
	p.mu.Lock()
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
	p.mu.Unlock()

	request := map[string]any{"method": "elicitation/create", "params": questionParams(q.Elicitation)}
	return plainjson.Marshal(map[string]any{
		"resultType":    "input_required",
		"requestState":  state,
		"inputRequests": map[string]any{questionKey: request},
	})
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
