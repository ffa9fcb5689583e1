//go:build unix

package secretstore

import (
	"os/exec"
	"syscall"
)

// runAsGroup makes cancelling cmd end its children too. It also parts cmd from
// the terminal, so a prompt there fails at once and takes nobody's input.
func runAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	dieWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
