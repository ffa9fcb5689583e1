//go:build unix

package system

import (
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// A tree is a program with a session, and so a process group, of its own. That also
// parts it from the terminal: Ctrl-C misses it, and a prompt on /dev/tty fails at
// once instead of stopping it for ever.
type tree struct{ cmd *exec.Cmd }

func (t *tree) start(orphaned Fate) error {
	signal := syscall.SIGKILL
	if orphaned == Resume {
		signal = syscall.SIGCONT
	}
	t.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	signalWhenOrphaned(t.cmd.SysProcAttr, signal)
	return t.cmd.Start()
}

func startDetached(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// IsRunning reports whether a process of this user has that id.
func IsRunning(pid int) bool { return pid > 0 && syscall.Kill(pid, 0) == nil }

// KillTree kills the tree that has the given [Process.ID], if there is one.
func KillTree(id int) {
	if id > 1 {
		killGroup(id)
		killMarked(id)
	}
}

func killGroup(id int) {
	// To kill(2), -1 means every process and 0 means our own group.
	if id > 1 {
		_ = syscall.Kill(-id, syscall.SIGKILL)
	}
}

// end sends the group SIGTERM, and SIGKILL if it outlasts the grace period.
func (t *tree) end(grace time.Duration) {
	id := t.cmd.Process.Pid
	if args := t.cmd.Args; len(args) > 1 && args[1] == SandboxArg {
		defer killMarked(id)
	}
	if grace > 0 && syscall.Kill(-id, syscall.SIGTERM) != nil {
		return
	}
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); {
		if syscall.Kill(-id, 0) != nil {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
	killGroup(id)
}

func (t *tree) kill()   { killGroup(t.cmd.Process.Pid) }
func (t *tree) resume() { _ = syscall.Kill(-t.cmd.Process.Pid, syscall.SIGCONT) } // It may just have ended.
func (*tree) release()  {}

// VariableName returns the one spelling of a name that the system takes for the same variable.
func VariableName(name string) string { return name }

// IsAccountVariable reports whether a variable describes the user's account, and so is one that any program may need.
func IsAccountVariable(name string) bool {
	switch name {
	case "HOME", "PATH", "TMPDIR", "TEMP", "TMP", "LOGNAME", "SHELL", "TERM", "USER",
		"LANG", "LANGUAGE", "LOCALE_ARCHIVE", "TZ", "TZDIR",
		"SSH_AUTH_SOCK", "GNUPGHOME", "GIT_CONFIG_GLOBAL":
		return true
	}
	return strings.HasPrefix(name, "LC_")
}
