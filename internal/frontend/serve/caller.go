package serve

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

const tasksExtension = "io.modelcontextprotocol/tasks"

// A caller is a client in its directory, as the host and a session know it.
type caller struct {
	*Server
	*guest
	// ctx ends when the client leaves or moves.
	ctx    context.Context
	end    context.CancelFunc
	host   *host.Host
	client *daemon.Client

	directory *directory
	offers    *offers
	// followed holds a *listener for each connection that the client is using.
	followed sync.Map
	// bareInfo is what the bare server last said of itself.
	bareInfo atomic.Pointer[host.ServerInfo]
}

// callerIn returns the client as a caller in dir, or in the server's own directory if that is empty.
func (g *guest) callerIn(dir string) *caller {
	s := g.server
	who := s.opts.Caller
	if dir != "" {
		who.Dir = dir
		if s.host.For(who).Identity().Profile == "" {
			// A root with no profile does not lift the one that applies where prime was started.
			who.Profile = s.host.Identity().Profile
		}
	}
	who.Declares = g.declaration()
	c := &caller{Server: s, guest: g}
	c.ctx, c.end = context.WithCancel(g.ctx)
	if !s.opts.Bare {
		c.directory, c.offers = s.scopeOf(who)
	} else {
		c.directory = s.directory
	}

	who.Client = cmp.Or(g.info.Get("name").Str, who.Client)
	if g.own != nil {
		who.Elicitation, who.Instance = false, "own" // The client has declared what it takes.
		c.client = daemon.Local(g.own.For(who))
	} else {
		c.client = s.session.KeepAliveClient(s.host, who)
	}
	c.host = c.client.Host()
	context.AfterFunc(c.ctx, func() { _ = c.client.Close() })
	return c
}

// retire ends a caller whose client has moved. Its calls go on.
func (c *caller) retire() {
	c.end()
	if c.own != nil {
		_ = c.host.CloseConnection(c.guest.ctx, "") // The copy in the new directory may need its locks.
	}
}

// needsOwnCopy reports whether a bare server is to run for this client alone, as it
// would without prime. A keepAlive server is shared, but never with a client's roots.
func (g *guest) needsOwnCopy() bool {
	s := g.server
	if !s.opts.Bare || g.peer == nil {
		return false
	}
	return g.offersRoots() || !isKeptAlive(s.host, s.opts.Connections[0])
}

func isKeptAlive(h *host.Host, id string) bool {
	entry, err := h.Server(id)
	return err == nil && entry.KeepAlive
}

// declaration is what servers are told of the client. Each difference needs a separate
// copy, so one that may be shared is told only of extensions, such as MCP Apps.
func (g *guest) declaration() string {
	s := g.server
	var params rawjson.Object
	if s.opts.Bare && (g.own != nil || !isKeptAlive(s.host, s.opts.Connections[0])) {
		params = params.With("protocolVersion", plainjson.Quote(g.version))
	}
	if g.own != nil {
		info := rawjson.ParseObject(rawjson.Bytes(g.info)).WithDefault("name", plainjson.Quote(serverName))
		params = params.With("capabilities", withoutSampling(g.capabilities)).
			With("clientInfo", info.WithDefault("version", plainjson.Quote(host.Version)).Bytes())
	} else if extensions := extensionsOf(g.capabilities); extensions != nil {
		params = params.With("capabilities", rawjson.Object{}.With("extensions", extensions).Bytes())
	}
	if params == nil {
		return ""
	}
	return string(params.Bytes())
}

// extensionsOf leaves out tasks, which prime waits for itself. It returns nil if no other is declared.
func extensionsOf(capabilities gjson.Result) []byte {
	extensions := without(rawjson.ParseObject(rawjson.Bytes(capabilities.Get("extensions"))), tasksExtension)
	if len(extensions) == 0 {
		return nil
	}
	return extensions.Bytes()
}

func withoutSampling(capabilities gjson.Result) []byte {
	return without(rawjson.ParseObject(rawjson.Bytes(capabilities)), "sampling").Bytes()
}
