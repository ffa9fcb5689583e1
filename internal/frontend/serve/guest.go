package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

const (
	// idleTimeout ends an HTTP client that has had no request open for this long.
	idleTimeout = 30 * time.Minute
	// rootsTimeout is how long a client's requests wait for it to name its roots.
	rootsTimeout = 2 * time.Second
	// stdioKey is what the one modern client on stdio is known by.
	stdioKey = ""
)

// A guest is one client, for as long as it stays.
type guest struct {
	server *Server
	// peer is nil for a modern client over HTTP. It has no session, so all that give
	// the same name and extensions are one guest.
	peer *peer
	// ctx ends when the client leaves. gone is closed once its own servers have stopped.
	ctx   context.Context
	leave context.CancelFunc
	gone  chan struct{}

	// These are what the client declared when it arrived.
	version      string
	capabilities gjson.Result
	info         gjson.Result
	// own runs the copy of a bare server that is this client's alone. It is nil if there is none.
	own *host.Host

	// current changes with the client's directory, and placed is closed once that is known.
	current    atomic.Pointer[caller]
	placed     chan struct{}
	markPlaced func()
	moving     sync.Mutex
	// move ends when the client's latest change of roots has been followed.
	move atomic.Pointer[context.Context]
	// greeted is closed when a legacy client has sent notifications/initialized.
	greeted chan struct{}
	// level is the log level that a legacy client has set.
	level atomic.Pointer[string]
	// waiting takes a server's questions that a modern client can only be asked during a request.
	waiting chan *question

	links links
	// approved holds the next rounds of approved calls; see [caller.callBare].
	approved sync.Map
	// listening holds the open subscriptions/listen requests that hear prime's own lists change.
	listening sync.Map
	// subscribed holds, for each of a legacy client's resources, the function that unsubscribes.
	subscribed sync.Map

	mu sync.Mutex
	// unsaid are the notices that the next result of a tool is to carry.
	unsaid []string
	open   int
	idle   *time.Timer
}

// guestOf returns the client behind a request. It is nil for a ping before the handshake.
func (p *peer) guestOf(r *request) *guest {
	s := p.server
	switch {
	case r.isModern():
		info := rawjson.View(r.meta.Get(mcp.MetaKeyClientInfo))
		if p.overStdio {
			return s.modernGuest(stdioKey, func() *guest { return s.newGuest(p, r, info) })
		}
		key := "\x00" + info.Get("name").Str + "\x00" + string(extensionsOf(r.capabilities))
		return s.modernGuest(key, func() *guest { return s.newGuest(nil, r, info) })
	case r.method == methodInitialize:
		g := s.newGuest(p, r, r.param("clientInfo"))
		p.guest.Store(g)
		s.dismiss(stdioKey) // It may have tried the modern era first.
		s.admitGuest(p, g)
		return g
	}
	return p.guest.Load()
}

// newGuest starts nothing. p may be nil.
func (s *Server) newGuest(p *peer, r *request, info gjson.Result) *guest {
	g := &guest{
		server: s, peer: p, version: r.version, capabilities: r.capabilities, info: info,
		gone: make(chan struct{}), placed: make(chan struct{}), greeted: make(chan struct{}), waiting: make(chan *question),
	}
	g.markPlaced = sync.OnceFunc(func() { close(g.placed) })
	lifetime := s.ctx
	if p != nil {
		lifetime = p.ctx
	}
	g.ctx, g.leave = context.WithCancel(lifetime)
	if g.needsOwnCopy() {
		g.own = s.host.Apart()
	}
	g.current.Store(g.callerIn(""))
	if !g.isPlacedByRoot() {
		g.markPlaced()
	}
	context.AfterFunc(g.ctx, func() {
		defer close(g.gone)
		if g.own != nil {
			_ = g.own.Close()
		}
	})
	return g
}

func (g *guest) isModern() bool { return g.version >= modernVersion }

func (g *guest) overStdio() bool { return g.peer != nil && g.peer.overStdio }

func (g *guest) offersRoots() bool { return g.capabilities.Get("roots").IsObject() }

