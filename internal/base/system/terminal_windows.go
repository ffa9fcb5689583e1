package system

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/windows"
)

// LongestTypedLine is the number of bytes at which a terminal cuts a line.
const LongestTypedLine = 4094

// "cmd /c start" would act on the & in a URL.
const urlOpener = "rundll32 url.dll,FileProtocolHandler"

// No key suspends a program here.
func notifySuspension(func(stop bool)) {}
func stopSelf()                        {}

// CatchSignals returns the user's interrupts, and the system's requests to end,
// which come when the console closes or the user logs off.
func CatchSignals() (interrupts, ends <-chan os.Signal) {
	interrupted, ended := make(chan os.Signal, 2), make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	signal.Notify(ended, syscall.SIGTERM)
	return interrupted, ended
}

// PrepareTerminal makes the console act on escape sequences. Only a program's main code calls it.
func PrepareTerminal() {
	for _, output := range []windows.Handle{windows.Stdout, windows.Stderr} {
		var mode uint32
		if windows.GetConsoleMode(output, &mode) == nil {
			_ = windows.SetConsoleMode(output, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) // Windows 10 and later can.
		}
	}
}

// InBackground is false, since a console has no jobs.
func InBackground() bool { return false }

// HideTyping stops the console on stdin from echoing, until restore is called.
func HideTyping() (restore func(), err error) {
	var before uint32
	if err := windows.GetConsoleMode(windows.Stdin, &before); err != nil {
		return nil, err
	}
	if err := windows.SetConsoleMode(windows.Stdin, before&^windows.ENABLE_ECHO_INPUT); err != nil {
		return nil, err
	}
	return func() { _ = windows.SetConsoleMode(windows.Stdin, before) }, nil
}
