// Package host connects a program to MCP servers.
//
// Start with [New]. A connection is named by its id: a server in the user's
// settings, or an account of a catalog service. It opens on first use, is
// reused, and reopens after a crash. Settings and credentials are checked on
// every call, so changes made by other processes take effect on the next one.
//
// Arguments, schemas and results are raw JSON, and keep every digit and
// unknown field. A tool call is sent at most once. Every failure is an [*Error].
package host

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/registry"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/termtext"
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
	// Shared is for a host that serves several callers in turn; see [Host.For].
	// It keeps a connection for each, where they need different ones. Otherwise
	// a caller's connection replaces the last caller's.
	Shared bool
}

// A Host is safe for concurrent use.
type Host struct {
	*core
	caller Caller
	onWarn func(string)
	warned *sync.Map // message to true
}

// core is what the hosts of all callers share.
type core struct {
	store   *store.Store
	plugins *registry.Registry
	pool    *conn.Pool
	errands errands
	log     hclog.Logger

	// secrets are redacted from errors and logs. Listings are data, so only the
	// subset that could not be mistaken for ordinary text is redacted from them.
	secrets, plainSecrets secret.Set

	servers sync.Map // id to its *parsedServer
	proofs  sync.Map // id to its proof
	// recording admits one call at a time to the records.
	recording chan struct{}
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
	return &Host{onWarn: o.Warn, warned: &sync.Map{}, core: &core{
		store:     s,
		plugins:   &registry.Registry{Store: s, Builtins: o.Builtins, Executable: o.Executable},
		pool:      &conn.Pool{Shared: o.Shared},
		log:       o.Logger,
		recording: make(chan struct{}, 1),
	}}, nil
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
func (h *Host) AgentDir() string { return h.store.Dir }

// Reload closes one connection, or all if id is empty, once the calls under way
// have finished. The next use opens it again.
func (h *Host) Reload(id string) { h.pool.Drop(id) }

// Close cancels the calls under way and stops every plugin and server. That
// takes at most 2.5 seconds, unless a token refresh has yet to be saved.
func (h *Host) Close() error {
	var closing sync.WaitGroup
	closing.Go(h.errands.close)
	h.pool.Close()
	closing.Wait()
	return nil
}

func (h *Host) warn(message string) {
	message = termtext.Line(h.secrets.Text(message))
	if _, before := h.warned.LoadOrStore(message, true); before {
		return
	}
	h.log.Warn(message)
	if h.onWarn != nil {
		h.onWarn(message)
	}
}
