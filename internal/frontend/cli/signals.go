package cli

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
)

// lastChance is how long a command may go on after a second Ctrl-C. A wrapper
// such as npx passes on a Ctrl-C that the terminal has also sent to us, and that
// should still end cleanly.
const lastChance = time.Second

// signals turns signals into the end of contexts. It is the only listener, as a
// later one would miss what came before it.
type signals struct {
	// terminated ends when the system asks us to, and interrupted also at Ctrl-C.
	terminated, interrupted context.Context
	// ignoresInterrupts is set for a command that no number of Ctrl-Cs should end.
	ignoresInterrupts atomic.Bool
}

func catchSignals() *signals {
	system.CatchSuspension()
	system.PrepareTerminal()
	terminated, terminate := context.WithCancel(context.Background())
	interrupted, interrupt := context.WithCancel(terminated)
	s := &signals{terminated: terminated, interrupted: interrupted}
	// Catching a signal takes a round trip to another thread, so the command starts meanwhile.
	go s.listen(terminate, interrupt)
	return s
}

func (s *signals) listen(terminate, interrupt func()) {
	interrupts, ends := system.CatchSignals()
	for {
		select {
		case <-ends:
			terminate()
		case <-interrupts:
			if s.interrupted.Err() != nil && !s.ignoresInterrupts.Load() {
				// Plugins and servers notice that we are gone, and end by themselves.
				time.AfterFunc(lastChance, func() { os.Exit(exitInterrupted) })
			}
			interrupt()
		}
	}
}
