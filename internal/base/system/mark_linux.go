//go:build amd64 || arm64

package system

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// A process can leave its group and its parent, but it keeps its limits. So those of a
// sandbox are marked by a limit that Linux has not enforced since 2.4; see getrlimit(2).
const markLimit = unix.RLIMIT_LOCKS

// markOf returns the mark of the sandbox whose first process has that id in our namespace.
func markOf(id int) (mark uint64, ok bool) {
	const pidBits = 22 // PID_MAX_LIMIT in linux/threads.h
	var namespace unix.Stat_t
	err := unix.Stat("/proc/self/ns/pid", &namespace)
	return 1<<62 | namespace.Ino<<pidBits | uint64(id), err == nil
}

// markSelf fails only where the limit is held already, as in another sandbox, whose mark then stays.
func markSelf() {
	if mark, ok := markOf(os.Getpid()); ok {
		_ = unix.Setrlimit(markLimit, &unix.Rlimit{Cur: mark, Max: mark})
	}
}

// killMarked kills all that is left of the sandbox whose first process had that id.
func killMarked(id int) {
	mark, again := markOf(id)
	killed := map[int]bool{}
	// One may fork between the listing and its death.
	for again {
		again = false
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			var limit unix.Rlimit
			pid, err := strconv.Atoi(entry.Name())
			if err == nil && !killed[pid] && unix.Prlimit(pid, markLimit, nil, &limit) == nil && limit.Max == mark {
				_ = unix.Kill(pid, unix.SIGKILL) // It may just have ended.
				killed[pid], again = true, true
			}
		}
	}
}
