package launch

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prime-mcp/prime/sdk"
	"github.com/prime-mcp/prime/sdk/internal/child"
	"github.com/prime-mcp/prime/sdk/internal/handshake"
	"github.com/prime-mcp/prime/sdk/internal/pb"
)

// processRunner runs a plugin for go-plugin. The stock runner would hand it the
// host's standard input and process group. This one gives it a group of its
// own, and for input a pipe whose end tells it that the host is gone.
type processRunner struct {
	ctx          context.Context
	config       Config
	log          *pluginLog
	handshakeEnv []string
	socketDir    string

	process   *child.Process
	firstLine string
	// started ends the watch on ctx, and reports whether that was in time.
	started func() bool
}

func newRunner(ctx context.Context, config Config) *processRunner {
	return &processRunner{ctx: ctx, config: config, log: newPluginLog(config), started: func() bool { return true }}
}

// Start runs the plugin and waits for its handshake line.
func (r *processRunner) Start(context.Context) error {
	path, err := filepath.Abs(r.config.Path)
	if err != nil {
		return err
	}
	cmd := exec.Command(path, r.config.Args...)
	cmd.Dir = r.config.Dir
	cmd.Env = append(sdk.Ambient(r.config.Environ), r.handshakeEnv...)
	cmd.Env = append(cmd.Env, handshake.LogLevelVariable+"="+r.log.level())
	if r.process, err = child.Start(cmd, child.Options{Stderr: r.log}); err != nil {
		return err
	}
	r.started = context.AfterFunc(r.ctx, r.process.Kill)

	pb.Prepare()
	stdout := bufio.NewReader(r.process.Stdout)
	line, _ := stdout.ReadSlice('\n') // go-plugin judges whatever came.
	r.firstLine = strings.TrimSpace(string(line))
	go func() {
		defer r.process.Stdout.Close()
		_, _ = io.Copy(r.log, stdout)
	}()
	return nil
}

func (r *processRunner) stop(grace time.Duration) {
	if r.process != nil {
		r.process.Stop(grace)
	}
}

// startError explains a failed start. The process is gone by now.
func (r *processRunner) startError(cause error, inTime bool) error {
	e := &sdk.Error{Kind: sdk.Closed, Detail: r.log.tail.String()}
	version, shookHands := offeredVersion(r.firstLine)
	switch {
	case r.process == nil:
		e.Message = fmt.Sprintf("cannot be started: %v", cause)
	case !inTime:
		e.Message = "did not finish starting in time"
	case shookHands && version != handshake.Version:
		return versionError(r.config.Name, version)
	case shookHands:
		e.Message = fmt.Sprintf("failed its handshake: %v", cause)
	case r.firstLine != "":
		e.Message = "printed something else before its handshake"
		e.Detail = strings.TrimSpace(r.firstLine + "\n" + e.Detail)
		e.Hint = "A plugin must keep standard output silent until it serves, and log to standard error."
	default:
		e.Message = fmt.Sprintf("exited before its handshake (%s)", r.process.Status())
	}
	e.Message = fmt.Sprintf("plugin %s (%s) %s", r.config.Name, r.config.Path, e.Message)
	return e
}

func (r *processRunner) Stdout() io.ReadCloser {
	return io.NopCloser(strings.NewReader(r.firstLine + "\n"))
}

// Stderr is empty, as go-plugin would log it unredacted and without a bound.
func (*processRunner) Stderr() io.ReadCloser { return io.NopCloser(strings.NewReader("")) }

func (r *processRunner) Wait(context.Context) error {
	<-r.process.Gone()
	return nil
}

func (r *processRunner) Kill(context.Context) error {
	if r.firstLine == "" {
		r.process.Stop(exitTime) // It is probably exiting, and its status tells why.
	}
	r.process.Kill()
	return nil
}

func (r *processRunner) ID() string {
	if r.process == nil {
		return ""
	}
	return strconv.Itoa(r.process.Group())
}

func (r *processRunner) Name() string                  { return r.config.Name }
func (*processRunner) Diagnose(context.Context) string { return "" }

func (*processRunner) PluginToHost(network, address string) (string, string, error) {
	// Without TLS, only a socket in our private directory keeps other users out.
	if network != "unix" {
		return "", "", fmt.Errorf("it listens on %s, and must use a Unix socket", network)
	}
	return network, address, nil
}

func (*processRunner) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
