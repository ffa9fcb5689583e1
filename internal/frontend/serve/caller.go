package serve

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

// A caller is one client, as the host and a session know it.
type caller struct {
	*Server
	// ctx ends when the client leaves or the server stops.
	ctx    context.Context
	leave  context.CancelFunc
	client *daemon.Client
}

// callerOf returns the client behind a request. One that has no session is known by its name.
func (s *Server) callerOf(req clientRequest) *caller {
	who, session := s.opts.Caller, peerOf(req).session
	who.Client = cmp.Or(cmp.Or(req.ClientInfo(), &mcp.Implementation{}).Name, who.Client)
	key := cmp.Or(session.ID(), "name "+who.Client)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.callers[key] == nil {
		c := &caller{Server: s, client: s.session.KeepAliveClient(s.host, who)}
		c.ctx, c.leave = context.WithCancel(s.ctx)
		context.AfterFunc(c.ctx, func() { _ = c.client.Close() })
		s.callers[key] = c
		if session.ID() != "" {
			go func() {
				_ = session.Wait()
				s.dismiss(key)
			}()
		}
	}
	return s.callers[key]
}

// dismiss ends the calls of a client that has left.
func (s *Server) dismiss(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.callers[key]; c != nil {
		c.leave()
		delete(s.callers, key)
	}
}
