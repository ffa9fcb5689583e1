//go:build unix

package system

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// notifySuspension reports true for each request to stop, and false for each to
// continue. It lasts for good: Go cannot give SIGTSTP its default action back.
func notifySuspension(report func(stop bool)) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGTSTP, syscall.SIGCONT)
	go func() {
		for received := range signals {
			report(received == syscall.SIGTSTP)
		}
	}()
}

func stopSelf() {
	_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // A process may always signal itself.
}

// CatchSignals returns the user's interrupts, and the system's requests to end. From
// then on a closed pipe fails the write, and does not kill us before we clean up.
func CatchSignals() (interrupts, ends <-chan os.Signal) {
	interrupted, ended := make(chan os.Signal, 2), make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	signal.Notify(ended, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(ended, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // Children would inherit it if it were ignored.
	return interrupted, ended
}

// PrepareTerminal makes the terminal act on escape sequences, as it always does here.
func PrepareTerminal() {}

// InBackground reports whether stdin is a terminal that another job has.
func InBackground() bool {
	group, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return err == nil && group != unix.Getpgrp()
}

// HideTyping stops the terminal on stdin from echoing, until restore is called.
// term.ReadPassword would do, but it cannot be interrupted or share stdin.
func HideTyping() (restore func(), err error) {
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
