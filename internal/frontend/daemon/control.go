package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

const (
	// lockPatience is how long a holder of the lock has to start answering.
	lockPatience = 10 * time.Second
	// stopPatience covers a token refresh that has to be saved first.
	stopPatience = time.Minute
)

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
	// Outdated is set if it runs another build than the one that asks.
	Outdated bool `json:"outdated,omitempty"`
}

// A report is the result of statusMethod.
type report struct {
	Status
	Build string `json:"build"`
}

// Status asks the session about itself, which does not count as using it.
func (s *Session) Status(ctx context.Context) (Status, error) { return s.visit(ctx, false) }

// Stop ends the session, waits for its servers to end, and returns what it was.
// It also clears up after one that was killed.
func (s *Session) Stop(ctx context.Context) (Status, error) {
	status, err := s.visit(ctx, true)
	if _, missing := os.Lstat(s.link); missing == nil {
		if lock, err := s.lock(); err == nil {
			defer lock.Close()
			s.unlink()
			return status, nil
		}
	}
	return status, err
}

func (s *Session) visit(ctx context.Context, stop bool) (Status, error) {
	absent := Status{Name: s.Name}
	conn, err := s.dial()
	if errors.Is(err, errNotRunning) {
		return absent, nil
	} else if err != nil {
		return absent, s.unreachable(err)
	}
	client := bridge.NewClient(conn, "", host.Caller{})
	defer client.Close()
	defer context.AfterFunc(ctx, func() { client.Close() })()

	var r report
	raw, err := client.Do(ctx, statusMethod, bridge.Params{}, nil)
	if err == nil {
		err = json.Unmarshal(raw, &r)
	}
	if err == nil && stop {
		if _, err = client.Do(ctx, stopMethod, bridge.Params{}, nil); err == nil {
			err = client.Wait(stopPatience)
		} else if hungUp(err) {
			err = nil
		}
	}
	switch {
	case ctx.Err() != nil:
		return absent, ctx.Err()
	case hungUp(err):
		return absent, nil
	case err != nil:
		return absent, s.unreachable(err)
	}
	r.Outdated = r.Build != ownBuild()
	return r.Status, nil
}

// hungUp reports whether err is from a session that has ended.
func hungUp(err error) bool {
	lost, ok := errors.AsType[*bridge.LostError](err)
	if !ok {
		return false
	}
	_, refused := errors.AsType[*host.Error](lost.Cause)
	return !refused && !errors.Is(lost.Cause, os.ErrDeadlineExceeded)
}

func (s *Session) unreachable(cause error) *host.Error {
	e := &host.Error{Code: host.CodeFailed, Message: fmt.Sprintf("cannot reach session %q: %v", s.Name, cause)}
	if pid := s.holder(); pid > 0 {
		e.Hint = fmt.Sprintf(`If process %d is prime, end it with "kill -9 %[1]d". Then run "prime mcp session start".`, pid)
	}
	return e
}

// Start sees to it that a session of this build is running, and reports whether
// it started one. That is this program with args, which must call [Session.Serve].
func (s *Session) Start(ctx context.Context, args []string) (status Status, started bool, err error) {
	for deadline := time.Now().Add(lockPatience); ; {
		lock, err := s.lock()
		if err == nil {
			status, err = s.launch(ctx, lock, args)
			return status, err == nil, err
		} else if !errors.Is(err, errLocked) {
			return status, false, s.cannotStart(err)
		}

		switch status, err = s.Status(ctx); {
		case err != nil || status.Running && !status.Outdated:
			return status, false, err
		case time.Now().After(deadline):
			return status, false, s.unreachable(errLocked)
		case status.Outdated:
			if _, err := s.Stop(ctx); err != nil {
				return status, false, err
			}
		default:
			time.Sleep(10 * time.Millisecond) // The holder is starting or ending.
		}
	}
}

func (s *Session) cannotStart(cause error) *host.Error {
	return &host.Error{Code: host.CodeFailed, Message: fmt.Sprintf("cannot start session %q: %v", s.Name, cause)}
}

func (s *Session) launch(ctx context.Context, lock *os.File, args []string) (Status, error) {
	err := s.spawn(lock, args)
	if err != nil {
		s.unlink()
	}
	lock.Close()
	if err != nil {
		return Status{}, s.cannotStart(err)
	}
	status, err := s.Status(ctx)
	if err == nil && !status.Running {
		err = s.cannotStart(fmt.Errorf("it ended at once; see %s", s.logPath()))
	}
	return status, err
}

// spawn hands the lock and a listening socket to a new process. So there is no
// moment at which another could take its place, and nothing to poll for.
func (s *Session) spawn(lock *os.File, args []string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(s.logPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	listener, err := s.listen()
	if err != nil {
		return err
	}
	defer listener.Close()

	cmd := exec.Command(executable, args...)
	cmd.Dir, cmd.Stderr = "/", log
	cmd.Env = append(os.Environ(), "PRIME_AGENT_CODING_AGENT_DIR="+s.agentDir, NameVariable+"="+s.Name)
	cmd.ExtraFiles = []*os.File{lock, listener} // lockFD and listenerFD
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	// The pid is only for an error's hint.
	_ = lock.Truncate(0)
	_, _ = lock.WriteString(strconv.Itoa(cmd.Process.Pid))
	return cmd.Process.Release()
}
