package pipes

import (
	"os"

	"golang.org/x/sys/unix"
)

// bufferBytes is about what a Unix socket holds. With a pipe's usual 64 KiB,
// the two ends of a large message wait for each other more often.
const bufferBytes = 256 << 10

// enlarge grows a pipe's buffer, if the user's quota allows.
func enlarge(pipe *os.File) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, bufferBytes) })
}
