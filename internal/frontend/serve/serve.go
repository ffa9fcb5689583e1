// Package serve offers the user's connections to other programs as one MCP server.
//
// It speaks JSON-RPC by itself, since go-sdk's typed server would round numbers and
// drop unknown fields. From a transport inwards:
//
//   - A peer is one conversation: it matches requests, replies and cancellations.
//   - A guest is one client of either era, with what it has declared.
//   - A caller is that client in its directory, as the host knows it. It answers
//     for all connections at once, or as the server of a bare one.
//   - A directory holds what the connections offer to the callers of one place.
package serve

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
	"github.com/prime-mcp/prime/internal/frontend/kept"
)

// serverName is what prime calls itself in a handshake, and what setup names its entry.
const serverName = "prime"

// Options say what a [Server] offers.
type Options struct {
	// Connections are the ids to serve. None means every usable connection.
	Connections []string
	// Bare serves the one connection as itself.
	Bare bool
	// Search lists five tools that find and call the others.
	Search bool
	// MaxResult is the size above which Search gives a preview of a result. 0 is no limit.
	MaxResult int
	// ReadOnly offers only the tools that their servers mark readOnlyHint.
	ReadOnly bool
	// Origins are those of the web pages that may use the HTTP server; see [ParseOrigin].
	Origins []string
	// Caller is who the server is to the host. Its Warn must be set, and is also
	// told of each connection that is left out.
	Caller host.Caller
}

// A Server serves any number of MCP clients from one host.
type Server struct {
	opts    Options
	session *daemon.Session
	// host and directory are those of the place where the server was started.
	host      *host.Host
	directory *directory
	// ctx ends when the server stops, and with it every request.
	ctx  context.Context
	stop context.CancelFunc

	idle    idleCloser
	parked  parkedCalls
	results kept.Store

	arriving sync.Mutex
	mu       sync.Mutex
	// guests holds legacy clients by their peers, and modern ones by a string.
	guests map[any]*guest
	scopes map[scopeKey]*offers
}

// A scopeKey holds all that makes the connections look different to two clients.
type scopeKey struct{ dir, declares string }

// New returns a server that reaches keepAlive servers through session, and the
// rest through h. It starts nothing. Close the server before h.
//
// A server that clients share is told that it may ask questions, so that one copy
// serves them all. A question for a client that takes none is cancelled.
func New(h *host.Host, session *daemon.Session, opts Options) *Server {
	opts.Caller.Client, opts.Caller.Elicitation = "serve", true
	opts.Caller.Dir, opts.Caller.Env = opts.Caller.WorkingDir(), opts.Caller.Environ() // Neither changes, so no call asks again.
	opts.Connections = slices.Compact(slices.Sorted(slices.Values(opts.Connections)))
	s := &Server{opts: opts, host: h.For(opts.Caller), session: session, guests: map[any]*guest{}, scopes: map[scopeKey]*offers{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.idle.close = h.Reload
	s.directory, _ = s.scopeOf(opts.Caller)
	return s
}

// Close cancels every request, stops the servers that ran for one client, and leaves
// the session. It does not close the host.
func (s *Server) Close() error {
	s.stop()
	for _, g := range s.allGuests() {
		<-g.gone
	}
	return nil
}

// scopeOf returns what the connections offer to a caller.
func (s *Server) scopeOf(who host.Caller) (*directory, *offers) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := scopeKey{who.Dir, who.Declares}
	if s.scopes[key] == nil {
		client := s.session.KeepAliveClient(s.host, who)
		context.AfterFunc(s.ctx, func() { _ = client.Close() })
		s.scopes[key] = newOffers(s.newDirectory(client))
	}
	return s.scopes[key].directory, s.scopes[key]
}

// announceIn tells the clients of a directory that one of its lists has changed.
func (s *Server) announceIn(d *directory, list string) {
	for _, g := range s.allGuests() {
		if g.current.Load().directory == d {
			g.announce(listChanged(list))
		}
	}
}

func (s *Server) allGuests() []*guest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.guests))
}

// modernGuest returns the guest that is known by key, or else the one that arrive makes.
func (s *Server) modernGuest(key string, arrive func() *guest) *guest {
	s.arriving.Lock()
	defer s.arriving.Unlock()
	s.mu.Lock()
	g := s.guests[key]
	s.mu.Unlock()
	if g == nil || g.ctx.Err() != nil {
		g = arrive()
		s.admitGuest(key, g)
	}
	return g
}

// admitGuest keeps a guest until it is gone. Any earlier one under that key leaves first.
func (s *Server) admitGuest(key any, g *guest) {
	s.dismiss(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.guests[key] = g
	context.AfterFunc(g.ctx, func() {
		<-g.gone
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.guests[key] == g {
			delete(s.guests, key)
		}
	})
}

// dismiss waits until the servers of a guest have stopped, as the next may need their locks.
func (s *Server) dismiss(key any) {
	s.mu.Lock()
	g := s.guests[key]
	s.mu.Unlock()
	if g != nil {
		g.leave()
		<-g.gone
	}
}
