//go:build unix

package system

import (
	"os"
	"os/signal"
	"syscall"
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
