package system

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// step is the most that one suspension can take from a Timer.
	step = time.Second
	// late is how far a step must overrun to show that we were suspended.
	late = 100 * time.Millisecond
)

// A Timer counts only the time for which this process runs. After a suspension,
// it leaves time to read a reply that arrived meanwhile.
type Timer struct {
	limit  time.Duration
	expire func()

	mu      sync.Mutex
	clock   *time.Timer
	stepEnd time.Time
	left    time.Duration // after stepEnd
	pauses  int
}

// AfterFunc calls expire, which must not use the Timer, once this process has run for limit.
func AfterFunc(limit time.Duration, expire func()) *Timer {
	t := &Timer{limit: limit, expire: expire}
	t.Restart()
	return t
}

// Restart begins the whole limit again.
func (t *Timer) Restart() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.run(t.limit)
}

// Stop holds the timer for good, or until [Timer.Resume] has been called as often as Stop.
func (t *Timer) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pauses++
	t.clock.Stop()
}

// Resume undoes one Stop, and begins the whole limit again.
func (t *Timer) Resume() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pauses--
	t.run(t.limit)
}

// run begins the next step of the time that is left.
func (t *Timer) run(left time.Duration) {
	if t.clock != nil {
		t.clock.Stop()
	}
	wait := min(left, step)
	t.left, t.stepEnd = left-wait, time.Now().Add(wait)
	t.clock = time.AfterFunc(wait, t.endStep)
}

func (t *Timer) endStep() {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch overrun := time.Since(t.stepEnd); {
	case t.pauses > 0, overrun < 0: // It is stopped, or has just been restarted.
	case overrun > late && t.limit > 0:
		t.run(max(t.left, min(t.limit, step)))
	case t.left > 0:
		t.run(t.left)
	default:
		t.expire()
	}
}

// WithTimeout returns a context that ends by a [Timer]. It has no Deadline, and
// when it times out its Err is [context.Canceled], so ask [TimedOut].
func WithTimeout(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	timer := AfterFunc(timeout, func() { cancel(context.DeadlineExceeded) })
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

// TimedOut reports whether a timeout or a deadline ended ctx.
func TimedOut(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), context.DeadlineExceeded)
}

// Sleep waits until this process has run for d. It reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	asleep, cancel := WithTimeout(ctx, d)
	defer cancel()
	<-asleep.Done()
	return ctx.Err() == nil
}
