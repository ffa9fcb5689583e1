package system

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// LongestTypedLine is the number of bytes at which a terminal cuts a line.
const LongestTypedLine = 1023

const urlOpener = "open"

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

// macOS can neither signal a program when its parent dies, nor size a pipe.
func signalWhenOrphaned(*syscall.SysProcAttr, syscall.Signal) {}
func enlargePipe(uintptr)                                     {}
