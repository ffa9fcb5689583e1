package tui

import (
	"slices"
	"sync"

	"github.com/prime-mcp/prime/host"
)

const outputLines = 8

// serverOutput keeps the last lines that servers printed or logged, for the page
// that waits for them. A server may be asking the user to sign in there.
type serverOutput struct {
	mu    sync.Mutex
	lines []string
}

// add is for [host.Caller.Observe].
func (o *serverOutput) add(e host.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lines = append(o.lines[max(0, len(o.lines)-outputLines+1):], e.Text)
}

func (o *serverOutput) clear() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lines = nil
}

func (o *serverOutput) last() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.lines)
}
