package child

import "syscall"

// A session of its own also parts the program from the terminal: Ctrl-C misses
// it, and a prompt on /dev/tty fails at once instead of stopping it for ever.
func attributes(orphaned Fate) *syscall.SysProcAttr {
	signal := syscall.SIGKILL
	if orphaned == Resume {
		signal = syscall.SIGCONT
	}
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: signal}
}
