package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/card"
)

// A statusLine is the last line of a terminal on stderr, redrawn in place. Its
// methods may be called concurrently.
type statusLine struct {
	tty bool
	// hidden keeps the line from being drawn at all.
	hidden bool

	mu     sync.Mutex
	drawn  bool
	paused bool
}

func (s *statusLine) erase() {
	if s.drawn {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		s.drawn = false
	}
}

func (s *statusLine) draw(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.paused {
		fmt.Fprint(os.Stderr, "\r"+line+"\x1b[K")
		s.drawn = true
	}
}

// above writes text to stderr, in place of the line until it is next drawn.
func (s *statusLine) above(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	fmt.Fprint(os.Stderr, text)
}

// pause keeps the line off the screen, or lets it back.
func (s *statusLine) pause(paused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	s.paused = paused
}

// animate draws what render returns until stop is called. A quick command, or
// one whose stderr is no terminal, draws nothing.
func (s *statusLine) animate(render func(width int, elapsed time.Duration) string) (stop func()) {
	if !s.tty || os.Getenv("TERM") == "dumb" || s.hidden {
		return func() {}
	}
	start := time.Now()
	quit := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for delay := 200 * time.Millisecond; ; delay = 80 * time.Millisecond {
			select {
			case <-quit:
				return
			case <-time.After(delay):
				s.draw(render(terminalWidth(os.Stderr)-1, time.Since(start)))
			}
		}
	})
	return sync.OnceFunc(func() {
		close(quit)
		drawing.Wait()
		s.above("")
	})
}

// await runs work, and says what it is waiting for if that takes a while.
func await[T any](status *statusLine, what string, work func() (T, error)) (T, error) {
	defer status.animate(func(width int, elapsed time.Duration) string {
		return termtext.Clip(termtext.Line(fmt.Sprintf("%s %s · %ds", card.Spinner(elapsed), what, int(elapsed.Seconds()))), width)
	})()
	return work()
}
