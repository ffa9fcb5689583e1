package dirlock

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	// timeout outlasts the lock of another program that has just died.
	timeout     = staleAfter + 3*time.Second
	noticeAfter = time.Second
	// maxNotices keeps a wait in a long queue from naming every holder.
	maxNotices = 3

	firstPause, longestPause = 2 * time.Millisecond, 40 * time.Millisecond
)

// ErrBusy is wrapped by the error of a wait that gave up.
var ErrBusy = errors.New("gave up waiting")

type noticeKey struct{}

// WithNotice returns a context under which a long wait for a lock calls notify,
// to say whom it waits for.
func WithNotice(ctx context.Context, notify func(message string)) context.Context {
	return context.WithValue(ctx, noticeKey{}, notify)
}

// Notify passes message to the function that [WithNotice] put in ctx, if any.
func Notify(ctx context.Context, message string) {
	if notify, _ := ctx.Value(noticeKey{}).(func(string)); notify != nil {
		notify(message)
	}
}

// A heldError says who has the lock that an attempt did not get.
type heldError struct {
	// pid is zero unless the holder is known to be a prime.
	pid       int
	suspended bool
}

func (e *heldError) Error() string { return e.holder() + " holds the lock" }

func (e *heldError) holder() string {
	switch {
	case e.pid == 0:
		return "another program"
	case e.suspended:
		return fmt.Sprintf("a suspended prime (process %d)", e.pid)
	}
	return fmt.Sprintf("prime (process %d)", e.pid)
}

func (e *heldError) advice() string {
	if e.pid == 0 {
		return "try again when that program has finished"
	}
	return "if that process is suspended, resume it or end it"
}

// await repeats try for as long as it fails with a [*heldError]. It adds up its
// own pauses, so time for which we were suspended does not count as waiting.
func await[T any](ctx context.Context, path string, try func() (T, error)) (none T, _ error) {
	var waited time.Duration
	announced := map[heldError]bool{}
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		lock, err := try()
		held, isHeld := errors.AsType[*heldError](err)
		switch {
		case err == nil:
			return lock, nil
		case !isHeld:
			return none, fmt.Errorf("cannot take the lock %s: %w", path, err)
		case waited >= timeout:
			return none, fmt.Errorf("%w after %s for %s, which holds the lock %s; %s", ErrBusy, timeout, held.holder(), path, held.advice())
		case waited >= noticeAfter && len(announced) < maxNotices && !announced[*held]:
			announced[*held] = true
			Notify(ctx, fmt.Sprintf("waiting for %s, which holds the lock %s", held.holder(), path))
		}
		jittered := pause/2 + rand.N(pause/2)
		select {
		case <-ctx.Done():
		case <-time.After(jittered):
			waited += jittered
		}
	}
	return none, fmt.Errorf("waiting for the lock %s: %w", path, ctx.Err())
}
