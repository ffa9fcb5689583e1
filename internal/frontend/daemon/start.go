package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/system"
)

// IdleVariable holds the idle time of a session that starts by itself.
const IdleVariable = "PRIME_MCP_KEEP_ALIVE"

// kindVariable tells a new session its kind. It could not work that out, as it
// leaves its starter's family of processes, and its file may be replaced.
const kindVariable = "PRIME_MCP_SESSION_KIND"

const (
	// automaticIdle outlasts a meeting or a long build, which a browser's logins
	// and open pages should survive.
	automaticIdle = 2 * time.Hour
	// lockTimeout is how long a holder of the lock has to start answering.
	lockTimeout  = 10 * time.Second
	pollInterval = 10 * time.Millisecond
)

// ParseIdle reads an idle time. The error completes a sentence that names its source.
func ParseIdle(text string) (time.Duration, error) {
	idle, err := time.ParseDuration(text)
	if err != nil || idle < time.Second {
		return 0, errors.New("takes a time of at least a second, with its unit, such as 90s, 30m or 8h")
	}
	return idle, nil
}

// Start makes sure that the session runs and serves every connection, and reports
// whether that is new. It ends after idle with no client. If it had started by
// itself, its servers keep their state. logLevel may be empty.
func (s *Session) Start(ctx context.Context, idle time.Duration, logLevel string) (status Status, started bool, err error) {
	status, err = s.ensure(ctx, idle, logLevel)
	if err != nil || !status.Automatic {
		return status, false, err
	}
	if err := os.WriteFile(s.address()+orderFile, []byte(idle.String()), system.Private); err != nil {
		return status, false, s.cannotStart(err)
	}
	status, err = s.Status(ctx)
	return status, true, err
}

// ensure launches a session unless one is running. Of several processes that race
// here, one takes the lock and the rest find its session.
func (s *Session) ensure(ctx context.Context, idle time.Duration, logLevel string) (Status, error) {
	deadline := time.Now().Add(lockTimeout)
	for {
		status, err := s.Status(ctx)
		if status.Running || err != nil {
			return status, err
		}
		lock, err := s.lock()
		switch {
		case err == nil:
			return s.launch(ctx, lock, idle, logLevel)
		case !errors.Is(err, system.ErrLocked):
			return status, s.cannotStart(err)
		case time.Now().After(deadline):
			return status, s.unreachable(err)
		}
		time.Sleep(pollInterval) // The holder is starting or ending.
	}
}

func (s *Session) cannotStart(cause error) *host.Error {
	return &host.Error{Code: host.CodeFailed, Message: fmt.Sprintf("cannot start session %q: %v", s.Name, cause)}
}

func (s *Session) launch(ctx context.Context, lock *system.Lock, idle time.Duration, logLevel string) (Status, error) {
	s.clearUp()
	err := s.spawn(lock, idle, logLevel)
	lock.Release()
	if err != nil {
		return Status{}, s.cannotStart(err)
	}
	status, err := s.Status(ctx)
	if err == nil && !status.Running {
		err = s.cannotStart(fmt.Errorf("it ended at once; see %s", s.address()+logFile))
	}
	return status, err
}

// spawn hands the lock and a listening socket to a new process, which calls
// [Session.Serve]. So there is no moment at which another could take its place,
// and nothing to poll for.
func (s *Session) spawn(lock *system.Lock, idle time.Duration, logLevel string) error {
	log, err := os.OpenFile(s.address()+logFile, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, system.Private)
	if err != nil {
		return err
	}
	defer log.Close()
	listener, err := system.ListenPrivate(s.address())
	if err != nil {
		return err
	}
	defer listener.Close()

	cmd := exec.Command(s.executable, "mcp", "session", "serve", "--idle", idle.String())
	if logLevel != "" {
		cmd.Args = append(cmd.Args, "--log-level", logLevel)
	}
	cmd.Dir, cmd.Stderr = "/", log
	kind, _ := json.Marshal(s.kind) // Strings always encode.
	cmd.Env = append(os.Environ(), kindVariable+"="+string(kind), "PRIME_AGENT_CODING_AGENT_DIR="+s.agentDir, NameVariable+"="+s.Name)
	return system.HandOver(cmd, lock, listener)
}
