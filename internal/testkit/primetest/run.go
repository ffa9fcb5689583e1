package primetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Under nohup, every command would inherit an ignored SIGHUP. A caught one is not inherited.
func init() {
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
}

// Command returns a prime command that is set to run in the world. Change it as
// needed and give it to [World.StartCommand].
func (w *World) Command(args ...string) *exec.Cmd {
	w.t.Helper()
	return w.Program(Binary(w.t), args...)
}

// Program is like [World.Command] for any other program.
func (w *World) Program(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = w.Dir, w.Environ()
	return cmd
}

// Run runs prime to its end, with no input.
func (w *World) Run(args ...string) Result {
	w.t.Helper()
	return w.Start(args...).Wait()
}

// RunInput runs prime to its end, with stdin as its input.
func (w *World) RunInput(stdin string, args ...string) Result {
	w.t.Helper()
	cmd := w.Command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return w.StartCommand(cmd).Wait()
}

// Start starts prime and does not wait for it.
func (w *World) Start(args ...string) *Process {
	w.t.Helper()
	return w.StartCommand(w.Command(args...))
}

// StartCommand starts cmd and captures whichever of its outputs are unset. Unless
// cmd says otherwise it leads a session, so it has a process group of its own and
// cannot reach the developer's terminal. It is killed when the test ends.
func (w *World) StartCommand(cmd *exec.Cmd) *Process {
	w.t.Helper()
	p := &Process{t: w.t, cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = apart()
	}
	cmd.WaitDelay = Patience / 3
	Check(w.t, cmd.Start())
	p.PID = cmd.Process.Pid
	go func() {
		defer close(p.done)
		p.err = cmd.Wait()
	}()
	w.t.Cleanup(p.Kill)
	return p
}

// A Process is a running command.
type Process struct {
	PID int

	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
	err            error
}

// Stdout returns what the process has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what the process has printed on stderr so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Running reports whether the process has yet to end.
func (p *Process) Running() bool { return !isClosed(p.done) }

// Kill ends the process, if it is still running, and waits for that.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it has usually ended
	<-p.done
}

// Signal signals the process alone.
func (p *Process) Signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("sending %v: %v\nstderr: %s", signal, err, p.Stderr())
	}
}

// Wait waits for the process to end. One that outlasts [Patience] ends the test.
func (p *Process) Wait() Result {
	p.t.Helper()
	result := Result{t: p.t, command: strings.Join(append([]string{filepath.Base(p.cmd.Path)}, p.cmd.Args[1:]...), " ")}
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("%s: still running after %v\nstderr: %s", excerpt(result.command), Patience, excerpt(p.Stderr()))
	}
	result.Stdout, result.Stderr, result.Exit = p.Stdout(), p.Stderr(), p.cmd.ProcessState.ExitCode()
	if errors.Is(p.err, exec.ErrWaitDelay) {
		p.t.Errorf("another process kept the output open\n%s", result)
	}
	return result
}

// A Result is how a command ended. Its Want methods return it, so they chain.
type Result struct {
	Stdout, Stderr string
	Exit           int // -1 after a fatal signal

	t       testing.TB
	command string
}

func (r Result) String() string {
	return fmt.Sprintf("$ %s\nexit: %d\nstdout: %s\nstderr: %s", excerpt(r.command), r.Exit, excerpt(r.Stdout), excerpt(r.Stderr))
}

// OK ends the test unless the command succeeded.
func (r Result) OK() Result {
	r.t.Helper()
	return r.WantExit(0)
}

// WantExit ends the test unless the command exited with code.
func (r Result) WantExit(code int) Result {
	r.t.Helper()
	if r.Exit != code {
		r.t.Fatalf("want exit %d\n%s", code, r)
	}
	return r
}

// WantStdout checks that stdout holds every one of parts.
func (r Result) WantStdout(parts ...string) Result {
	r.t.Helper()
	return r.want("stdout", r.Stdout, parts)
}

// WantStderr checks that stderr holds every one of parts.
func (r Result) WantStderr(parts ...string) Result {
	r.t.Helper()
	return r.want("stderr", r.Stderr, parts)
}

func (r Result) want(stream, text string, parts []string) Result {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Errorf("want %q on %s\n%s", excerpt(part), stream, r)
		}
	}
	return r
}

// WantNowhere checks that neither output holds any of parts.
func (r Result) WantNowhere(parts ...string) Result {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.Stdout, part) || strings.Contains(r.Stderr, part) {
			r.t.Errorf("want no %q in the output\n%s", excerpt(part), r)
		}
	}
	return r
}

// Decode reads stdout as JSON into value.
func (r Result) Decode(value any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), value); err != nil {
		r.t.Fatalf("stdout: %v\n%s", err, r)
	}
}

// output is a buffer that can be read while a process writes to it.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}
