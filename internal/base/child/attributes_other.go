//go:build !linux

package child

import "syscall"

// Only Linux can signal a program when its parent dies.
func attributes(Fate) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}
