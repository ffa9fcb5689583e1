package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/prime-mcp/prime/internal/base/suspend"
)

// catchSignals returns a context that ends at SIGTERM or SIGHUP, and one that
// also ends at SIGINT. It is the only listener, as a later one would miss what
// came before it. Signals are caught and not ignored, which servers would inherit.
func catchSignals() (terminated, interrupted context.Context) {
	suspend.Enable()
	terminated, terminate := context.WithCancel(context.Background())
	interrupted, interrupt := context.WithCancel(terminated)
	// Each signal costs a round trip to another thread, so the command starts meanwhile.
	go func() {
		ends, interrupts := make(chan os.Signal, 1), make(chan os.Signal, 1)
		signal.Notify(interrupts, os.Interrupt)
		signal.Notify(ends, syscall.SIGTERM)
		if !signal.Ignored(syscall.SIGHUP) { // as under nohup
			signal.Notify(ends, syscall.SIGHUP)
		}
		// A closed pipe then fails the write, and does not kill us before we clean up.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		for {
			select {
			case <-interrupts:
				interrupt()
			case <-ends:
				terminate()
			}
		}
	}()
	return terminated, interrupted
}
