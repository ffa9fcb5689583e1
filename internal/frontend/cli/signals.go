package cli

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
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
	// terminated ends at SIGTERM or SIGHUP, and interrupted also at SIGINT.
	terminated, interrupted context.Context
	// ignoresInterrupts is set for a command that no number of SIGINTs should end.
	ignoresInterrupts atomic.Bool
}

func catchSignals() *signals {
	system.CatchSuspension()
	terminated, terminate := context.WithCancel(context.Background())
	interrupted, interrupt := context.WithCancel(terminated)
	s := &signals{terminated: terminated, interrupted: interrupted}
	// Catching a signal takes a round trip to another thread, so the command starts meanwhile.
	go s.listen(terminate, interrupt)
	return s
}

func (s *signals) listen(terminate, interrupt func()) {
	ends, interrupts := make(chan os.Signal, 1), make(chan os.Signal, 2)
	signal.Notify(interrupts, os.Interrupt)
	signal.Notify(ends, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(ends, syscall.SIGHUP)
	}
	// A closed pipe then fails the write, and does not kill us before we clean up.
	// Ignoring the signal would do that too, but servers would inherit it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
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
