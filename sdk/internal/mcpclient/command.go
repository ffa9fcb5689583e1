package mcpclient

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk/internal/child"
	"github.com/prime-mcp/prime/sdk/internal/pb"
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
	if t.cmd.Dir != "" {
		// Left to exec, a missing directory reads as a missing command.
		if info, err := os.Stat(t.cmd.Dir); err != nil || !info.IsDir() {
			return nil, pb.Errorf(pb.Error_UNAVAILABLE, "the working directory %s does not exist", t.cmd.Dir)
		}
	}
	process, err := child.Start(t.cmd, child.Options{Stderr: &s.output, TermFor: exitOnTermTime, DieWithParent: true})
	if err != nil {
		return nil, startError(t.cmd, err)
	}
	s.child.Store(process)
	s.host.reportGroup(process.Group())
	pipes := commandPipes{process, s.host}
	return (&lineTransport{reader: pipes, writer: pipes, noise: &s.output}).Connect(ctx)
}

func startError(cmd *exec.Cmd, err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return pb.Errorf(pb.Error_UNAVAILABLE, "the command %q was not found in PATH (%s)", cmd.Args[0], os.Getenv("PATH"))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return pb.Errorf(pb.Error_UNAVAILABLE, "cannot run %q: %v", cmd.Args[0], err)
}

// commandPipes reports a broken pipe as the exit that caused it.
type commandPipes struct {
	process *child.Process
	host    *hostLink
}

var _ io.ReadWriteCloser = commandPipes{}

func (p commandPipes) Read(buf []byte) (int, error) {
	n, err := p.process.Stdout.Read(buf)
	if err != nil {
		return n, p.exitError()
	}
	return n, nil
}

func (p commandPipes) Write(data []byte) (int, error) {
	n, err := p.process.Stdin.Write(data)
	if err != nil {
		return n, p.exitError()
	}
	return n, nil
}

func (p commandPipes) Close() error {
	p.process.Stop(exitOnEOFTime)
	if p.process.Stdout.Close() == nil {
		p.host.reportGroup(0)
	}
	return nil
}

func (p commandPipes) exitError() error {
	p.process.Stop(exitOnEOFTime)
	return pb.Errorf(pb.Error_CLOSED, "the server exited (%s)", p.process.Status())
}
