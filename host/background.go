package host

import (
	"context"
	"sync"
)

// backgroundTasks are the operations that run plugins outside the pool, such as a login.
type backgroundTasks struct {
	mu      sync.Mutex
	cancels map[context.Context]context.CancelFunc
	closed  bool
	running sync.WaitGroup
}

// begin returns a context that also ends when the host closes. Closing then waits for done.
func (b *backgroundTasks) begin(parent context.Context) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancel(parent)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		cancel()
		return ctx, cancel
	}
	if b.cancels == nil {
		b.cancels = map[context.Context]context.CancelFunc{}
	}
	b.cancels[ctx] = cancel
	b.running.Add(1)
	return ctx, func() {
		cancel()
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.cancels, ctx)
		b.running.Done()
	}
}

func (b *backgroundTasks) close() {
	b.mu.Lock()
	b.closed = true
	for _, cancel := range b.cancels {
		cancel()
	}
	b.mu.Unlock()
	b.running.Wait()
}
