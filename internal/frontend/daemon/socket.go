package daemon

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
)

const (
	// repairTimeout is how long a session has to replace a socket that was deleted.
	repairTimeout = 3 * time.Second
	pollInterval  = 10 * time.Millisecond
)

var errNotRunning = errors.New("no session is running")

// dial connects to the session. If its socket was deleted, dial waits for the new one.
func (s *Session) dial(ctx context.Context) (net.Conn, error) {
	deadline := time.Now().Add(repairTimeout)
	for {
		conn, err := system.DialPrivate(s.link)
		missing := errors.Is(err, fs.ErrNotExist)
		switch {
		case errors.Is(err, system.ErrNoListener), missing && !s.locked():
			return nil, errNotRunning
		case !missing, time.Now().After(deadline), ctx.Err() != nil:
			return conn, err
		}
		time.Sleep(pollInterval)
	}
}

// unlink removes the session's socket and marker. The lock must be held.
func (s *Session) unlink() {
	system.RemovePrivateSocket(s.link)
	_ = s.setAutomatic(false)
}
