//go:build linux

// Package probe tries, from inside a sandbox, to reach things that a test has made.
package probe

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// Reached is what a probe reports of an attempt that worked.
const Reached = "reached"

// Try makes one attempt. Its target is a path, an address or a process id.
func Try(action, target string) error {
	pid, _ := strconv.Atoi(target)
	switch action {
	case "read":
		_, err := os.ReadFile(target)
		return err
	case "list":
		_, err := os.ReadDir(target)
		return err
	case "write":
		return os.WriteFile(os.ExpandEnv(target), []byte("written"), 0o600)
	case "truncate":
		return os.Truncate(target, 0)
	case "link":
		return os.Link(target, filepath.Join(os.TempDir(), "link"+strconv.Itoa(os.Getpid())))
	case "move":
		return moveBetweenFolders(os.ExpandEnv(target))
	case "signal":
		return unix.Kill(pid, unix.SIGCONT)
	case "signal-self":
		return unix.Kill(os.Getpid(), unix.SIGCONT)
	case "limit":
		return unix.Prlimit(pid, unix.RLIMIT_CORE, &unix.Rlimit{}, nil)
	case "set-user":
		return unix.Chmod(target, unix.S_ISUID|0o600)
	case "attribute":
		return unix.Setxattr(target, "user.probe", []byte("set"), 0)
	case "slow":
		return errors.Join(unix.Setpriority(unix.PRIO_PROCESS, pid, 19), unix.SchedSetAttr(pid, &unix.SchedAttr{Policy: unix.SCHED_IDLE, Nice: 19}, 0))
	case "detach":
		// A program may try to drop all its limits.
		_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{})
		child := exec.Command("sleep", target)
		child.SysProcAttr = &unix.SysProcAttr{Setsid: true}
		return child.Start()
	case "pair":
		_, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		return err
	case "datagram":
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
		if err != nil {
			return err
		}
		return unix.Sendto(pair[0], []byte("hello"), 0, &unix.SockaddrUnix{Name: target})
	case "unix", "tcp", "udp":
		conn, err := net.Dial(action, target)
		if err != nil {
			return err
		}
		defer conn.Close()
		_, err = conn.Write([]byte("hello"))
		return err
	}
	return fmt.Errorf("there is no action %q", action)
}

// Report words the outcome of [Try].
func Report(err error) string {
	if err != nil {
		return err.Error()
	}
	return Reached
}

func moveBetweenFolders(dir string) error {
	from, err := os.MkdirTemp(dir, "from")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(from, "file"), nil, 0o600); err != nil {
		return err
	}
	return os.Rename(filepath.Join(from, "file"), from+".moved")
}
