package conn

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prime-mcp/prime/sdk"
)

const (
	// With no limit set, a request may be silent for idleTimeout, and last for maxCallTime.
	idleTimeout = time.Minute
	maxCallTime = time.Hour
	// lateTimer is how late a timer has to fire to show that the process was
	// suspended. A reply may then be waiting, and gets resumeGrace to be read.
	lateTimer, resumeGrace = time.Second, 2 * time.Second
)

// A limit is one bound on the time of a request.
type limit struct {
	duration time.Duration
	// name is what the user knows it by.
	name string
	// idle is set if progress starts it again.
	idle bool
}

// limitsFor returns the bounds of a request, the shortest first.
func limitsFor(ofCall, ofEntry time.Duration) []limit {
	switch {
	case ofCall > 0:
		return []limit{{duration: ofCall, name: "this call's timeout"}}
	case ofEntry > 0:
		return []limit{{duration: ofEntry, name: "callTimeoutMs"}}
	}
	return []limit{
		{duration: idleTimeout, name: "the default limit without progress", idle: true},
		{duration: maxCallTime, name: "the default limit for a whole call"},
	}
}

// A callTimer ends a request at the first of its limits. It does not run while
// the user is being asked, and each limit starts again after the answer.
type callTimer struct {
	limits []limit
	cancel context.CancelCauseFunc

	mu        sync.Mutex
	timer     *time.Timer
	due       time.Time
	started   time.Time
	lastHeard time.Time
	questions int
	expired   *limit
}

func startCallTimer(ctx context.Context, limits []limit) (context.Context, *callTimer) {
	ctx, cancel := context.WithCancelCause(ctx)
	now := time.Now()
	t := &callTimer{limits: limits, cancel: cancel, started: now, lastHeard: now, due: now.Add(limits[0].duration)}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.timer = time.AfterFunc(limits[0].duration, t.check)
	return ctx, t
}

// check ends the request if a limit has passed, and otherwise waits for the next.
func (t *callTimer) check() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.questions > 0 || t.timer == nil {
		return
	}
	first, deadline := t.firstLimit()
	switch {
	case time.Now().Before(deadline):
		t.wakeAt(deadline)
	case time.Since(t.due) > lateTimer:
		t.wakeAt(time.Now().Add(resumeGrace))
	default:
		t.expired = first
		t.cancel(context.DeadlineExceeded)
	}
}

func (t *callTimer) firstLimit() (first *limit, deadline time.Time) {
	for i, l := range t.limits {
		end := t.started.Add(l.duration)
		if l.idle {
			end = t.lastHeard.Add(l.duration)
		}
		if first == nil || end.Before(deadline) {
			first, deadline = &t.limits[i], end
		}
	}
	return first, deadline
}

func (t *callTimer) wakeAt(due time.Time) {
	t.due = due
	t.timer.Reset(time.Until(due))
}

// heard notes progress, or a word from the call's task.
func (t *callTimer) heard() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastHeard = time.Now()
}

// pause holds the timer for the length of a question.
func (t *callTimer) pause() (resume func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.questions++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.questions--
		t.started, t.lastHeard = time.Now(), time.Now()
		if t.timer != nil {
			t.wakeAt(t.started.Add(t.limits[0].duration))
		}
	}
}

// stop returns the limit that ended the request, or nil.
func (t *callTimer) stop() *limit {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.timer.Stop()
	t.timer = nil
	t.cancel(nil)
	return t.expired
}

// timedOut reports whether a timeout ended ctx, which may show only in its cause.
func timedOut(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), context.DeadlineExceeded)
}

// ended returns err, or if ctx has ended, why it did, with what a plugin had to add.
func ended(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil {
		return err
	}
	reason := context.Canceled
	if timedOut(ctx) {
		reason = context.DeadlineExceeded
	}
	cause, fromPlugin := errors.AsType[*sdk.Error](err)
	if !fromPlugin {
		return reason
	}
	if _, ofPlugin := errors.AsType[pluginError](err); ofPlugin {
		return errors.Join(reason, pluginError{cause})
	}
	return errors.Join(reason, cause)
}
