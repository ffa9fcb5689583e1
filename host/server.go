package host

import (
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/primeagent"
)

// Server returns a copy of a connection's settings entry. For a service it holds
// only what narrows it.
func (h *Host) Server(id string) (Server, error) {
	t, err := h.view().Find(id)
	if err != nil {
		return Server{}, failure.Worded(err)
	}
	return t.Entry.Clone(), nil
}

// Servers is [Host.Server] for every connection, by id. It reads the settings once.
func (h *Host) Servers() (map[string]Server, error) {
	targets, err := h.view().All()
	if err != nil {
		return nil, failure.Worded(err)
	}
	servers := make(map[string]Server, len(targets))
	for _, t := range targets {
		servers[t.ID] = primeagent.Meant(t.ID, t.Entry.Clone())
	}
	return servers, nil
}

// KeepsAlive reports whether a connection is switched on and has keepAlive.
func (h *Host) KeepsAlive(id string) bool {
	t, err := h.view().Resolve(id)
	return err == nil && t.Entry.KeepAlive && !t.Entry.Disabled()
}
