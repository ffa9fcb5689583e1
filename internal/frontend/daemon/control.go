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
	adoptMethod  = "session.adopt"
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
	// Outdated is set if it runs another build than the one that asks.
	Outdated bool `json:"outdated,omitempty"`
	// Automatic is set if it started by itself, and so serves only keepAlive servers.
	Automatic   bool                  `json:"automatic,omitempty"`
	Connections []host.OpenConnection `json:"connections,omitzero"`
}

// A report is the result of statusMethod and adoptMethod.
type report struct {
	Status
	Build string `json:"build"`
}

// adoption is the arguments of adoptMethod.
type adoption struct {
	IdleTimeoutMs int64 `json:"idleTimeoutMs"`
}

// Status asks the session about itself, which does not count as using it.
func (s *Session) Status(ctx context.Context) (Status, error) {
	r, err := s.control(ctx, nil)
	return r.Status, err
}

// Stop ends the session, waits for its servers to end, and returns what it was.
// It also clears up after one that was killed.
func (s *Session) Stop(ctx context.Context) (Status, error) {
	r, err := s.control(ctx, func(client *bridge.Client, _ *report) error { return stop(ctx, client) })
	if s.clearUp() {
		err = nil
	}
	return r.Status, err
}

// clearUp removes the socket of a dead session, and reports whether there was one.
func (s *Session) clearUp() bool {
	if _, err := os.Lstat(s.link); err != nil {
		return false
	}
	lock, err := s.lock()
	if err != nil {
		return false
	}
	defer lock.Release()
	s.unlink()
	return true
}

// Restart closes a connection once its calls have finished, so that the next use
// opens it again. It returns what the session was before.
func (s *Session) Restart(ctx context.Context, id string) (Status, error) {
	r, err := s.control(ctx, func(client *bridge.Client, _ *report) error {
		_, err := client.Do(ctx, bridge.Reload.Method, bridge.Params{Connection: id, Wait: true}, nil)
		return err
	})
	return r.Status, err
}

// control asks for the session's report and then, if it is running, calls act
// on the same connection. So act never reaches a successor. act may be nil.
func (s *Session) control(ctx context.Context, act func(*bridge.Client, *report) error) (report, error) {
	absent := report{Status: Status{Name: s.Name}}
	conn, err := s.dial(ctx)
	if errors.Is(err, errNotRunning) {
		return absent, nil
	}
	if err != nil {
		return absent, s.unreachable(err)
	}
	client := bridge.NewClient(conn, "", host.Caller{})
	defer client.Close()
	defer context.AfterFunc(ctx, func() { client.Close() })()

	r, err := fetchReport(ctx, client, statusMethod, nil)
	if err == nil && act != nil {
		err = act(client, &r)
	}
	switch {
	case ctx.Err() != nil:
		return absent, ctx.Err()
	case hungUp(err):
		return absent, nil
	case err != nil:
		return absent, s.unreachable(err)
	}
	return r, nil
}

func fetchReport(ctx context.Context, client *bridge.Client, method string, arguments json.RawMessage) (r report, err error) {
	raw, err := client.Do(ctx, method, bridge.Params{Arguments: arguments}, nil)
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(raw, &r)
	r.Outdated = r.Build != ownBuild()
	return r, err
}

// stop returns once the session's process has ended.
func stop(ctx context.Context, client *bridge.Client) error {
	_, err := client.Do(ctx, stopMethod, bridge.Params{}, nil)
	if hungUp(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return client.Wait(stopTimeout)
}

// hungUp reports whether err is from a session that has ended.
func hungUp(err error) bool {
	lost, ok := errors.AsType[*bridge.LostError](err)
	return ok && !refused(err) && !errors.Is(lost.Cause, os.ErrDeadlineExceeded)
}

// refused reports whether err is from a session that would not admit us.
func refused(err error) bool {
	lost, ok := errors.AsType[*bridge.LostError](err)
	if ok {
		_, ok = errors.AsType[*host.Error](lost.Cause)
	}
	return ok
}

func (s *Session) unreachable(cause error) *host.Error {
	e := &host.Error{Code: host.CodeFailed, Message: fmt.Sprintf("cannot reach session %q: %v", s.Name, cause)}
	if errors.Is(cause, os.ErrPermission) {
		e.Hint = "A sandbox may be denying Unix sockets. Run this command outside it."
	} else if pid := system.LockHolder(s.lockPath()); pid > 0 {
		e.Hint = fmt.Sprintf(`If process %d is prime, end it with "kill -9 %[1]d". Then run "prime mcp session start".`, pid)
	}
	return e
}
