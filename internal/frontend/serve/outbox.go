package serve

import "sync"

// maxBacklog is how many messages wait for a client that does not read. Later ones are dropped.
const maxBacklog = 10_000

// An outbox holds notifications and questions, in order, until a transport writes them.
type outbox struct {
	// filled is signalled when there is something to take.
	filled chan struct{}

	mu    sync.Mutex
	queue [][]byte
}

func newOutbox() *outbox { return &outbox{filled: make(chan struct{}, 1)} }

// post never blocks.
func (o *outbox) post(message []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.queue) < maxBacklog {
		o.queue = append(o.queue, message)
	}
	select {
	case o.filled <- struct{}{}:
	default:
	}
}

func (o *outbox) take() [][]byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	all := o.queue
	o.queue = nil
	return all
}
