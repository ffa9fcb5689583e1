//go:build unix && !linux

package secretstore

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}
