//go:build unix

package primetest

import "syscall"

// apart makes a command lead a session.
func apart() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func (w *World) accountVariables() map[string]string {
	return map[string]string{"HOME": w.Home, "TMPDIR": w.TempDir}
}

// SignalGroup signals the process's whole group, as a terminal does.
func (p *Process) SignalGroup(signal syscall.Signal) {
	p.t.Helper()
	if err := syscall.Kill(-p.PID, signal); err != nil {
		p.t.Fatalf("sending %v: %v\nstderr: %s", signal, err, p.Stderr())
	}
}
