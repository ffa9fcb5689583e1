package bridge

import (
	"context"
	"os"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
)

// drainTimeout is how long the last replies may wait for a client to read them.
const drainTimeout = 250 * time.Millisecond

// ServeStdio serves the process that started this one until it leaves or ctx
// ends, and then closes the host.
func (s *Server) ServeStdio(ctx context.Context) error {
	input, restore := system.BecomeRelay()
	defer restore()
	finished := s.Serve(ctx, input, os.Stdout)
	timeout := time.After(drainTimeout)
	err := s.Host.Close()
	select {
	case <-finished:
	case <-timeout:
	}
	return err
}
