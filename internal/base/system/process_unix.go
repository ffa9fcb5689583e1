//go:build unix

package system

import (
	"strings"
	"syscall"
	"time"
)

// ownTree gives a program a session, and so a process group, of its own. That also
// parts it from the terminal: Ctrl-C misses it, and a prompt on /dev/tty fails at
// once instead of stopping it for ever.
func ownTree(orphaned Fate) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	switch orphaned {
	case Die:
		signalWhenOrphaned(attr, syscall.SIGKILL)
	case Resume:
		signalWhenOrphaned(attr, syscall.SIGCONT)
	}
	return attr
}

// IsRunning reports whether a process of this user has that id.
func IsRunning(pid int) bool { return pid > 0 && syscall.Kill(pid, 0) == nil }

// KillTree kills the tree that has the given [Process.ID], if there is one.
func KillTree(id int) {
	// To kill(2), -1 means every process and 0 means our own group.
	if id > 1 {
		_ = syscall.Kill(-id, syscall.SIGKILL)
	}
}

// endTree sends a group SIGTERM, and SIGKILL if it outlasts the grace period.
func endTree(id int, grace time.Duration) {
	if grace > 0 && syscall.Kill(-id, syscall.SIGTERM) != nil {
		return
	}
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); {
		if syscall.Kill(-id, 0) != nil {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
	KillTree(id)
}

func resumeTree(id int) { _ = syscall.Kill(-id, syscall.SIGCONT) } // It may just have ended.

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
