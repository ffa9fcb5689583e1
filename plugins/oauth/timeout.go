package oauth

import (
	"context"
	"errors"
	"time"
)

var errTimedOut = errors.New("timed out")

// withTimeout is like [context.WithTimeout], but leaves out time for which the
// process was stopped. A reply that came meanwhile may hold the only copy of a
// rotated token, and must be read. The context's cause is errTimedOut.
func withTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	// A stop of any length uses up only the step that it falls in.
	const steps = 20
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for range steps {
			if sleep(ctx, limit/steps) != nil {
				return
			}
		}
		cancel(errTimedOut)
	}()
	return ctx, func() { cancel(nil) }
}

func timedOut(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errTimedOut) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
