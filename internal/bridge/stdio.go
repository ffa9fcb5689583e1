package bridge

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// lastWords is how long the last replies may wait for a client to read them.
const lastWords = 250 * time.Millisecond

// ServeStdio serves the process that started this one, and then closes the host.
func (s *Server) ServeStdio() error {
	// These are caught and not ignored, which every server would inherit.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	finished := s.Serve(ctx, os.Stdin, os.Stdout)
	patience := time.After(lastWords)
	err := s.Host.Close()
	select {
	case <-finished:
	case <-patience:
	}
	return err
}
