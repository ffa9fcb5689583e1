package cli

import (
	"context"
	"io"
	"time"
)

// abandonable runs work that may block for ever on another program, such as the
// far end of a pipe, and gives it up if it outlasts ctx by more than grace.
func abandonable[T any](ctx context.Context, grace time.Duration, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return result, err
	case <-time.After(grace):
		return none, ctx.Err()
	}
}

// An abandonableWriter keeps a reader that has stalled from making us deaf to signals.
type abandonableWriter struct {
	ctx context.Context
	w   io.Writer
}

func (a abandonableWriter) Write(p []byte) (int, error) {
	return abandonable(a.ctx, 500*time.Millisecond, func() (int, error) { return a.w.Write(p) })
}
