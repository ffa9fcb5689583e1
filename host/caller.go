package host

import (
	"context"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// For returns a host that works for caller, and shares everything else with h.
// Closing either closes both.
func (h *Host) For(caller Caller) *Host {
	other := *h
	other.caller = caller
	if caller.Warn != nil {
		other.warnings = &warnings{log: h.log, to: caller.Warn}
	}
	return &other
}

// An Identity says who a caller is. Project and Profile are empty if it has none.
type Identity struct {
	Client  string `json:"client,omitempty"`
	Dir     string `json:"dir"`
	Project string `json:"project,omitempty"`
	Profile string `json:"profile,omitempty"`
}

// Identity says who h works for.
func (h *Host) Identity() Identity {
	view := h.view()
	return Identity{view.Client, view.WorkingDir(), view.Project(), view.Profile}
}

// view is the agent directory as the caller sees it now.
func (h *Host) view() *resolve.View {
	caller := h.caller
	caller.Warn = h.warnings.add
	return h.resolver.View(caller, h.oneOff)
}

// noticing makes a long wait for a lock under ctx tell the caller whom it waits for.
func (h *Host) noticing(ctx context.Context) context.Context {
	return dirlock.WithNotice(ctx, h.warnings.add)
}

// warnings passes each message on once.
type warnings struct {
	log  hclog.Logger
	to   func(string)
	seen sync.Map
}

func (w *warnings) add(message string) {
	message = termtext.Line(message)
	if _, seen := w.seen.LoadOrStore(message, true); seen {
		return
	}
	w.log.Warn(message)
	if w.to != nil {
		w.to(message)
	}
}
