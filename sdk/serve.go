package sdk

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"

	"github.com/prime-mcp/prime/internal/base/pipes"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/handshake"
	"github.com/prime-mcp/prime/internal/contract/pb"
	"github.com/prime-mcp/prime/sdk/internal/mcpclient"
)

// BuiltinArg is the hidden first argument with which a host runs its own
// binary as a plugin. The plugin's name follows it.
const BuiltinArg = "__plugin"

// Serve runs p as a plugin and never returns. When the host stops it or dies,
// Serve ends the session with the server, then its own process group.
//
// Given the argument --debug, it runs without a host, and prints the variable
// that makes a host use this process instead of starting one.
func Serve(p Plugin) {
	info := Describe(p)
	if info.Kind == "" {
		fatalf("%T is neither an sdk.Transport nor an sdk.Auth", p)
	}
	debugging := slices.Contains(os.Args[1:], "--debug")
	if !debugging && os.Getenv(handshake.Config.MagicCookieKey) != handshake.Config.MagicCookieValue {
		fatalf("This is the %s plugin %q for prime, which starts it when needed.\nInstall it with: prime mcp plugin install %s", info.Kind, info.Name, os.Args[0])
	}

	register, shutdown := services(p, info)
	if debugging {
		serveDebug(info.Name, register, shutdown)
	}

	level := hclog.LevelFromString(os.Getenv(handshake.LogLevelVariable))
	hclog.SetDefault(hclog.New(&hclog.LoggerOptions{Level: level, Output: os.Stderr, JSONFormat: true}))

	exitWithHost(shutdown)
	if conn, ok := pipes.Inherited(); ok {
		servePipes(conn, register)
	} else {
		serveSocket(register)
	}
	exit(shutdown)
}

// ServeBuiltin serves one of plugins, never to return, if a host started this
// process with [BuiltinArg]. Otherwise it does nothing. A program that embeds
// the host calls it first thing in main.
func ServeBuiltin(plugins ...Plugin) {
	if len(os.Args) < 3 || os.Args[1] != BuiltinArg {
		return
	}
	for _, p := range plugins {
		if p.Info().Name == os.Args[2] {
			// A plugin only passes messages on. With one thread to run them, none has
			// to wake another, which saves a third of its CPU in make bench.
			runtime.GOMAXPROCS(1)
			Serve(p)
		}
	}
	fatalf("there is no built-in plugin %q", os.Args[2])
}

func services(p Plugin, info Info) (register func(*grpc.Server), shutdown func()) {
	describer := describeServer{info: info}
	transport, ok := p.(Transport)
	if !ok {
		return func(s *grpc.Server) {
			pb.RegisterPluginServer(s, describer)
			pb.RegisterAuthServer(s, authServer{auth: p.(Auth)})
		}, func() {}
	}

	server := &mcpclient.Server{Ambient: Ambient(os.Environ()), Dial: transport.Dial}
	return func(s *grpc.Server) {
		pb.RegisterPluginServer(s, describer)
		pb.RegisterTransportServer(s, server)
	}, server.Shutdown
}

func newGRPCServer(opts []grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append(opts,
		grpc.ForceServerCodecV2(pb.Codec()),
		grpc.ConnectionTimeout(24*time.Hour), // The host may be suspended before it connects, and cannot do so twice.
		grpc.NumStreamWorkers(2),             // Workers keep their stacks, which a call would have to grow.
		grpc.MaxRecvMsgSize(handshake.MaxRPCBytes),
		grpc.StaticStreamWindowSize(handshake.Window),
		grpc.StaticConnWindowSize(handshake.Window),
	)...)
}

func exit(shutdown func()) {
	shutdown()
	removeSocketDir()
	// Whatever the plugin started without a group of its own goes with it.
	system.KillTree(os.Getpid())
	os.Exit(0)
}

func fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	os.Exit(1)
}

type describeServer struct {
	pb.UnimplementedPluginServer
	info Info
}

func (s describeServer) Describe(context.Context, *pb.DescribeRequest) (*pb.Info, error) {
	var features []string
	for _, feature := range s.info.Features {
		features = append(features, string(feature))
	}
	return &pb.Info{
		Name:              s.info.Name,
		Kind:              string(s.info.Kind),
		Version:           s.info.Version,
		Description:       s.info.Description,
		ProtocolVersion:   ProtocolVersion,
		OptionsSchemaJson: s.info.Options,
		Variables:         s.info.Variables,
		Login:             s.info.Login,
		Features:          features,
	}, nil
}
