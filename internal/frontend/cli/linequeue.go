package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// queuedLines is how many lines may wait to be written.
const queuedLines = 10_000

// A lineQueue writes lines from a goroutine of its own, so that a slow reader of
// stderr holds up no connection. When it is full it drops lines, and says so.
type lineQueue struct {
	write func(text string)

	mu      sync.Mutex
	next    *lineBatch // the batch that takes new lines, or nil
	latest  *lineBatch
	stopped bool
}

// A lineBatch is the lines that arrived while the batch before it was being written.
type lineBatch struct {
	lines   []string
	dropped int
	written chan struct{}
}

func (q *lineQueue) add(line string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.stopped {
		return
	}
	if q.next == nil {
		q.next = &lineBatch{written: make(chan struct{})}
		go q.writeAfter(q.latest)
		q.latest = q.next
	}
	if len(q.next.lines) < queuedLines {
		q.next.lines = append(q.next.lines, termtext.Clean(line))
	} else {
		q.next.dropped++
	}
}

func (q *lineQueue) writeAfter(previous *lineBatch) {
	if previous != nil {
		<-previous.written
	}
	q.mu.Lock()
	batch := q.next
	q.next = nil
	q.mu.Unlock()

	defer close(batch.written)
	q.write(strings.Join(batch.lines, "\n") + "\n")
	if batch.dropped > 0 {
		q.write("prime: warning: stderr could not keep up with the server; dropped " + termtext.Count(batch.dropped, "line") + "\n")
	}
}

// flush waits until the lines so far have been written, or soon after ctx ends.
func (q *lineQueue) flush(ctx context.Context) {
	q.mu.Lock()
	batch := q.latest
	q.mu.Unlock()
	if batch != nil {
		_, _ = abandonable(ctx, 500*time.Millisecond, func() (struct{}, error) { return <-batch.written, nil })
	}
}

// stop makes the queue ignore any further lines.
func (q *lineQueue) stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = true
}

// queueStderr sends all that the program writes to stderr through a queue, for a
// server whose client may never read that. finish gives the last lines a moment.
func queueStderr() (finish func() error) {
	r, w, err := os.Pipe()
	if err != nil {
		return func() error { return nil }
	}
	stderr, drained := os.Stderr, make(chan struct{})
	queue := &lineQueue{write: func(text string) { fmt.Fprint(stderr, text) }}
	os.Stderr = w
	go func() {
		defer close(drained)
		for lines := bufio.NewReader(r); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			queue.add(strings.TrimSuffix(line, "\n"))
		}
	}()
	return func() error {
		_ = w.Close()
		<-drained
		ended, end := context.WithCancel(context.Background())
		end()
		queue.flush(ended)
		return nil
	}
}
