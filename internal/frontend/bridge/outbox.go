package bridge

import (
	"bufio"
	"sync"
	"sync/atomic"
)

// maxBacklog is how many lines may wait before updates are dropped. Other lines
// need no limit, since each answers a line that the client sent.
const maxBacklog = 10_000

// An outbox writes lines in order. Whoever finds it idle does the writing, and
// takes along what others add meanwhile. So a reply usually needs no second
// goroutine, and a client that stops reading holds up only one.
type outbox struct {
	w *bufio.Writer
	// broken is called when a write fails.
	broken func()
	// work counts the writer while there is one.
	work *workCount

	mu      sync.Mutex
	queue   []line
	writing bool
}

// send may block for as long as the client does not read.
func (o *outbox) send(l line) {
	if o.add(l, false) {
		o.flush()
	}
}

// post never blocks.
func (o *outbox) post(l line) {
	if o.add(l, false) {
		go o.flush()
	}
}

// update is like post, but drops the line if the client is far behind.
func (o *outbox) update(l line) {
	if o.add(l, true) {
		go o.flush()
	}
}

// add reports whether its caller has become the writer.
func (o *outbox) add(l line, droppable bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !droppable || len(o.queue) < maxBacklog {
		o.queue = append(o.queue, l)
	}
	if o.writing {
		return false
	}
	o.writing = true
	o.work.add()
	return true
}

func (o *outbox) flush() {
	defer o.work.done()
	for batch := o.take(); batch != nil; batch = o.take() {
		for _, l := range batch {
			l.writeTo(o.w)
		}
		if o.w.Flush() != nil {
			o.broken()
		}
	}
}

// take empties the queue. If it was empty, the caller is no longer the writer.
func (o *outbox) take() []line {
	o.mu.Lock()
	defer o.mu.Unlock()
	batch := o.queue
	o.queue, o.writing = nil, batch != nil
	return batch
}

// A workCount closes finished the first time that it falls to zero. Unlike a
// WaitGroup it may rise again, as a warning can come at any time.
type workCount struct {
	n        atomic.Int64
	once     sync.Once
	finished chan struct{}
}

func (w *workCount) add() { w.n.Add(1) }

func (w *workCount) done() {
	if w.n.Add(-1) == 0 {
		w.once.Do(func() { close(w.finished) })
	}
}
