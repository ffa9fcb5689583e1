package host

import (
	"context"

	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/host/internal/store"
)

// Server returns a connection's settings entry. For a service it holds only what narrows it.
func (h *Host) Server(id string) (Server, error) {
	t, err := h.find(id)
	if err != nil {
		return Server{}, h.public(err)
	}
	return t.server, nil
}

// Remove deletes a server or an account, with its credential and record. Of a
// service that has an entry to narrow it, only the entry goes.
func (h *Host) Remove(ctx context.Context, id string) error { return h.public(h.remove(ctx, id)) }

func (h *Host) remove(ctx context.Context, id string) error {
	t, err := h.find(id)
	if err != nil {
		return err
	}
	held, err := h.holding(id)
	if err != nil {
		return err
	}
	doc, err := h.settings()
	if err != nil {
		return err
	}
	defer h.pool.Drop(id)
	if doc.Get(serversKey, id) == nil {
		if !held.any {
			return errorf(CodeNotFound, "%s has no entry or account to remove", id).hint(`Run "%s" to see yours.`, command("list"))
		}
		return h.store.Forget(ctx, id)
	}
	err = h.store.Settings.Update(ctx, func(doc *jsonfile.Document) error {
		doc.Delete(serversKey, id)
		return nil
	})
	if err != nil || t.source == SourceCatalog {
		return err
	}
	return h.store.Forget(ctx, id)
}

// SetEnabled switches a connection on or off. Its credential stays.
func (h *Host) SetEnabled(ctx context.Context, id string, enabled bool) error {
	if _, err := h.find(id); err != nil {
		return h.public(err)
	}
	if !enabled {
		defer h.pool.Drop(id)
	}
	return h.public(h.store.Settings.Update(ctx, func(doc *jsonfile.Document) error {
		if !enabled {
			return store.Set(doc, false, serversKey, id, "enabled")
		}
		if string(doc.Get(serversKey, id, "enabled")) == "false" {
			doc.Delete(serversKey, id, "enabled")
		}
		if string(doc.Get(serversKey, id)) == "{}" {
			doc.Delete(serversKey, id)
		}
		return nil
	}))
}
