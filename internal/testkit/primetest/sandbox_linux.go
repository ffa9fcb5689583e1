package primetest

import (
	"os/exec"
	"slices"
)

// Sandboxed changes cmd to run where Unix sockets are denied. flags are those
// of the sandbox command.
func (w *World) Sandboxed(cmd *exec.Cmd, flags ...string) *exec.Cmd {
	w.t.Helper()
	cmd.Args = slices.Concat([]string{"sandbox"}, flags, []string{cmd.Path}, cmd.Args[1:])
	cmd.Path = Build(w.t, "./internal/testkit/sandbox")
	return cmd
}
