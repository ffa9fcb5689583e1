// Package launch is the host's end of the plugin contract: it starts a plugin
// and calls it.
//
// Every failure is an *sdk.Error, or the error of a context that ended.
package launch

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/prime-mcp/prime/internal/base/pipes"
	"github.com/prime-mcp/prime/internal/contract/handshake"
	"github.com/prime-mcp/prime/internal/contract/pb"
	"github.com/prime-mcp/prime/sdk"
)

// exitTime is how long a plugin with no session has to exit by itself.
const exitTime = 250 * time.Millisecond

// Config says which plugin to start.
type Config struct {
	// Name is what errors and logs call the plugin.
	Name string
	// Path is the executable. It is never looked for in PATH.
	Path string
	Args []string
	// Dir is its working directory. It starts even if that has been deleted.
	Dir string
	// Environ is the host's environment. The plugin gets its sdk.Ambient part.
	// If $PRIME_MCP_REATTACH there names the plugin, nothing is started.
	Environ []string
	// Logger receives the plugin's log. It may be nil.
	Logger hclog.Logger
	// Redact is applied to each line of that log. It may be nil.
	Redact func(string) string
}

// A Process is a running plugin. Its methods may be called concurrently.
type Process struct {
	name   string
	conn   *grpc.ClientConn
	runner *processRunner // nil under a debugger
	stop   func(grace time.Duration)
	once   sync.Once
}

// Start runs a plugin and connects to it. ctx bounds only the start.
func Start(ctx context.Context, config Config) (*Process, error) {
	if socket := reattachSocket(config); socket != "" {
		return reattach(config.Name, socket)
	}
	if config.Logger == nil {
		config.Logger = hclog.NewNullLogger()
	}
	r := &processRunner{config: config, log: newPluginLog(config)}
	if err := r.start(); err != nil {
		return nil, r.failStart(err, false)
	}
	stopWatching := context.AfterFunc(ctx, r.process.Kill)
	p := &Process{name: config.Name, runner: r, stop: r.stop}
	err := p.connect()
	timedOut := !stopWatching()
	if err != nil || timedOut {
		defer p.Kill()
		return nil, r.failStart(err, timedOut)
	}
	return p, nil
}

// connect waits for the plugin's handshake, and attaches go-plugin's client.
func (p *Process) connect() error {
	r := p.runner
	address, err := r.awaitHandshake()
	if err != nil {
		return err
	}
	options := dialOptions()
	if address.Network() == pipes.Network {
		options = append(options, grpc.WithContextDialer(r.dialPipes))
	}
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: handshake.Config,
		Plugins:         handshake.Plugins(nil),
		Reattach: &plugin.ReattachConfig{
			Protocol:     plugin.ProtocolGRPC,
			Addr:         address,
			ReattachFunc: func() (runner.AttachedRunner, error) { return r, nil },
		},
		GRPCDialOptions: options,
		Logger:          hclog.NewNullLogger(),
		SyncStdout:      r.log,
		SyncStderr:      r.log,
	})
	p.stop = func(grace time.Duration) {
		r.stop(grace)
		client.Kill()
	}
	protocol, err := client.Client()
	if err != nil {
		return err
	}
	p.conn = protocol.(*plugin.GRPCClient).Conn
	return nil
}

func dialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithStaticStreamWindowSize(handshake.Window),
		grpc.WithStaticConnWindowSize(handshake.Window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(handshake.MaxRPCBytes), grpc.ForceCodecV2(pb.Codec())),
		grpc.WithUnaryInterceptor(hideCallDeadline),
		grpc.WithStreamInterceptor(hideStreamDeadline),
		grpc.WithDisableRetry(), // Retrying would keep a copy of every request.
		// The pipes cannot be dialled twice, so the one connection must last,
		// however long it is idle or either end is suspended.
		grpc.WithIdleTimeout(0),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: 24 * time.Hour}),
	}
}

// Debugged reports whether environ points at a running plugin of that name.
func Debugged(name string, environ []string) bool {
	return reattachSocket(Config{Name: name, Environ: environ}) != ""
}

func reattachSocket(config Config) string {
	for _, entry := range config.Environ {
		if list, ok := strings.CutPrefix(entry, handshake.ReattachVariable+"="); ok {
			for item := range strings.SplitSeq(list, ",") {
				if socket, ok := strings.CutPrefix(item, config.Name+"="); ok {
					return socket
				}
			}
		}
	}
	return ""
}

func reattach(name, socket string) (*Process, error) {
	conn, err := grpc.NewClient("unix:"+socket, append(dialOptions(), grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	if err != nil {
		return nil, sdk.Errorf(sdk.Unavailable, "plugin %s: $%s: %v", name, handshake.ReattachVariable, err)
	}
	return &Process{name: name, conn: conn, stop: func(time.Duration) { _ = conn.Close() }}, nil
}

// Describe asks the plugin about itself.
func (p *Process) Describe(ctx context.Context) (sdk.Info, error) {
	info, err := pb.NewPluginClient(p.conn).Describe(ctx, &pb.DescribeRequest{})
	if err != nil {
		return sdk.Info{}, p.broke(ctx, err)
	}
	if info.ProtocolVersion != handshake.Version {
		return sdk.Info{}, versionError(p.name, int(info.ProtocolVersion))
	}
	var features []sdk.Feature
	for _, feature := range info.Features {
		features = append(features, sdk.Feature(feature))
	}
	return sdk.Info{
		Name:        info.Name,
		Version:     info.Version,
		Description: info.Description,
		Options:     info.OptionsSchemaJson,
		Variables:   info.Variables,
		Kind:        sdk.Kind(info.Kind),
		Login:       info.Login,
		Features:    features,
	}, nil
}

// Gone is closed when the plugin's process has ended.
func (p *Process) Gone() <-chan struct{} {
	if p.runner == nil {
		return nil
	}
	return p.runner.process.Gone()
}

// Abandon closes the plugin's lifeline, as the death of the host would.
func (p *Process) Abandon() {
	if p.runner != nil {
		_ = p.runner.process.Stdin.Close()
	}
}

// Resume continues a plugin that was suspended.
func (p *Process) Resume() {
	if p.runner != nil {
		p.runner.process.Resume()
	}
}

// Stop asks the plugin to exit, and kills it if it does not do so promptly.
func (p *Process) Stop() { p.once.Do(func() { p.stop(exitTime) }) }

// Kill ends the plugin and its children at once.
func (p *Process) Kill() { p.once.Do(func() { p.stop(0) }) }
