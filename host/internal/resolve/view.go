// Package resolve turns the settings, the catalog and the stored state into what
// to connect to, and says whether that can be used. It starts no plugin.
//
// Data goes one way. An [Entry] or a catalog service becomes a [Plan]. With its
// plugins found that is a [Wiring], and with its grant and the caller's variables
// it is a [Target]. [Target.State] is the one rule for a connection's status.
package resolve

import (
	"sync/atomic"
	"time"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/host/internal/registry"
	"github.com/prime-mcp/prime/host/internal/secretstore"
	"github.com/prime-mcp/prime/host/internal/store"
)

// A Resolver is an agent directory. Its methods may be called concurrently.
type Resolver struct {
	Store   *store.Store
	Plugins *registry.Registry
	Secrets secretstore.Store

	settings atomic.Pointer[parsedSettings]
	// recording admits one caller at a time to the records.
	recording chan struct{}
}

// New makes a resolver. It reads nothing.
func New(s *store.Store, plugins *registry.Registry) *Resolver {
	return &Resolver{Store: s, Plugins: plugins, Secrets: secretstore.Open(s), recording: make(chan struct{}, 1)}
}

// A View is the agent directory as one caller sees it at one moment. It reads
// each file once. Its methods may be called concurrently.
type View struct {
	*Resolver
	Caller
	// OneOff are servers that are in no file. Nothing is stored for them.
	OneOff map[string]Entry
	Files  *store.Snapshot
	// Batch is nil unless [View.StartBatch] was called.
	Batch *Batch

	began   time.Time
	catalog atomic.Pointer[catalog.Catalog]
}

// View starts a view. It reads nothing yet.
func (r *Resolver) View(caller Caller, oneOff map[string]Entry) *View {
	return &View{Resolver: r, Caller: caller, OneOff: oneOff, Files: r.Store.Snapshot(), began: time.Now()}
}

// Refreshed returns a view of the files as they are now.
func (v *View) Refreshed() *View { return v.View(v.Caller, v.OneOff) }

// Quiet is Refreshed for work that no caller is waiting for. It drops warnings.
func (v *View) Quiet() *View {
	quiet := v.Refreshed()
	quiet.Warn = func(string) {}
	return quiet
}
