package mcpclient

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

const (
	maxStderrLine      = 4 << 10
	maxStderrPerSecond = 500
	// promptDelay is how long an unfinished line waits for its end. A server that
	// prints a prompt and then waits for the user never sends one.
	promptDelay = 300 * time.Millisecond
)

// stderr returns the writer for a local server's stderr. Its lines go to the
// host, and writing to it never blocks.
func (h *hostLink) stderr() io.Writer { return &h.stderrLines }

// A stderrRelay splits what it is given into lines and sends them in the
// background. It shortens long lines, and skips those that come too fast.
type stderrRelay struct {
	send func(line string)

	mu      sync.Mutex
	partial []byte      // the start of the line that is being written
	idle    *time.Timer // ends that line if the server does not
	queue   []string    // its first line is being sent
	sending sync.WaitGroup
	second  time.Time // when the current second began
	taken   int       // lines in that second
	skipped int
	closed  bool
}

func (r *stderrRelay) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for rest := p; len(rest) > 0; {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			r.extendLine(rest)
			break
		}
		r.extendLine(rest[:end])
		r.endLine()
		rest = rest[end+1:]
	}
	if r.idle == nil {
		r.idle = time.AfterFunc(promptDelay, r.flush)
	}
	r.idle.Reset(promptDelay)
	return len(p), nil
}

// flush sends the unfinished line, and says how many were skipped.
func (r *stderrRelay) flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endLine()
	r.reportSkipped()
}

// close sends what is left, and drops whatever is written later.
func (r *stderrRelay) close() {
	r.flush()
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.sending.Wait()
}

// extendLine keeps one byte more than the limit, to show that it was passed.
func (r *stderrRelay) extendLine(text []byte) {
	room := maxStderrLine + 1 - len(r.partial)
	r.partial = append(r.partial, text[:min(room, len(text))]...)
}

func (r *stderrRelay) endLine() {
	line := r.partial
	r.partial = r.partial[:0]
	if len(line) == 0 {
		return
	}
	if time.Since(r.second) >= time.Second {
		r.second, r.taken = time.Now(), 0
	}
	if r.taken >= maxStderrPerSecond || len(r.queue) >= maxStderrPerSecond {
		r.skipped++
		return
	}
	r.taken++
	if len(line) > maxStderrLine {
		// Cut between words, because redaction would miss half a secret.
		line = append(line[:bytes.LastIndexAny(line, " \t")+1], "…"...)
	}
	r.reportSkipped()
	r.enqueue(pb.ValidText(string(line)))
}

func (r *stderrRelay) reportSkipped() {
	if r.skipped > 0 && len(r.queue) <= maxStderrPerSecond {
		r.enqueue(fmt.Sprintf("[%d lines skipped]", r.skipped))
		r.skipped = 0
	}
}

func (r *stderrRelay) enqueue(line string) {
	if r.closed {
		return
	}
	r.queue = append(r.queue, line)
	if len(r.queue) == 1 {
		r.sending.Go(r.drain)
	}
}

func (r *stderrRelay) drain() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.queue) > 0 {
		line := r.queue[0]
		r.mu.Unlock()
		r.send(line)
		r.mu.Lock()
		r.queue = r.queue[1:]
	}
}
