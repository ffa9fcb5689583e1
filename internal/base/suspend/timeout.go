// Package suspend keeps work safe when its process is suspended.
//
// [Hold] makes Ctrl-Z wait for work that others wait for. SIGSTOP cannot be made
// to wait, so [WithTimeout] does not count the time for which it lasts.
package suspend

import (
	"context"
	"time"
)

const (
	// step is the most that one suspension can take from a timeout.
	step = time.Second
	// late is how far a timer must overrun to show that we were suspended.
	late = 100 * time.Millisecond
)

// WithTimeout returns a context that ends once this process has run for
// timeout. After a suspension, it leaves time to read a reply that has arrived.
//
// The context has no Deadline. When it times out, its [context.Cause] is
// [context.DeadlineExceeded], and its Err is [context.Canceled].
func WithTimeout(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		if Sleep(ctx, timeout) {
			cancel(context.DeadlineExceeded)
		}
	}()
	return ctx, func() { cancel(nil) }
}

// Sleep waits until this process has run for d. It reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	for left := d; left > 0; {
		wait, start := min(left, step), time.Now()
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return false
		}
		left -= wait
		if time.Since(start) > wait+late {
			left = max(left, min(d, step))
		}
	}
	return true
}
