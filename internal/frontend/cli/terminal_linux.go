package cli

import "golang.org/x/sys/unix"

const (
	getTermios       = unix.TCGETS
	setTermios       = unix.TCSETS
	longestTypedLine = 4095
)
