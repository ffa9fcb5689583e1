//go:build unix

package system

import (
	"io/fs"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// BecomeRelay suits a process that only passes messages on, and returns its input.
// One thread then reads, works and writes, and no other has to be woken for a
// message. That saves about a third of the CPU for a call in make bench.
func BecomeRelay() (input *os.File, restore func()) {
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return os.Stdin, func() {}
	}
	// A read that blocks would hold the one thread, so the input must not block. If it
	// is also an output, as under socat, writes to that would then fail.
	for _, output := range []*os.File{os.Stdout, os.Stderr} {
		if other, err := output.Stat(); err == nil && os.SameFile(info, other) {
			return os.Stdin, func() {}
		}
	}
	own, err := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 3)
	if err != nil || unix.SetNonblock(own, true) != nil {
		return os.Stdin, func() {}
	}
	runtime.GOMAXPROCS(1)
	// A script may go on to read the same pipe.
	return os.NewFile(uintptr(own), os.Stdin.Name()), func() { _ = unix.SetNonblock(0, false) }
}
