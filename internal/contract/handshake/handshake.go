// Package handshake holds what both ends of a go-plugin link must agree on.
package handshake

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

const (
	// Release is the release of prime.
	Release = "0.3.0"
	// Version is the major version of the contract.
	Version = 1
	// MaxMessageBytes bounds one MCP message on every hop.
	MaxMessageBytes = 64 << 20
	// MaxRPCBytes leaves room for the envelope around the largest message.
	MaxRPCBytes = MaxMessageBytes + 1<<20
	// Window is the HTTP/2 flow-control window. Fixing it also turns off the
	// pings with which gRPC would size it, which cost a write on every call.
	Window = 4 << 20
	// LogLevelVariable tells a plugin what the host's log will keep.
	LogLevelVariable = "PRIME_PLUGIN_LOG"
	// ReattachVariable tells the host of plugins that run under a debugger.
	ReattachVariable = "PRIME_MCP_REATTACH"
)

// Config is go-plugin's handshake. The cookie is a courtesy to someone who
// runs a plugin by hand, not a defence.
var Config = plugin.HandshakeConfig{
	ProtocolVersion:  Version,
	MagicCookieKey:   "PRIME_PLUGIN_COOKIE",
	MagicCookieValue: "mcp",
}

// Plugins is the one-entry set that go-plugin wants. Only a server registers.
func Plugins(register func(*grpc.Server)) plugin.PluginSet {
	return plugin.PluginSet{"prime": services{register: register}}
}

type services struct {
	plugin.NetRPCUnsupportedPlugin
	register func(*grpc.Server)
}

func (s services) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	s.register(server)
	return nil
}

func (services) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}
