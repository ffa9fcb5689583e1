package system

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// LongestTypedLine is the number of bytes at which a terminal cuts a line.
const LongestTypedLine = 4095

const urlOpener = "xdg-open"

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

func signalWhenOrphaned(attr *syscall.SysProcAttr, signal syscall.Signal) { attr.Pdeathsig = signal }

// enlargePipe gives a pipe about the buffer of a Unix socket, if the user's quota
// allows. With the usual 64 KiB, its two ends wait for each other more often.
func enlargePipe(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 256<<10) }
