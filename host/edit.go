package host

import (
	"context"
	"slices"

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

// Remove deletes a server with its accounts, or one account, along with their
// credentials and records. If a reserved name has an entry, only that goes.
func (h *Host) Remove(ctx context.Context, id string) error { return h.public(h.remove(ctx, id)) }

func (h *Host) remove(ctx context.Context, id string) error {
	if _, err := h.find(id); err != nil {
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
	hasEntry := doc.Get(serversKey, id) != nil
	if !hasEntry && !held.any {
		return errorf(CodeNotFound, "%s has no entry or account to remove", id).hint(`Run "%s" to see yours.`, command("list"))
	}
	ids := append(held.furtherAccounts, id)
	if hasEntry {
		err = h.store.Settings.Update(ctx, func(doc *jsonfile.Document) error {
			for _, id := range ids {
				doc.Delete(serversKey, id)
			}
			return nil
		})
		if err != nil || reserved(id) {
			return err
		}
	}
	return h.forget(ctx, ids...)
}

// forget drops what is stored for connections, and closes them.
func (h *Host) forget(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		err := h.store.Forget(ctx, id)
		if h.pool.Drop(id); err != nil {
			return err
		}
	}
	return nil
}

// stored is what is stored under an id apart from the settings.
type stored struct {
	any, account bool
	endpoint     string
	// furtherAccounts are those of the user's server of that id.
	furtherAccounts []string
}

func (h *Host) holding(id string) (stored, error) {
	granted, err := h.store.GrantIDs()
	if err != nil {
		return stored{}, err
	}
	record, err := h.store.Record(id)
	if err != nil {
		return stored{}, err
	}
	held := stored{account: slices.Contains(granted, id)}
	if grant, _ := h.store.SharedSlot(id).Load(); grant != nil {
		held.endpoint = grant.Endpoint()
	} else if record != nil {
		held.endpoint = record.Endpoint
		held.account = held.account || h.service(record.ServiceID) != nil
	}
	held.any = held.account || record != nil

	recorded, err := h.store.RecordIDs()
	for _, other := range recorded {
		if r, _ := h.store.Record(other); other == id || r == nil || r.ServiceID != id {
			continue
		}
		if t, _ := h.resolve(other); t != nil && t.source == SourceUser && t.serviceID == id {
			held.furtherAccounts = append(held.furtherAccounts, other)
		}
	}
	return held, err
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
