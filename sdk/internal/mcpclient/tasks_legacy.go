package mcpclient

import (
	"context"
	"sync"
	"time"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

// relatedTask is the key in _meta that ties a message to a task of revision 2025-11-25.
const relatedTask = "io.modelcontextprotocol/related-task"

func (s *session) runsLegacyTasks() bool {
	return !s.peer.modern && s.offers("tasks.requests.tools.call")
}

// startLegacyTask calls a tool that, in revision 2025-11-25, runs only as a task.
func (s *session) startLegacyTask(ctx context.Context, c *call, params rawjson.Object) ([]byte, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// A task can only be cancelled by its id, so that is worth a short wait even
	// after the caller has left.
	starting, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelTime/2, stop) })()
	result, err := s.deliver(starting, c, params.With("task", []byte("{}")))
	if err != nil {
		return nil, err
	}
	handle := rawjson.View(result).Get("task")
	if !handle.IsObject() {
		return result, nil // The server ran the call at once, after all.
	}
	return s.runTask(ctx, c, handle, (*task).awaitLegacyResult)
}

// awaitLegacyResult asks for the task's result. The server holds that request
// until the task ends, and sends the task's questions meanwhile.
func (t *task) awaitLegacyResult(ctx context.Context) ([]byte, error) {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watching.Go(func() { t.watch(ctx) })

	for ended := false; ; {
		result, err := t.request(ctx, methodTaskResult, nil)
		if err == nil {
			return result, nil
		}
		if ended && isKind(err, pb.Error_RPC) {
			return nil, err
		}
		if !mayPass(err) && !isKind(err, pb.Error_RPC) {
			return nil, t.lostError(err)
		}

		// Only the task's state tells the tool's error from that of our request.
		state, pollErr := t.poll(ctx)
		switch status := state.Get("status").Str; {
		case pollErr != nil && !worthPollingAgain(pollErr):
			return nil, t.lostError(err)
		case status == taskCancelled:
			return nil, t.failureIn(state)
		case !ended && (status == taskCompleted || status == taskFailed):
			ended = true // It may have ended only just now, so ask once more.
		case !system.Sleep(ctx, t.pollInterval()):
			return nil, t.lostError(ctx.Err())
		}
	}
}

// watch polls the task for its status, which shows that it is alive.
func (t *task) watch(ctx context.Context) {
	for !t.hasEnded() && system.Sleep(ctx, t.pollInterval()) {
		if _, err := t.poll(ctx); err != nil && !worthPollingAgain(err) {
			return
		}
	}
}
