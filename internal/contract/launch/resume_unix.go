//go:build unix

package launch

import "syscall"

// Resume continues a plugin that a signal has stopped.
func (p *Process) Resume() {
	if p.runner == nil {
		return
	}
	select {
	case <-p.Gone():
	default:
		_ = syscall.Kill(-p.runner.process.ID(), syscall.SIGCONT) // It may just have ended.
	}
}
