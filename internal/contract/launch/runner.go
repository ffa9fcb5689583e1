package launch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-plugin"

	"github.com/prime-mcp/prime/internal/base/pipes"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/handshake"
	"github.com/prime-mcp/prime/sdk"
)

// processRunner runs a plugin, and go-plugin then attaches to it. Left to start
// the plugin itself, go-plugin would hand it the host's standard input and
// process group, or insist on a writable temporary directory.
//
// The plugin's input is its lifeline: a pipe whose end tells it that the host is gone.
type processRunner struct {
	config  Config
	log     *pluginLog
	process *system.Process

	// The plugin is offered pipes and a directory for a socket. Its first line
	// says which it took.
	pipes     *pipes.Conn
	socketDir *system.TempDir
	firstLine string
	dialed    atomic.Bool
}

// start runs the plugin.
func (r *processRunner) start() error {
	path, err := filepath.Abs(r.config.Path)
	if err != nil {
		return err
	}
	ours, theirs, err := pipes.New()
	if err != nil {
		return err
	}
	defer theirs.Close()
	r.pipes = ours

	cmd := exec.Command(path, r.config.Args...)
	cmd.Dir = r.config.Dir
	cmd.Env = append(sdk.Ambient(r.config.Environ),
		handshake.Config.MagicCookieKey+"="+handshake.Config.MagicCookieValue,
		"PLUGIN_PROTOCOL_VERSIONS="+strconv.Itoa(handshake.Version),
		handshake.LogLevelVariable+"="+r.log.level(),
	)
	theirs.Offer(cmd)
	// This program's own plugins take the pipes. Any other may need a socket.
	if self, _ := os.Executable(); path != self {
		r.socketDir, _ = system.NewTempDir() // Without one, the pipes may still do.
	}
	if r.socketDir != nil {
		cmd.Env = append(cmd.Env, plugin.EnvUnixSocketDir+"="+r.socketDir.Path)
	}

	// A caller whose directory was deleted passes on a deleted one, as a shell
	// does. In any real directory, a server's relative paths would name other files.
	if _, err := os.Stat(cmd.Dir); cmd.Dir != "" && errors.Is(err, fs.ErrNotExist) {
		standIn, err := system.NewTempDir()
		if err != nil {
			return fmt.Errorf("the working directory %s does not exist", cmd.Dir)
		}
		defer standIn.Remove()
		cmd.Dir = standIn.Path
	}
	r.process, err = system.Start(cmd, system.StartOptions{Stderr: r.log, Orphaned: system.Resume})
	return err
}

// awaitHandshake reads the plugin's first line, and returns where it serves.
func (r *processRunner) awaitHandshake() (net.Addr, error) {
	stdout := bufio.NewReader(r.process.Stdout)
	first, _ := stdout.ReadSlice('\n') // Whatever came is judged below.
	r.firstLine = strings.TrimSpace(string(first))
	go func() {
		defer r.process.Stdout.Close()
		_, _ = io.Copy(r.log, stdout)
	}()

	line, ok := handshake.ParseLine(r.firstLine)
	switch {
	case !ok:
		return nil, errors.New("it printed no handshake line")
	case line.CoreVersion != plugin.CoreProtocolVersion || line.Version != handshake.Version:
		return nil, fmt.Errorf("its line must begin with %d|%d", plugin.CoreProtocolVersion, handshake.Version)
	case line.Protocol != plugin.ProtocolGRPC:
		return nil, fmt.Errorf("it speaks %q, and must speak grpc", line.Protocol)
	case line.Network == pipes.Network:
		r.socketDir.Remove()
		return pipes.Addr{}, nil
	case line.Network == "unix":
		_ = r.pipes.Close()
		return &net.UnixAddr{Net: "unix", Name: line.Address}, nil
	}
	// Without TLS, a port would let other users in.
	return nil, fmt.Errorf("it listens on %s, and must use the pipes or a Unix socket", line.Network)
}

// dialPipes is gRPC's dialer for a plugin that took the pipes.
func (r *processRunner) dialPipes(context.Context, string) (net.Conn, error) {
	if r.dialed.Swap(true) {
		return nil, errors.New("the pipes to the plugin are closed")
	}
	return r.pipes, nil
}

// stop ends the plugin, if it started, and frees what it was offered.
func (r *processRunner) stop(grace time.Duration) {
	if r.process != nil {
		r.process.Stop(grace)
	}
	if r.pipes != nil {
		_ = r.pipes.Close()
	}
	r.socketDir.Remove()
}

// The methods below are go-plugin's runner.AttachedRunner.

func (r *processRunner) Wait(context.Context) error {
	<-r.process.Gone()
	// A descendant that left the group may still hold the plugin's end.
	_ = r.pipes.SetDeadline(time.Now().Add(system.DrainTime))
	return nil
}

func (r *processRunner) Kill(context.Context) error {
	r.process.Kill()
	return nil
}

func (r *processRunner) ID() string { return strconv.Itoa(r.process.ID()) }

func (*processRunner) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (*processRunner) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
