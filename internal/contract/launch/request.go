package launch

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/fault"
	"github.com/prime-mcp/prime/internal/contract/pb"
	"github.com/prime-mcp/prime/sdk"
)

const (
	// noticeTime bounds the wait for notices that a reply has overtaken.
	noticeTime = time.Second
	// progressBacklog is how far a slow listener may lag before updates are dropped.
	progressBacklog = 256
)

// ErrHeld is joined to the context's error if a call was still waiting for a
// credential, and so has not run.
var ErrHeld = errors.New("the call was waiting for a credential")

// A Call is one MCP request.
type Call struct {
	Method string
	Params json.RawMessage
	// Patience is how long the caller will wait, if it knows. It is not enforced.
	Patience time.Duration
	// Progress, if not nil, receives the params of each progress notification,
	// in order and before Request returns.
	Progress func(params json.RawMessage)
	// Elicit, if not nil, answers the server's questions about this call. A
	// question that could concern another call is put to nobody.
	Elicit func(ctx context.Context, method string, params json.RawMessage) (result json.RawMessage, err error)
	// Caller, if not empty, is the same for calls that one program makes. A question
	// that can only concern those is put to one of them, and Pause is called for each.
	Caller string
	Pause  func() (resume func())
	// Unasked, if not nil, is called if a question that may concern this call is put
	// to nobody. It must not block.
	Unasked func()
	// Relayed and Verbatim mark the call of a client behind the host. plugin.proto describes them.
	Relayed, Verbatim bool
	// Notice, if not nil, takes the place of [Connect.Notice] for notifications
	// that are known to concern this call. If the call runs as a task, each word
	// from the task comes as notifications/tasks/status. It must not block.
	Notice func(method string, params json.RawMessage)
	// Trace, if not nil, receives each message of this call. It must not block.
	Trace func(sent bool, message json.RawMessage)
}

// A Reply is the answer to a [Call].
type Reply struct {
	// Result is a JSON object, as the server sent it.
	Result json.RawMessage
	// ExcludedTools are those in a listing that the transport cannot call.
	ExcludedTools []string
}

type activeCall struct {
	Call
	id uint64
	// waiting ends the call's questions once it has returned. Any sooner, and the
	// server's reply to an abandoned question could overtake the cancellation.
	waiting context.Context
	// held is set while the call waits for a credential. Whoever clears it
	// decides whether the call goes on.
	held atomic.Bool
	// answered is set if the server replied after the call was given up.
	answered atomic.Bool
	// unanswered counts its questions that are open, or were dismissed.
	unanswered atomic.Int32

	mu         sync.Mutex
	backlog    []json.RawMessage
	delivering sync.WaitGroup
	over       bool
}

// Request sends a call. Ending ctx cancels it at the server.
func (s *Session) Request(ctx context.Context, call Call) (*Reply, error) {
	select {
	case <-s.done:
		return nil, sdk.Errorf(sdk.Closed, "%v", s.err)
	default:
	}
	waiting, returned := context.WithCancel(context.Background())
	defer returned()
	active := &activeCall{Call: call, id: s.lastCallID.Add(1), waiting: waiting}
	s.calls.Store(active.id, active)
	defer active.finishProgress()
	defer s.calls.Delete(active.id)

	reply, err := s.lanes.request(ctx, s.client, &pb.Call{
		Id:         active.id,
		Method:     call.Method,
		ParamsJson: call.Params,
		Progress:   call.Progress != nil,
		TimeoutMs:  call.Patience.Milliseconds(),
		Trace:      call.Trace != nil,
		Relayed:    call.Relayed,
		Verbatim:   call.Verbatim,
		Unattended: call.Elicit == nil,
	})
	if err != nil && ctx.Err() != nil && active.held.Swap(false) {
		return nil, errors.Join(ctx.Err(), ErrHeld)
	}
	if err != nil || reply.Error.GetMaybeExecuted() {
		s.noteAbandoned(active)
	}
	s.notices.await(reply.GetNoticesSent(), s.done)
	switch {
	case err != nil:
		err = s.process.broke(ctx, err)
	case reply.Error != nil:
		return nil, fault.FromWire(reply.Error)
	case !rawjson.IsObject(reply.ResultJson):
		err = s.process.nonsense("its result is not a JSON object")
	default:
		return &Reply{Result: reply.ResultJson, ExcludedTools: reply.ExcludedTools}, nil
	}
	// A plugin that breaks cannot tell us how far the call got.
	if e, ok := errors.AsType[*sdk.Error](err); ok {
		e.MaybeExecuted = true
	}
	return nil, err
}

// queueProgress hands an update to the listener without holding up the session.
func (c *activeCall) queueProgress(params json.RawMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Progress == nil || c.over || len(c.backlog) >= progressBacklog {
		return
	}
	if c.backlog = append(c.backlog, params); len(c.backlog) > 1 {
		return
	}
	c.delivering.Go(func() {
		for more := true; more; {
			c.Progress(params)
			c.mu.Lock()
			c.backlog = c.backlog[1:]
			if more = len(c.backlog) > 0; more {
				params = c.backlog[0]
			}
			c.mu.Unlock()
		}
	})
}

func (c *activeCall) finishProgress() {
	c.mu.Lock()
	c.over = true
	c.mu.Unlock()
	c.delivering.Wait()
}

// A counter is a number that can be waited for.
type counter struct {
	mu      sync.Mutex
	value   uint64
	changed chan struct{}
}

func (c *counter) increment() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.value++
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
}

func (c *counter) await(value uint64, giveUp <-chan struct{}) {
	for {
		c.mu.Lock()
		if c.value >= value {
			c.mu.Unlock()
			return
		}
		if c.changed == nil {
			c.changed = make(chan struct{})
		}
		changed := c.changed
		c.mu.Unlock()
		select {
		case <-changed:
		case <-giveUp:
			return
		case <-time.After(noticeTime):
			return
		}
	}
}
