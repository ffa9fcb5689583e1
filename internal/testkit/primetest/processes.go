package primetest

import (
	"os"
	"strings"
)

// A Running describes a live process.
type Running struct {
	PID, ParentPID int
	// Command and Env are the arguments and the environment, joined by spaces.
	Command, Env string
}

// Processes returns the live processes of this world: those that have one of its
// directories in their environment or arguments. HOME passes every allow-list, so
// that finds orphans too, which ancestry would not.
func (w *World) Processes() []Running {
	w.t.Helper()
	all, err := listProcesses()
	Check(w.t, err)
	var ours []Running
	for _, p := range all {
		if p.PID != os.Getpid() && strings.Contains(p.Command+p.Env, w.root+string(os.PathSeparator)) {
			ours = append(ours, p)
		}
	}
	return ours
}

// WantNoProcesses waits for the world's processes to end. Any that stay fail the
// test, and are killed.
func (w *World) WantNoProcesses() {
	w.t.Helper()
	var left []Running
	if poll(Patience, func() bool { left = w.Processes(); return len(left) == 0 }) {
		return
	}
	for _, p := range left {
		w.t.Errorf("process %d is still running: %s", p.PID, excerpt(p.Command))
		if process, err := os.FindProcess(p.PID); err == nil {
			_ = process.Kill() // it may have just ended
		}
	}
}
