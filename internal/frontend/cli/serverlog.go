package cli

import (
	"context"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host"
)

const (
	// stderrDelay is how long we must still be waiting after a server has written
	// to its stderr, before we show it. Most servers print a banner and get on.
	stderrDelay = 1500 * time.Millisecond
	// heldLines and shownLines bound how much of that is kept, and shown in one wait.
	heldLines  = 40
	shownLines = 200
)

// A serverLog shows on stderr what servers say outside their replies: warnings
// always, a local server's stderr while a person waits for it, and everything
// with --trace. It is safe for concurrent use.
type serverLog struct {
	trace bool
	// watched is set if stderr is a terminal.
	watched bool
	queue   lineQueue

	mu   sync.Mutex
	wait *stderrWait // nil unless we are waiting for a server
}

// A stderrWait holds back a server's stderr during one wait, until stderrDelay has passed.
type stderrWait struct {
	held     []string
	released bool
	shown    int
}

func newServerLog(status *statusLine) *serverLog {
	return &serverLog{watched: status.tty, queue: lineQueue{write: status.above}}
}

// observe is [host.Caller.Observe].
func (l *serverLog) observe(e host.Event) {
	switch e.Kind {
	case host.EventSent:
		l.queue.add(e.Connection + " → " + e.Text)
	case host.EventReceived:
		l.queue.add(e.Connection + " ← " + e.Text)
	case host.EventLog:
		if l.trace || isWarningOrWorse(e.Level) {
			l.queue.add(quoted(e.Connection, e.Level+": "+e.Text))
		}
	case host.EventStderr:
		if l.trace {
			l.queue.add(quoted(e.Connection, e.Text))
		} else if l.watched {
			l.hold(quoted(e.Connection, e.Text))
		}
	}
}

func isWarningOrWorse(level string) bool {
	switch level {
	case "warning", "error", "critical", "alert", "emergency":
		return true
	}
	return false
}

// quoted marks each line as a server's, so that none can pass for ours.
func quoted(connection, text string) string {
	return indentLines(text, connection+" │ ")
}

func (l *serverLog) beginWait() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wait = &stderrWait{}
}

// endWait drops the lines that are still held.
func (l *serverLog) endWait() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wait = nil
}

func (l *serverLog) hold(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	wait := l.wait
	switch {
	case wait == nil:
	case wait.released:
		l.show(line)
	default:
		if wait.held == nil {
			time.AfterFunc(stderrDelay, func() { l.release(wait) })
		}
		wait.held = append(wait.held[max(len(wait.held)+1-heldLines, 0):], line)
	}
}

func (l *serverLog) release(wait *stderrWait) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wait != wait {
		return
	}
	wait.released = true
	for _, line := range wait.held {
		l.show(line)
	}
}

func (l *serverLog) show(line string) {
	l.wait.shown++
	if l.wait.shown <= shownLines {
		l.queue.add(line)
	} else if l.wait.shown == shownLines+1 {
		l.queue.add("prime: the server has more on its stderr; --trace shows it all")
	}
}

// flush waits until the lines so far have been written.
func (l *serverLog) flush(ctx context.Context) { l.queue.flush(ctx) }

// stop flushes, and shows nothing more. So an error can be the last line of stderr.
func (l *serverLog) stop(ctx context.Context) {
	l.queue.stop()
	l.queue.flush(ctx)
}
