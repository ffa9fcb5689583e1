package host

import (
	"context"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A Caller is the program on whose behalf a host works. The zero value is this
// process, as it is at the time of each call.
type Caller struct {
	// Dir is where a local server with no cwd of its own runs.
	Dir string `json:"dir,omitempty"`
	// Env is where referenced and ambient variables are read, as NAME=value.
	Env []string `json:"env,omitempty"`
	// Elicitation tells servers that they may ask the user questions, which
	// [CallOptions.Elicit] answers.
	Elicitation bool `json:"elicitation,omitempty"`
	// Warn, if not nil, takes the place of [Options.Warn] for this caller.
	Warn func(message string) `json:"-"`
	// Observe, if not nil, receives what a connection sees while this caller is
	// using it. It may be called concurrently, and must not block.
	Observe func(Event) `json:"-"`
	// Trace adds every message, and every log notice, to those events.
	Trace bool `json:"trace,omitempty"`
}

// An Event is something that a connection saw. Its text is free of secrets and control codes.
type Event struct {
	Connection string    `json:"connectionId"`
	Kind       EventKind `json:"kind"`
	// Level is that of a log notice.
	Level string `json:"level,omitempty"`
	Text  string `json:"text"`
	// Starting is set while the connection is still opening.
	Starting bool `json:"starting,omitempty"`
}

// An EventKind is the sort of an [Event].
type EventKind string

// The kinds of event.
const (
	// EventSent and EventReceived are JSON-RPC messages, for a caller that traces.
	EventSent     EventKind = "sent"
	EventReceived EventKind = "received"
	// EventStderr is a line that a local server wrote there.
	EventStderr EventKind = "stderr"
	// EventLog is a log notice: a warning or worse, or any for a caller that traces.
	EventLog EventKind = "log"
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

// view is the agent directory as the caller sees it now.
func (h *Host) view() *resolve.View {
	return h.resolver.View(resolve.Caller{Dir: h.caller.Dir, Env: h.caller.Env, Warn: h.warnings.add, OneOff: h.oneOff})
}

// connCaller is the caller as connections know it.
func (h *Host) connCaller() conn.Caller {
	caller := conn.Caller{Elicitation: h.caller.Elicitation, Trace: h.caller.Trace}
	if observe := h.caller.Observe; observe != nil {
		caller.Observe = func(e conn.Event) { observe(Event{e.Connection, EventKind(e.Kind), e.Level, e.Text, e.Starting}) }
	}
	return caller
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
