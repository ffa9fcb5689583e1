package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

// IdleVariable holds the idle time of a session that starts by itself.
const IdleVariable = "PRIME_MCP_KEEP_ALIVE"

const (
	// automaticIdle outlasts a meeting or a long build, which a browser's logins
	// and open pages should survive.
	automaticIdle = 2 * time.Hour
	// lockTimeout is how long a holder of the lock has to start answering.
	lockTimeout = 10 * time.Second
)

// StartOptions describe a new session.
type StartOptions struct {
	// Idle is how long it lives with no client.
	Idle time.Duration
	// LogLevel may be empty.
	LogLevel string

	automatic bool
}

// ParseIdle reads an idle time. The error completes a sentence that names its source.
func ParseIdle(text string) (time.Duration, error) {
	idle, err := time.ParseDuration(text)
	if err != nil || idle < time.Second {
		return 0, errors.New("takes a time of at least a second, with its unit, such as 90s, 30m or 8h")
	}
	return idle, nil
}

// Start makes sure that a session of this build serves every connection, and
// reports whether that is new. It adopts a session that started by itself, so
// the servers there keep their state.
func (s *Session) Start(ctx context.Context, opts StartOptions) (status Status, started bool, err error) {
	adopted := false
	r, launched, err := s.ensure(ctx, &opts, func(client *bridge.Client, r *report) (err error) {
		switch {
		case r.Outdated:
			r.Running = false
			err = stop(ctx, client)
		case r.Automatic:
			arguments, _ := json.Marshal(adoption{opts.Idle.Milliseconds()}) // A number always encodes.
			*r, err = fetchReport(ctx, client, adoptMethod, arguments)
			adopted = err == nil
		}
		return err
	})
	return r.Status, launched || adopted, err
}

// startAutomatic makes sure that a session is there for keepAlive servers, and
// returns the build that it admits. It shares the session of another copy of
// prime, so that two installations do not end each other's servers, but it
// replaces an older release's.
func (s *Session) startAutomatic(ctx context.Context, idle time.Duration) (build string, launched bool, err error) {
	opts := StartOptions{Idle: idle, automatic: true}
	r, launched, err := s.ensure(ctx, &opts, func(client *bridge.Client, r *report) error {
		if !olderRelease(r.Version, host.Version) || r.Clients > 0 {
			return nil
		}
		if !r.Automatic {
			opts = StartOptions{Idle: time.Duration(r.IdleTimeoutMs) * time.Millisecond}
		}
		r.Running = false
		return stop(ctx, client)
	})
	if err == nil && olderRelease(r.Version, host.Version) {
		err = fmt.Errorf("session %q is busy with a command of prime %s", s.Name, r.Version)
	}
	return r.Build, launched, err
}

func olderRelease(version, than string) bool {
	numbers := func(version string) []int {
		n := make([]int, 3)
		_, _ = fmt.Sscanf(version, "%d.%d.%d", &n[0], &n[1], &n[2]) // A missing number is zero.
		return n
	}
	return slices.Compare(numbers(version), numbers(than)) < 0
}

// ensure launches a session unless one is running. One that is running is shown
// to review, which may stop it and change opts. Of several processes that race
// here, one takes the lock and the rest find its session.
func (s *Session) ensure(ctx context.Context, opts *StartOptions, review func(*bridge.Client, *report) error) (r report, launched bool, err error) {
	deadline := time.Now().Add(lockTimeout)
	for {
		r, err = s.control(ctx, review)
		if r.Running || (err != nil && s.locked()) || ctx.Err() != nil {
			return r, false, err
		}
		lock, err := s.lock()
		switch {
		case err == nil:
			r, err = s.launch(ctx, lock, *opts)
			return r, err == nil, err
		case !errors.Is(err, system.ErrLocked):
			return r, false, s.cannotStart(err)
		case time.Now().After(deadline):
			return r, false, s.unreachable(errLocked)
		}
		time.Sleep(pollInterval) // The holder is starting or ending.
	}
}

func (s *Session) cannotStart(cause error) *host.Error {
	return &host.Error{Code: host.CodeFailed, Message: fmt.Sprintf("cannot start session %q: %v", s.Name, cause)}
}

func (s *Session) launch(ctx context.Context, lock *system.Lock, opts StartOptions) (report, error) {
	s.unlink()
	err := s.spawn(lock, opts)
	if err != nil {
		s.unlink()
	}
	lock.Release()
	if err != nil {
		return report{}, s.cannotStart(err)
	}
	r, err := s.control(ctx, nil)
	if err == nil && !r.Running {
		err = s.cannotStart(fmt.Errorf("it ended at once; see %s", s.logPath()))
	}
	return r, err
}

// spawn hands the lock and a listening socket to a new process, which calls
// [Session.Serve]. So there is no moment at which another could take its place,
// and nothing to poll for.
func (s *Session) spawn(lock *system.Lock, opts StartOptions) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(s.logPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, system.Private)
	if err != nil {
		return err
	}
	defer log.Close()
	if err := s.setAutomatic(opts.automatic); err != nil {
		return err
	}
	listener, err := system.ListenPrivate(s.link)
	if err != nil {
		return err
	}
	defer listener.Close()

	cmd := exec.Command(executable, "mcp", "session", "serve", "--idle", opts.Idle.String())
	if opts.LogLevel != "" {
		cmd.Args = append(cmd.Args, "--log-level", opts.LogLevel)
	}
	cmd.Dir, cmd.Stderr = "/", log
	cmd.Env = append(os.Environ(), "PRIME_AGENT_CODING_AGENT_DIR="+s.agentDir, NameVariable+"="+s.Name)
	return system.HandOver(cmd, lock, listener)
}
