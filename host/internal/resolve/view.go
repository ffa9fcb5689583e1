// Package resolve turns the settings, the catalog and the stored state into what
// to connect to, and says whether that can be used. It starts no plugin.
//
// Data goes one way. An [Entry] or a catalog service becomes a [Plan]. With its
// plugins found that is a [Wiring], and with its grant and the caller's variables
// it is a [Target]. [Target.State] is the one rule for a connection's status.
package resolve

import (
	"sync"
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
	// Owner is the project whose servers these are, or empty for the user's own.
	Owner string

	settings atomic.Pointer[parsedSettings]
	profiles atomic.Pointer[parsedProfiles]
	// projects holds a *Resolver for each directory, and reviews a *review.File for each id.
	projects, reviews sync.Map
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

	// parent is the user's view, if this is a project's.
	parent *View
	// unscoped is set if the view sees its own files alone, and through no profile.
	unscoped bool
	// These are worked out once, and only if they are needed.
	project       func() string
	projectView   func() *View
	activeProfile func() (*Profile, error)

	began   time.Time
	catalog atomic.Pointer[catalog.Catalog]
}

// View starts a view. It reads nothing yet.
func (r *Resolver) View(caller Caller, oneOff map[string]Entry) *View {
	v := &View{Resolver: r, Caller: caller, OneOff: oneOff, Files: r.Store.Snapshot(), began: time.Now()}
	v.project, v.projectView, v.activeProfile = sync.OnceValue(v.findProject), sync.OnceValue(v.findProjectView), sync.OnceValues(v.findProfile)
	return v
}

// Refreshed returns a view of the files as they are now.
func (v *View) Refreshed() *View { return v.refreshedFor(v.Caller) }

// Quiet is Refreshed for work on a connection that no caller is waiting for. It
// drops warnings, and what hides a connection from one caller does not count in it.
func (v *View) Quiet() *View {
	caller := v.Caller
	caller.Warn = func(string) {}
	quiet := v.refreshedFor(caller)
	quiet.unscoped = true
	return quiet
}

func (v *View) refreshedFor(caller Caller) *View {
	now := v.User().View(caller, v.OneOff)
	if v.Owner != "" {
		now = now.Of(v.Owner)
	}
	now.unscoped = v.unscoped
	return now
}
