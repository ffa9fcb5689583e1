package host

import (
	"context"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/host/internal/failure"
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

// Caller returns who h works for, as it was given to [Host.For].
func (h *Host) Caller() Caller { return h.caller }

// Identity says who h works for.
func (h *Host) Identity() Identity { return h.view().Identity() }

// CheckProfile says why the caller's profile cannot be used, if that is so.
func (h *Host) CheckProfile() error {
	_, err := h.view().ActiveProfile()
	return failure.Worded(err)
}

// view is the agent directory as the caller sees it now.
func (h *Host) view() *resolve.View {
	caller := h.caller
	caller.Warn = h.warnings.add
	view := h.resolver.View(caller, h.oneOff)
	if h.project != "" {
		return view.Of(h.project)
	}
	return view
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
	if _, seen := w.seen.LoadOrStore(message, true); !seen {
		w.say(message)
	}
}

// say passes a message on, even if it has before.
func (w *warnings) say(message string) {
	w.log.Warn(message)
	if w.to != nil {
		w.to(message)
	}
}
