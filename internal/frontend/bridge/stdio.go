package bridge

import (
	"context"
	"os"
	"time"
)

// lastWords is how long the last replies may wait for a client to read them.
const lastWords = 250 * time.Millisecond

// ServeStdio serves the process that started this one until it leaves or ctx
// ends, and then closes the host.
func (s *Server) ServeStdio(ctx context.Context) error {
	finished := s.Serve(ctx, os.Stdin, os.Stdout)
	patience := time.After(lastWords)
	err := s.Host.Close()
	select {
	case <-finished:
	case <-patience:
	}
	return err
}
