//go:build unix

package pipes

import (
	"os"
	"syscall"
)

func isPipe(fd int) bool {
	var stat syscall.Stat_t
	return syscall.Fstat(fd, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFIFO
}

// adopt takes over an inherited pipe, and keeps it from our children.
func adopt(fd int) *os.File {
	syscall.CloseOnExec(fd)
	_ = syscall.SetNonblock(fd, true) // Deadlines and Close work only on such a file.
	return os.NewFile(uintptr(fd), "the pipe to the host")
}
