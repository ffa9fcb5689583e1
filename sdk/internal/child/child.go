// Package child runs a program in a process group of its own, and sees to it
// that the whole group ends.
package child

import (
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// drainTime bounds the wait for output after the group is dead, since a
// process that left the group can hold the pipes open for ever.
const drainTime = 250 * time.Millisecond

// A Process is a running program and its descendants.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	cmd     *exec.Cmd
	exited  chan struct{}
	gone    chan struct{}
	termFor time.Duration
}

// Options says how to run a program.
type Options struct {
	// Stderr receives everything that the program writes there.
	Stderr io.Writer
	// TermFor is how long the group has between SIGTERM and SIGKILL.
	TermFor time.Duration
	// DieWithParent has the system kill the program if this process is killed,
	// where the system can. It is for programs that watch no lifeline.
	DieWithParent bool
}

// Start runs cmd. Once the program exits, the rest of its group is ended too.
func Start(cmd *exec.Cmd, opts Options) (*Process, error) {
	var ours, theirs [3]*os.File
	defer closeAll(&theirs)
	for i := range ours {
		r, w, err := os.Pipe()
		if err != nil {
			closeAll(&ours)
			return nil, err
		}
		if ours[i], theirs[i] = r, w; i == 0 {
			ours[i], theirs[i] = w, r
		}
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	cmd.SysProcAttr = attributes(opts.DieWithParent)
	if err := cmd.Start(); err != nil {
		closeAll(&ours)
		return nil, err
	}

	p := &Process{
		Stdin:   ours[0],
		Stdout:  ours[1],
		cmd:     cmd,
		exited:  make(chan struct{}),
		gone:    make(chan struct{}),
		termFor: opts.TermFor,
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		defer ours[2].Close()
		_, _ = io.Copy(opts.Stderr, ours[2])
	}()
	go func() {
		defer close(p.gone)
		_ = cmd.Wait() // The status stays in cmd.ProcessState.
		close(p.exited)
		p.endGroup()
		_ = ours[0].Close()
		_ = ours[1].SetReadDeadline(time.Now().Add(drainTime))
		_ = ours[2].SetReadDeadline(time.Now().Add(drainTime))
		<-drained
	}()
	return p, nil
}

// Group is the id of the program and of its process group.
func (p *Process) Group() int { return p.cmd.Process.Pid }

// Gone is closed when the group has ended and its stderr has been read.
func (p *Process) Gone() <-chan struct{} { return p.gone }

// Status says how the program ended. It is valid once the process is gone.
func (p *Process) Status() string { return p.cmd.ProcessState.String() }

// Stop closes the program's input and gives it the grace period to exit.
// Then the group gets SIGTERM, and at last SIGKILL.
func (p *Process) Stop(grace time.Duration) {
	_ = p.Stdin.Close()
	select {
	case <-p.exited:
	case <-time.After(grace):
		p.endGroup()
	}
	<-p.gone
}

// Kill ends the group at once.
func (p *Process) Kill() {
	select {
	case <-p.gone: // The id may belong to someone else by now.
	default:
		KillGroup(p.Group())
	}
}

func (p *Process) endGroup() {
	signal := syscall.SIGTERM
	for deadline := time.Now().Add(p.termFor); time.Now().Before(deadline); signal = 0 {
		if syscall.Kill(-p.Group(), signal) != nil {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
	KillGroup(p.Group())
}

// KillGroup kills the process group with the given id, if there is one.
func KillGroup(id int) {
	// To kill(2), -1 means every process and 0 means our own group.
	if id > 1 {
		_ = syscall.Kill(-id, syscall.SIGKILL)
	}
}

func closeAll(files *[3]*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
