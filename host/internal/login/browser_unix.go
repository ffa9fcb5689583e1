//go:build unix

package login

import (
	"os/exec"
	"runtime"
	"syscall"
)

func systemOpener() string {
	if runtime.GOOS == "darwin" {
		return "open"
	}
	return "xdg-open"
}

// detach lets the user's browser outlive a Ctrl-C.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
