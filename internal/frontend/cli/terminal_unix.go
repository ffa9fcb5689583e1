//go:build unix

package cli

import "golang.org/x/sys/unix"

// inBackground reports whether stdin is a terminal that another job has.
func inBackground() bool {
	group, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return err == nil && group != unix.Getpgrp()
}

// hideTyping stops the terminal on stdin from echoing, until restore is called.
// term.ReadPassword would do, but it cannot be interrupted or share stdin.
func hideTyping() (restore func(), err error) {
	before, err := unix.IoctlGetTermios(unix.Stdin, getTermios)
	if err != nil {
		return nil, err
	}
	hidden := *before
	hidden.Lflag &^= unix.ECHO
	if err := unix.IoctlSetTermios(unix.Stdin, setTermios, &hidden); err != nil {
		return nil, err
	}
	return func() { _ = unix.IoctlSetTermios(unix.Stdin, setTermios, before) }, nil
}
