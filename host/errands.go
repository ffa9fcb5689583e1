package host

import (
	"context"
	"sync"
)

// errands are the operations whose plugins are not the pool's, such as a login.
type errands struct {
	mu      sync.Mutex
	cancels map[context.Context]context.CancelFunc
	closed  bool
	running sync.WaitGroup
}

// begin returns a context that also ends when the host closes. Closing then waits for done.
func (e *errands) begin(parent context.Context) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancel(parent)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		cancel()
		return ctx, cancel
	}
	if e.cancels == nil {
		e.cancels = map[context.Context]context.CancelFunc{}
	}
	e.cancels[ctx] = cancel
	e.running.Add(1)
	return ctx, func() {
		cancel()
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.cancels, ctx)
		e.running.Done()
	}
}

func (e *errands) close() {
	e.mu.Lock()
	e.closed = true
	for _, cancel := range e.cancels {
		cancel()
	}
	e.mu.Unlock()
	e.running.Wait()
}
