//go:build !linux || !(amd64 || arm64)

package system

import (
	"fmt"
	"runtime"
)

// CheckSandbox says why this system cannot enforce a [Sandbox].
func CheckSandbox() error {
	return fmt.Errorf("the sandbox needs Linux on amd64 or arm64, and this is %s on %s", runtime.GOOS, runtime.GOARCH)
}

// Exec runs nothing on this system.
func (Sandbox) Exec(string, []string) error { return CheckSandbox() }

// Interpreter is needed only for a sandbox, and so finds nothing.
func Interpreter(string, []string) string { return "" }

func killMarked(int) {}
