package system

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

// DrainTime bounds the wait for output after the tree is dead, since a
// process that left the tree can hold the pipes open for ever.
const DrainTime = 250 * time.Millisecond

// A Process is a running program and its descendants.
type Process struct {
	Stdin, Stdout *os.File

	cmd     *exec.Cmd
	tree    *tree
	exited  chan struct{}
	gone    chan struct{}
	endTime time.Duration
}

// StartOptions says how to run a program.
type StartOptions struct {
	// Stderr receives everything that the program writes there.
	Stderr io.Writer
	// EndTime is how long the tree has between being asked to end and being killed.
	EndTime time.Duration
	// Orphaned is what the system does to the program if this process is killed.
	Orphaned Fate
}

// A Fate is what becomes of a program whose parent dies.
type Fate int

const (
	// Die kills it.
	Die Fate = iota
	// Resume wakes it if it was stopped. It is for a program that cleans up and
	// exits when its input ends. Windows kills this one too.
	Resume
)

// Start runs cmd. Once the program exits, the rest of its tree is ended too.
// An error says why the program cannot run, and does not repeat its name.
func Start(cmd *exec.Cmd, opts StartOptions) (*Process, error) {
	ours, theirs, err := newStreams()
	if err != nil {
		return nil, err
	}
	defer theirs.close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs.stdin, theirs.stdout, theirs.stderr
	tree := &tree{cmd: cmd}
	if err := tree.start(opts.Orphaned); err != nil {
		ours.close()
		return nil, startError(cmd, err)
	}

	p := &Process{
		Stdin:   ours.stdin,
		Stdout:  ours.stdout,
		cmd:     cmd,
		tree:    tree,
		exited:  make(chan struct{}),
		gone:    make(chan struct{}),
		endTime: opts.EndTime,
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		defer ours.stderr.Close()
		_, _ = io.Copy(opts.Stderr, ours.stderr)
	}()
	go func() {
		defer close(p.gone)
		_ = cmd.Wait() // The status stays in cmd.ProcessState.
		close(p.exited)
		tree.end(p.endTime)
		tree.release()
		_ = ours.stdin.Close()
		_ = ours.stdout.SetReadDeadline(time.Now().Add(DrainTime))
		_ = ours.stderr.SetReadDeadline(time.Now().Add(DrainTime))
		<-drained
	}()
	return p, nil
}

// ID names the tree to another process.
func (p *Process) ID() int { return p.cmd.Process.Pid }

// Gone is closed when the tree has ended and its stderr has been read.
func (p *Process) Gone() <-chan struct{} { return p.gone }

// Status says how the program ended, and why if that can be told from its
// file. It is valid once the process is gone.
func (p *Process) Status() string {
	// These are the statuses with which env reports a program that it cannot run.
	const cannotRun, notFound = 126, 127
	state := p.cmd.ProcessState
	if code := state.ExitCode(); code == cannotRun || code == notFound {
		if err := checkScript(p.cmd); err != nil {
			return state.String() + ": " + err.Error()
		}
	}
	return state.String()
}

// Stop closes the program's input and gives it the grace period to exit.
// Then the tree is asked to end, and at last killed.
func (p *Process) Stop(grace time.Duration) {
	_ = p.Stdin.Close()
	select {
	case <-p.exited:
	case <-time.After(grace):
		p.tree.end(p.endTime)
	}
	<-p.gone
}

// Kill ends the tree at once.
func (p *Process) Kill() { p.unlessGone(p.tree.kill) }

// Resume continues a tree that was suspended.
func (p *Process) Resume() { p.unlessGone(p.tree.resume) }

func (p *Process) unlessGone(act func()) {
	select {
	case <-p.gone: // The id may belong to someone else by now.
	default:
		act()
	}
}

// RunTree runs a command that has a context. If that ends, or this process dies, so do the
// command's children. Unlike [Start], it spares those that remain when the command exits.
func RunTree(cmd *exec.Cmd) error {
	tree := &tree{cmd: cmd}
	cmd.WaitDelay = DrainTime
	cmd.Cancel = func() error {
		tree.kill()
		return nil
	}
	if err := tree.start(Die); err != nil {
		return err
	}
	defer tree.release()
	if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// Detach starts a program that outlives this process and its terminal.
func Detach(cmd *exec.Cmd) error {
	if err := startDetached(cmd); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // If we outlive it, it must not stay a zombie.
	return nil
}

// streams are one side of a program's three standard pipes.
type streams struct{ stdin, stdout, stderr *os.File }

func newStreams() (ours, theirs streams, err error) {
	ours.stdin, theirs.stdin, err = PipeToChild()
	if err == nil {
		ours.stdout, theirs.stdout, err = PipeFromChild()
	}
	if err == nil {
		ours.stderr, theirs.stderr, err = PipeFromChild()
	}
	if err != nil {
		ours.close()
		theirs.close()
	}
	return ours, theirs, err
}

func (s streams) close() {
	for _, file := range []*os.File{s.stdin, s.stdout, s.stderr} {
		_ = file.Close()
	}
}
