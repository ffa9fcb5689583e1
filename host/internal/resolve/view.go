// Package resolve turns the settings, the catalog and the stored state into what
// to connect to, and says whether that can be used. It starts no plugin.
//
// Data goes one way. An [Entry] or a catalog service becomes a [Plan]. With its
// plugins found that is a [Wiring], and with its grant and the caller's variables
// it is a [Target]. [Target.State] is the one rule for a connection's status.
package resolve

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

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

// A Caller is whose directory and environment count.
type Caller struct {
	// Dir and Env are this process's if they are empty and nil.
	Dir string
	Env []string
	// Warn is told of faults that stop nothing.
	Warn func(message string)
	// OneOff are servers that are in no file. Nothing is stored for them.
	OneOff map[string]Entry
}

// WorkingDir returns the caller's directory, or "" if that has been deleted.
func (c Caller) WorkingDir() string {
	if c.Dir != "" {
		return c.Dir
	}
	dir, _ := os.Getwd()
	return dir
}

// Abs returns path as seen from the caller's directory. One that begins with ~/ is left so.
func (c Caller) Abs(path string) string {
	if filepath.IsAbs(expandHome(path)) {
		return path
	}
	return filepath.Join(c.WorkingDir(), path)
}

// Environ returns the caller's environment.
func (c Caller) Environ() []string {
	if c.Env != nil {
		return c.Env
	}
	return os.Environ()
}

// Getenv returns one variable of the caller's environment.
func (c Caller) Getenv(name string) string {
	if c.Env == nil {
		return os.Getenv(name)
	}
	for _, entry := range slices.Backward(c.Env) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// A View is the agent directory as one caller sees it at one moment. It reads
// each file once. Its methods may be called concurrently.
type View struct {
	*Resolver
	Caller
	Files *store.Snapshot
	// Batch is nil unless [View.StartBatch] was called.
	Batch *Batch

	catalog atomic.Pointer[catalog.Catalog]
}

// View starts a view. It reads nothing yet.
func (r *Resolver) View(caller Caller) *View {
	return &View{Resolver: r, Caller: caller, Files: r.Store.Snapshot()}
}

// Refreshed returns a view of the files as they are now.
func (v *View) Refreshed() *View { return v.View(v.Caller) }

// Quiet is Refreshed for work that no caller is waiting for. It drops warnings.
func (v *View) Quiet() *View {
	caller := v.Caller
	caller.Warn = func(string) {}
	return v.View(caller)
}
