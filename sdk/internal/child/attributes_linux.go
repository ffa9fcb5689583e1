package child

import "syscall"

// A session of its own also parts the program from the terminal: Ctrl-C misses
// it, and a prompt on /dev/tty fails at once instead of stopping it for ever.
func attributes(dieWithParent bool) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if dieWithParent {
		attr.Pdeathsig = syscall.SIGKILL
	}
	return attr
}
