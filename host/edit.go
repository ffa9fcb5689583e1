package host

import (
	"cmp"
	"context"
	"maps"

	"github.com/prime-mcp/prime/host/internal/edit"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
)

// AddOptions adjusts [Host.AddServer].
type AddOptions struct {
	// Force replaces a server or an account of the same name. The credential
	// stays if the endpoint does.
	Force bool
	// DryRun checks everything and saves nothing.
	DryRun bool
	// KeepRelative leaves relative paths as they are, for each caller's directory
	// to complete. Otherwise they mean this caller's, for good.
	KeepRelative bool
}

// A NamedServer is one server for [Host.AddServers].
type NamedServer struct {
	Name   string
	Server Server
}

// An AddResult is what came of one [NamedServer].
type AddResult struct {
	// Server is the entry as it was saved, or would be.
	Server Server
	// Notes are things that the user should be told.
	Notes []string
	// Err is why the server was not added, or nil.
	Err error
}

func (h *Host) editor() edit.Editor { return h.editorIn(h.view()) }

// editorOf edits the files that hold a connection.
func (h *Host) editorOf(id string) edit.Editor { return h.editorIn(h.view().HomeOf(id)) }

func (h *Host) editorIn(view *resolve.View) edit.Editor {
	return edit.Editor{View: view, Close: func(id string) { h.client.Drop(view.OwnKey(id)) }}
}

// AddServer saves a server, changing no other byte of the settings. It starts
// nothing. The notes are things that the user should be told. opts may be nil.
func (h *Host) AddServer(ctx context.Context, name string, s Server, opts *AddOptions) (notes []string, err error) {
	results, err := h.AddServers(ctx, []NamedServer{{name, s}}, opts)
	if err != nil {
		return nil, err
	}
	return results[0].Notes, results[0].Err
}

// AddServers is [Host.AddServer] for many servers, with one write. A server that
// cannot be added stops no other. The results are in the order of servers.
func (h *Host) AddServers(ctx context.Context, servers []NamedServer, opts *AddOptions) ([]AddResult, error) {
	opts = cmp.Or(opts, &AddOptions{})
	additions := make([]*edit.Addition, len(servers))
	for i, s := range servers {
		additions[i] = &edit.Addition{Name: s.Name, Entry: s.Server.Clone()}
	}
	editor := h.editor()
	editor.KeepRelative = opts.KeepRelative
	if err := editor.Add(h.noticing(ctx), additions, opts.Force, opts.DryRun); err != nil {
		return nil, failure.Worded(err)
	}
	results := make([]AddResult, len(servers))
	for i, a := range additions {
		results[i] = AddResult{a.Entry, a.Notes, failure.Worded(a.Err)}
	}
	return results, nil
}

// UpdateServer saves what change makes of a connection's entry, and rewrites only
// the fields that differ. change runs under the file's lock, so it must be quick.
// For an account, only the fields that narrow a service can be set.
func (h *Host) UpdateServer(ctx context.Context, name string, change func(*Server) error) (notes []string, err error) {
	var refusal error
	notes, err = h.editorOf(name).Update(h.noticing(ctx), name, func(s *Server) error {
		refusal = change(s)
		return refusal
	})
	return notes, cmp.Or(refusal, failure.Worded(err))
}

// WithServer returns a host on which name means s, whatever the settings say.
// Nothing about that server is saved, so it cannot have a login.
func (h *Host) WithServer(name string, s Server) (*Host, error) {
	entry, err := h.editor().OneOff(name, s.Clone())
	if err != nil {
		return nil, failure.Worded(err)
	}
	other := *h
	other.oneOff = map[string]resolve.Entry{}
	maps.Copy(other.oneOff, h.oneOff)
	other.oneOff[name] = entry
	return &other, nil
}

// Remove deletes a server with its accounts, or one account, along with their
// credentials and records, and the secrets that [Host.AddSecrets] stored for it
// alone. If a reserved name has an entry, only that goes.
func (h *Host) Remove(ctx context.Context, id string) error {
	return failure.Worded(h.editorOf(id).RemoveWithSecrets(h.noticing(ctx), id))
}

// SetEnabled switches a connection on or off. Its credential stays.
func (h *Host) SetEnabled(ctx context.Context, id string, enabled bool) error {
	return failure.Worded(h.editorOf(id).SetEnabled(h.noticing(ctx), id, enabled))
}
