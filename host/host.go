// Package host connects a program to MCP servers.
//
// Start with [New]. A connection is named by its id: a server in the user's
// settings, or an account of a catalog service. It opens on first use, is
// reused, and reopens after a crash. Settings and credentials are checked on
// every call, so changes made by other processes take effect on the next one.
//
// Arguments, schemas and results are raw JSON, and keep every digit and
// unknown field. A tool call is sent at most once. A method's error is an
// [*Error], unless it came from a function that the caller passed in.
package host

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/gate"
	"github.com/prime-mcp/prime/host/internal/listings"
	"github.com/prime-mcp/prime/host/internal/registry"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/sdk"
)

const (
	// Version is the release of prime.
	Version = sdk.Version
	// MaxMessageBytes bounds one message to or from a server.
	MaxMessageBytes = sdk.MaxMessageBytes
)

// Options configures a [Host].
type Options struct {
	// AgentDir holds settings and credentials. The default is
	// $PRIME_AGENT_CODING_AGENT_DIR, or else ~/.prime/agent.
	AgentDir string
	// Builtins are the plugins that Executable serves; see package builtin.
	Builtins []sdk.Info
	// Executable is run as each built-in plugin. The default is this program.
	Executable string
	// Logger receives the log of the host and its plugins. The default is silence.
	Logger hclog.Logger
	// Warn is told, once each, of faults that stop nothing, such as a skipped
	// catalog file. They are also logged.
	Warn func(message string)
	// Shared is for a host that serves several callers; see [Host.For]. Callers
	// share a connection unless their directories or variables call for separate
	// copies. Without it, a caller's connection replaces the last caller's.
	Shared bool
	// FollowChanges lists an open server's tools again as soon as it announces a
	// change, which keeps its stored listing current.
	FollowChanges bool
}

// A Host is safe for concurrent use.
type Host struct {
	*shared
	caller   Caller
	warnings *warnings
	// oneOff are the servers of [Host.WithServer].
	oneOff map[string]resolve.Entry
	// project is set by [Host.ForProject].
	project string
	// userScope is set by [Host.InUserScope].
	userScope bool
}

// shared is what the hosts of all callers have in common.
type shared struct {
	resolver   *resolve.Resolver
	client     *conn.Client
	gate       *gate.Gate
	listings   listings.Cache
	background backgroundTasks
	log        hclog.Logger
}

// New makes a host. It reads no file and starts no process. opts may be nil.
func New(opts *Options) (*Host, error) {
	var o Options
	if opts != nil {
		o = *opts
	}
	dir, err := agentDir(o.AgentDir)
	if err != nil {
		return nil, &Error{Code: CodeInvalidSettings, Message: "cannot find the agent directory: " + err.Error(), Hint: "Set HOME or PRIME_AGENT_CODING_AGENT_DIR."}
	}
	if o.Executable == "" {
		if o.Executable, err = os.Executable(); err != nil {
			return nil, &Error{Code: CodeFailed, Message: "cannot find this program's executable: " + err.Error()}
		}
	}
	if o.Logger == nil {
		o.Logger = hclog.NewNullLogger()
	}
	s := store.Open(dir)
	plugins := &registry.Registry{Store: s, Builtins: o.Builtins, Executable: o.Executable}
	return &Host{
		warnings: &warnings{log: o.Logger, to: o.Warn},
		shared: &shared{
			resolver: resolve.New(s, plugins),
			gate:     gate.New(s),
			client:   conn.NewClient(conn.Options{Logger: o.Logger, Shared: o.Shared, FollowChanges: o.FollowChanges}),
			log:      o.Logger,
		},
	}, nil
}

func agentDir(dir string) (string, error) {
	if dir == "" {
		dir = os.Getenv("PRIME_AGENT_CODING_AGENT_DIR")
	}
	if dir == "" {
		dir = "~/.prime/agent"
	}
	dir, err := tilde.Expand(dir)
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// AgentDir is the absolute path of the agent directory.
func (h *Host) AgentDir() string { return h.resolver.Store.Dir }

// Reload closes one connection, or all if id is empty, once the calls under way
// have finished. It does not wait. The next use opens the connection again.
func (h *Host) Reload(id string) { h.client.Drop(h.view().Key(id)) }

// CloseConnection is [Host.Reload] that waits until the servers have stopped.
func (h *Host) CloseConnection(ctx context.Context, id string) error {
	return failure.Worded(h.client.Drop(h.view().Key(id))(ctx))
}

// Close cancels the calls under way and stops every plugin and server. That
// takes at most 2.5 seconds, unless a token refresh has yet to be saved.
func (h *Host) Close() error {
	var closing sync.WaitGroup
	closing.Go(h.background.close)
	h.client.Close()
	closing.Wait()
	h.gate.Log.Close()
	return nil
}
