package mcpclient

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

// Together with cancelTime, these fit the host's 2.5 seconds for shutting down.
const (
	exitOnEOFTime  = time.Second
	exitOnTermTime = 600 * time.Millisecond
)

// commandTransport speaks to a server that it runs as a child process.
type commandTransport struct {
	session *session
	cmd     *exec.Cmd
}

func (t *commandTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	s := t.session
	if t.cmd.Env == nil {
		t.cmd.Env = s.target.ChildEnv
	}
	process, err := startServer(t.cmd, io.MultiWriter(&s.output, s.host.stderr()))
	if err != nil {
		return nil, err
	}
	s.child.Store(process)
	s.host.reportGroup(process.ID())
	link := &commandPipes{process: process, host: s.host, dir: t.cmd.Dir}
	return (&lineTransport{reader: link, writer: link, noise: &s.output}).Connect(ctx)
}

func startServer(cmd *exec.Cmd, stderr io.Writer) (*system.Process, error) {
	if cmd.Dir != "" {
		// Left to exec, a missing directory reads as a missing command.
		info, err := os.Stat(cmd.Dir)
		if err != nil || !info.IsDir() {
			return nil, pb.Errorf(pb.Error_UNAVAILABLE, "the working directory %s does not exist", cmd.Dir)
		}
	}
	name := cmd.Path
	if err := system.ResolveCommand(cmd); err != nil {
		e := pb.Errorf(pb.Error_UNAVAILABLE, "%v", err)
		if strings.ContainsAny(name, " \t") {
			e.Hint = `No shell reads the command. Give the program alone as "command", and its arguments as "args".`
		}
		return nil, e
	}
	process, err := system.Start(cmd, system.StartOptions{Stderr: stderr, EndTime: exitOnTermTime, Orphaned: system.Die})
	if err != nil {
		return nil, pb.Errorf(pb.Error_UNAVAILABLE, "cannot run %q: %v", name, err)
	}
	return process, nil
}

// commandPipes reports a broken pipe as the exit that caused it.
type commandPipes struct {
	process *system.Process
	host    *hostLink
	dir     string
	stdout  system.PipeGrowth
}

func (p *commandPipes) Read(buf []byte) (int, error) {
	n, err := p.process.Stdout.Read(buf)
	p.stdout.Note(p.process.Stdout, n)
	if err != nil {
		return n, p.exitError()
	}
	return n, nil
}

func (p *commandPipes) Write(data []byte) (int, error) {
	n, err := p.process.Stdin.Write(data)
	if err != nil {
		return n, p.exitError()
	}
	return n, nil
}

func (p *commandPipes) Close() error {
	p.process.Stop(exitOnEOFTime)
	if p.process.Stdout.Close() == nil {
		p.host.reportGroup(0)
	}
	return nil
}

func (p *commandPipes) exitError() error {
	p.process.Stop(exitOnEOFTime)
	e := pb.Errorf(pb.Error_CLOSED, "the server exited (%s)", p.process.Status())
	if _, err := os.Getwd(); p.dir == "" && errors.Is(err, fs.ErrNotExist) {
		e.Message += ", in a working directory that has been deleted"
		e.Hint = `Change to a directory that exists, or give the server a "cwd".`
	}
	return e
}
