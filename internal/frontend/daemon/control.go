package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

// stopTimeout covers a token refresh that has to be saved first.
const stopTimeout = time.Minute

// The methods that a session adds to the bridge's.
const (
	statusMethod = "session.status"
	stopMethod   = "session.stop"
)

// Status describes a session. Only Name is set if it is not running.
type Status struct {
	Name    string `json:"name"`
	Running bool   `json:"running"`
	PID     int    `json:"pid,omitempty"`
	Socket  string `json:"socket,omitempty"`
	Version string `json:"version,omitempty"`
	// StartedAt and IdleSince are Unix milliseconds. IdleSince is zero while it has Clients.
	StartedAt     int64 `json:"startedAt,omitempty"`
	IdleSince     int64 `json:"idleSince,omitempty"`
	IdleTimeoutMs int64 `json:"idleTimeoutMs,omitempty"`
	Clients       int   `json:"clients,omitempty"`
	// Outdated is set if its program has been replaced, so that it ends with its last client.
	Outdated bool `json:"outdated,omitempty"`
	// Automatic is set if it started by itself, and so serves only keepAlive servers.
	Automatic   bool                  `json:"automatic,omitempty"`
	Connections []host.OpenConnection `json:"connections,omitzero"`
}

// Status asks the session about itself, which does not count as using it.
func (s *Session) Status(ctx context.Context) (Status, error) {
	return s.control(ctx, func(*bridge.Client) error { return nil })
}

// Stop ends the session, waits for its servers to end, and returns what it was.
// It also clears up after one that was killed.
func (s *Session) Stop(ctx context.Context) (Status, error) {
	status, err := s.control(ctx, func(client *bridge.Client) error {
		if _, err := client.Do(ctx, stopMethod, bridge.Params{}, nil); err != nil && !absent(err) {
			return err
		}
		return client.Wait(stopTimeout)
	})
	s.clearUp()
	if err == nil {
		host.ForgetState(s.stateDir())
	}
	return status, err
}

// Restart closes a connection once its calls have finished, so that the next use
// opens it again. It returns what the session was before.
func (s *Session) Restart(ctx context.Context, id string) (Status, error) {
	return s.control(ctx, func(client *bridge.Client) error {
		_, err := client.Do(ctx, bridge.Reload.Method, bridge.Params{Connection: id, Wait: true}, nil)
		return err
	})
}

// control asks for the session's status and then, if it is running, calls act
// on the same connection. So act never reaches a successor.
func (s *Session) control(ctx context.Context, act func(*bridge.Client) error) (Status, error) {
	status, err := s.askAndAct(ctx, act)
	switch {
	case ctx.Err() != nil:
		return Status{Name: s.Name}, ctx.Err()
	case absent(err):
		return Status{Name: s.Name}, nil
	case err != nil:
		return Status{Name: s.Name}, s.unreachable(err)
	}
	return status, nil
}

func (s *Session) askAndAct(ctx context.Context, act func(*bridge.Client) error) (status Status, err error) {
	conn, err := s.dial()
	if err != nil {
		return status, err
	}
	client := bridge.NewClient(conn, host.Caller{})
	defer client.Close()
	defer context.AfterFunc(ctx, func() { client.Close() })()

	raw, err := client.Do(ctx, statusMethod, bridge.Params{}, nil)
	if err != nil {
		return status, err
	}
	if err := json.Unmarshal(raw, &status); err != nil {
		return status, err
	}
	return status, act(client)
}

func (s *Session) unreachable(cause error) *host.Error {
	e := &host.Error{Code: host.CodeFailed, Message: fmt.Sprintf("cannot reach session %q: %v", s.Name, cause)}
	if errors.Is(cause, os.ErrPermission) {
		e.Hint = "A sandbox may be denying Unix sockets. Run this command outside it."
	} else if pid := system.LockHolder(s.address() + lockFile); pid > 0 {
		e.Hint = fmt.Sprintf(`If process %d is prime, end it with "kill -9 %[1]d". Then run "prime mcp session start".`, pid)
	}
	return e
}