// isPlacedByRoot is false for a modern client, which cannot be asked before it lists the tools.
func (g *guest) isPlacedByRoot() bool { return g.overStdio() && g.offersRoots() && !g.isModern() }

// stay keeps an HTTP client from expiring until done is called.
func (g *guest) stay() (done func()) {
	if g.overStdio() {
		return func() {}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open++; g.idle != nil {
		g.idle.Stop()
	}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.open--; g.open == 0 {
			g.idle = time.AfterFunc(idleTimeout, g.leave)
		}
	}
}

// serve answers a request. g may be nil for a ping.
func (g *guest) serve(ctx context.Context, r *request) (json.RawMessage, error) {
	if !r.isKnownToItsEra() {
		return nil, r.unknownMethod()
	}
	if r.method == methodPing {
		return []byte("{}"), nil
	}
	defer g.stay()()
	if r.method != methodInitialize {
		g.awaitPlace()
	}
	if g.server.opts.Bare {
		return g.current.Load().serveBare(ctx, r)
	}
	return g.current.Load().serveAll(ctx, r)
}

func (g *guest) awaitPlace() {
	if move := g.move.Load(); move != nil {
		<-(*move).Done()
	}
	select {
	case <-g.placed:
		return
	default:
		g.greet() // Some clients never say that they are initialized.
	}
	select {
	case <-g.placed:
	case <-time.After(rootsTimeout):
		g.markPlaced()
	}
}

// notified takes a legacy client's notification.
func (g *guest) notified(m *message) {
	switch {
	case m.method == "notifications/initialized":
		g.greet()
	case g.own != nil:
		// A bare server stays where it is, with its state, and hears of new roots itself.
		go g.current.Load().passOn(m)
	case m.method == "notifications/roots/list_changed" && g.isPlacedByRoot():
		// The next request is meant for the new project, and falls under its profile.
		move, done := context.WithTimeout(g.ctx, rootsTimeout)
		g.move.Store(&move)
		go func() {
			defer done()
			g.moveToRoot()
		}()
	}
}

func (g *guest) greet() {
	g.mu.Lock()
	defer g.mu.Unlock()
	select {
	case <-g.greeted:
	default:
		close(g.greeted)
		if g.isPlacedByRoot() {
			go g.moveToRoot()
		}
	}
}

// moveToRoot makes the client's first root its directory.
func (g *guest) moveToRoot() {
	g.moving.Lock()
	defer g.moving.Unlock()
	defer g.markPlaced()
	answer, _ := g.peer.ask(g.ctx, g.peer.unprompted, methodListRoots, nil)
	dir := cmp.Or(directoryOf(rawjson.View(answer.Result).Get("roots.0.uri").Str), g.server.host.Identity().Dir)
	before := g.current.Load()
	if isSameDirectory(dir, before.host.Identity().Dir) {
		return
	}
	before.retire()
	after := g.callerIn(dir)
	g.current.Store(after)
	if before.directory.listed.Load() && !g.server.opts.Bare {
		for _, list := range []string{toolList, promptList, resourceList} {
			g.announce(listChanged(list))
		}
	}
}

// directoryOf returns the directory that a root names, or "" if it is none on this machine.
func directoryOf(uri string) string {
	// A client may put a Windows path straight after the scheme, as in file://C:\work.
	if path, ok := strings.CutPrefix(uri, "file://"); ok && strings.HasSuffix(filepath.VolumeName(path), ":") {
		uri = "file:///" + filepath.ToSlash(path)
	}
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || (u.Host != "" && u.Host != "localhost") || u.Path == "" {
		return ""
	}
	dir := filepath.FromSlash(u.Path)
	if filepath.VolumeName(dir[1:]) != "" {
		dir = dir[1:] // file:///C:/work
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return ""
	}
	return filepath.Clean(dir)
}

func isSameDirectory(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return a == b || (firstErr == nil && secondErr == nil && os.SameFile(first, second))
}

// remember keeps notices for the next result of a tool.
func (g *guest) remember(notices ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.unsaid = append(g.unsaid, notices...)
}

func (g *guest) takeUnsaid() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	notices := g.unsaid
	g.unsaid = nil
	return notices
}
