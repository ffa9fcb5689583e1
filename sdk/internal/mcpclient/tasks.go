package mcpclient

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

const (
	defaultPollInterval = 500 * time.Millisecond
	// maxPollInterval keeps polls within the host's patience with a silent call.
	maxPollInterval = 30 * time.Second
)

// The states in which a task has ended or waits for us. In any other it is working.
const (
	taskCompleted     = "completed"
	taskFailed        = "failed"
	taskCancelled     = "cancelled"
	taskInputRequired = "input_required"
)

// A task is a tool call that the server has accepted and runs in the background.
// The call has taken effect, so it is never sent again: only polls are.
type task struct {
	session *session
	call    *call
	id      gjson.Result

	mu       sync.Mutex
	ended    bool
	interval time.Duration
	message  string // the last statusMessage
	messages int    // how many there have been
}

// runTask waits for the task that handle describes, and cancels it at the
// server if the wait ends before the task does.
func (s *session) runTask(ctx context.Context, c *call, handle gjson.Result, wait func(*task, context.Context) ([]byte, error)) ([]byte, error) {
	t := &task{session: s, call: c, id: handle.Get("taskId"), interval: defaultPollInterval}
	if t.id.String() == "" {
		return nil, unknownOutcome(pb.Errorf(pb.Error_UNAVAILABLE, "the server started a task, but gave no taskId"))
	}
	c.task.Store(t)
	s.tasks.Store(t.id.String(), t)
	defer s.tasks.CompareAndDelete(t.id.String(), t)

	t.hear(handle)
	result, err := wait(t, ctx)
	if err != nil && !t.hasEnded() {
		t.cancel(ctx)
	}
	return result, err
}

// followTask waits for a task of the modern revision, whose polls bring its
// questions and its result.
func (s *session) followTask(ctx context.Context, c *call, handle gjson.Result) ([]byte, error) {
	return s.runTask(ctx, c, handle, func(t *task, ctx context.Context) ([]byte, error) {
		answered := map[string]bool{}
		// A handle that is past working may still lack its result or its questions.
		for pause := handle.Get("status").Str == "working"; ; pause = true {
			if pause && !system.Sleep(ctx, t.pollInterval()) {
				return nil, t.lostError(ctx.Err())
			}
			state, err := t.poll(ctx)
			if err != nil && !worthPollingAgain(err) {
				return nil, t.lostError(err)
			}
			switch state.Get("status").Str {
			case taskCompleted:
				return t.resultIn(state)
			case taskFailed, taskCancelled:
				return nil, t.failureIn(state)
			case taskInputRequired:
				if err := t.answer(ctx, state.Get("inputRequests"), answered); err != nil {
					return nil, t.lostError(err)
				}
			}
		}
	})
}

// answer answers the questions that are new. A poll may still show older ones.
func (t *task) answer(ctx context.Context, questions gjson.Result, answered map[string]bool) error {
	answers, err := t.session.answerAll(ctx, t.call, questions, answered)
	if err != nil || len(answers) == 0 {
		return err
	}
	for key := range questions.Map() {
		answered[key] = true
	}
	_, err = t.request(ctx, methodTaskUpdate, rawjson.Object{}.With("inputResponses", answers.Bytes()))
	return err
}

func (t *task) resultIn(state gjson.Result) ([]byte, error) {
	result := state.Get("result")
	if !result.IsObject() {
		return nil, t.lostError(pb.Errorf(pb.Error_UNAVAILABLE, "it completed without a result"))
	}
	if kind := resultType(rawjson.Bytes(result)); kind != resultComplete {
		return nil, unknownResultError(kind)
	}
	return rawjson.Bytes(result), nil
}

// failureIn returns the error of a task that failed or was cancelled.
func (t *task) failureIn(state gjson.Result) error {
	if rpc := decodeError(state.Get("error"), gjson.Result{}); rpc != nil {
		return rpcError(rpc)
	}
	e := pb.Errorf(pb.Error_UNAVAILABLE, "the server's task %s ended as %s, without a result", t.id, state.Get("status"))
	e.Detail = state.Get("statusMessage").Str
	return unknownOutcome(e)
}

// lostError describes a failure to follow the task. Whatever its cause, such as
// a lost session or a refused token, the host must not send the call again.
func (t *task) lostError(cause error) *pb.Error {
	e := unknownOutcome(cause)
	e.Message = fmt.Sprintf("cannot follow the server's task %s: %s", t.id, e.Message)
	if e.Kind == pb.Error_RPC {
		e.Kind = pb.Error_UNAVAILABLE // It is the poll's error, and not the tool's.
	}
	return e
}

func (t *task) poll(ctx context.Context) (gjson.Result, error) {
	result, err := t.request(ctx, methodTaskGet, nil)
	if err != nil {
		return gjson.Result{}, err
	}
	state := rawjson.View(result)
	t.hear(state)
	return state, nil
}

func worthPollingAgain(err error) bool {
	return mayPass(err) || wireError(err).GetRpcCode() == jsonrpc.CodeInternalError
}

func (t *task) cancel(ctx context.Context) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTime)
	defer stop()
	if _, err := t.request(ctx, methodTaskCancel, nil); err != nil {
		hclog.Default().Debug("cannot cancel a task", "error", err)
	}
}

func (t *task) request(ctx context.Context, method string, params rawjson.Object) ([]byte, error) {
	p := t.session.peer
	return p.request(ctx, p.newRequest(method, params.With("taskId", rawjson.Bytes(t.id)), t.call))
}

// hear takes the task's state, from a poll or a notification. The host gets
// every such word, which keeps the call alive, and a new statusMessage as progress.
func (t *task) hear(state gjson.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	status := state.Get("status").Str
	t.ended = t.ended || status == taskCompleted || status == taskFailed || status == taskCancelled
	if ms := cmp.Or(state.Get("pollIntervalMs").Num, state.Get("pollInterval").Num); ms > 0 {
		t.interval = time.Duration(min(ms, float64(maxPollInterval.Milliseconds()))) * time.Millisecond
	}

	word := rawjson.Object{}.With("taskId", rawjson.Bytes(t.id)).With("status", plainjson.Quote(status))
	message := state.Get("statusMessage").Str
	if message != "" {
		word = word.With("statusMessage", plainjson.Quote(message))
	}
	t.session.host.notify(methodTaskStatus, word.Bytes(), t.call.Id)
	if message != "" && message != t.message {
		t.message = message
		t.messages++
		t.session.host.notify(methodProgress, t.progress(), t.call.Id)
	}
}

// progress words the last statusMessage as a progress notice. It repeats the
// server's own figures if there are any, and otherwise counts the messages.
func (t *task) progress() []byte {
	params := rawjson.Object{}.
		With("progressToken", strconv.AppendUint(nil, t.call.Id, 10)).
		With("progress", strconv.AppendInt(nil, int64(t.messages), 10))
	if last := t.call.lastProgress.Load(); last != nil {
		params = rawjson.ParseObject(*last)
	}
	return params.With("message", plainjson.Quote(t.message)).Bytes()
}

func (t *task) pollInterval() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return max(t.interval, minPause)
}

func (t *task) hasEnded() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ended
}
