package conn

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/sdk"
)

const (
	// With no limit set, a request may be silent for idleTimeout, and last for maxCallTime.
	idleTimeout = time.Minute
	maxCallTime = time.Hour
	// maxVerbatimTime is for a client that waits as long as it would without us.
	maxVerbatimTime = 24 * time.Hour
	// resumeGrace is the least time that a listing gets after a slow or suspended start.
	resumeGrace = 2 * time.Second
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
	limits  []limit
	timers  []*system.Timer
	cancel  context.CancelCauseFunc
	expired atomic.Pointer[limit]
}

func startCallTimer(ctx context.Context, limits []limit) (context.Context, *callTimer) {
	ctx, cancel := context.WithCancelCause(ctx)
	t := &callTimer{limits: limits, cancel: cancel}
	for _, l := range limits {
		t.timers = append(t.timers, system.AfterFunc(l.duration, func() {
			t.expired.CompareAndSwap(nil, &l)
			cancel(context.DeadlineExceeded)
		}))
	}
	return ctx, t
}

// heard notes progress, or a word from the call's task.
func (t *callTimer) heard() {
	for i, l := range t.limits {
		if l.idle {
			t.timers[i].Restart()
		}
	}
}

// pause holds the timer for the length of a question.
func (t *callTimer) pause() (resume func()) {
	for _, timer := range t.timers {
		timer.Stop()
	}
	return func() {
		for _, timer := range t.timers {
			timer.Resume()
		}
	}
}

// stop returns the limit that ended the request, or nil.
func (t *callTimer) stop() *limit {
	t.pause()
	t.cancel(nil)
	return t.expired.Load()
}

// ended returns err, or if ctx has ended, why it did, with what a plugin had to add.
func ended(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil {
		return err
	}
	reason := context.Canceled
	if system.TimedOut(ctx) {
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
