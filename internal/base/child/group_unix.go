//go:build unix

package child

import (
	"syscall"
	"time"
)

// KillGroup kills the process group with the given id, if there is one.
func KillGroup(id int) {
	// To kill(2), -1 means every process and 0 means our own group.
	if id > 1 {
		_ = syscall.Kill(-id, syscall.SIGKILL)
	}
}

// endGroup sends a group SIGTERM, and SIGKILL if it outlasts the grace period.
func endGroup(id int, grace time.Duration) {
	if grace > 0 && syscall.Kill(-id, syscall.SIGTERM) != nil {
		return
	}
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); {
		if syscall.Kill(-id, 0) != nil {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
	KillGroup(id)
}

func canExecute(path string) bool {
	const execute = 0o1
	return syscall.Access(path, execute) == nil
}
