package edit

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/program"
)

// Remove deletes a server with its accounts, or one account. If a reserved name
// has an entry, only that goes.
func (e Editor) Remove(ctx context.Context, id string) error {
	if _, err := e.Find(id); err != nil {
		return err
	}
	holdings, err := e.holdings()
	if err != nil {
		return err
	}
	held, err := holdings.of(id)
	if err != nil {
		return err
	}
	doc, err := e.Settings()
	if err != nil {
		return err
	}
	hasEntry := doc.Get(resolve.ServersKey, id) != nil
	if !hasEntry && !held.anything {
		return failure.New(failure.NotFound, "%s has no entry or account to remove", id).
			WithHint(`Run "%s" to see yours.`, program.Command("list"))
	}
	ids := append(held.furtherAccounts, id)
	if hasEntry {
		err = e.Store.Settings.Update(ctx, func(doc *jsonfile.Document) error {
			for _, id := range ids {
				doc.Delete(resolve.ServersKey, id)
			}
			return nil
		})
		if err != nil || resolve.Reserved(id) {
			return err
		}
	}
	for _, id := range ids {
		_ = os.Remove(e.Store.ReviewPath(id)) // Most accounts have one, but not all.
	}
	err = e.forget(ctx, ids...)
	for _, id := range ids {
		err = cmp.Or(err, e.Store.RemoveSandboxDir(id))
	}
	return err
}

// forget drops what is stored for connections, and closes them.
func (e Editor) forget(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		err := e.Store.Forget(ctx, id)
		e.Close(id)
		if err != nil {
			return err
		}
	}
	return nil
}

// leaveEndpoint follows a change of a server's endpoint. Its logins stay, since the
// change may be a typo: each is bound to its own endpoint, and is sent to no other.
func (e Editor) leaveEndpoint(ctx context.Context, id, endpoint string, held holding) (notes []string, err error) {
	kept := slices.DeleteFunc(slices.Clone(held.furtherAccounts), func(account string) bool {
		record, _ := e.Files.Record(account)
		return record != nil && store.IsEndpoint(record.Endpoint, endpoint)
	})
	switch {
	case store.IsEndpoint(held.endpoint, endpoint):
	case held.granted:
		kept = slices.Insert(kept, 0, id)
	case held.anything:
		err = e.forget(ctx, id)
	}
	for _, account := range kept {
		e.Close(account)
		notes = append(notes, fmt.Sprintf("The login of %s is for another address. It is kept, unused, until you change back, log in or log out.", account))
	}
	return notes, err
}

// A holding is what is stored under an id, apart from its entry.
type holding struct {
	anything, account, granted bool
	endpoint                   string
	// furtherAccounts are those of the user's server of that id.
	furtherAccounts []string
}

// spell returns url as the held grant has it, if it is the same address. A grant
// is bound to the exact spelling of its endpoint.
func (h holding) spell(url string) string {
	if url != "" && url == normalizeURL(h.endpoint) {
		return h.endpoint
	}
	return url
}

// holdings is an index of the grants and records, so that many ids cost one pass.
type holdings struct {
	view     *resolve.View
	granted  map[string]bool
	accounts map[string][]string
}

func (e Editor) holdings() (*holdings, error) {
	h := &holdings{e.View, map[string]bool{}, map[string][]string{}}
	granted, err := e.Store.GrantIDs()
	if err != nil {
		return nil, err
	}
	for _, id := range granted {
		h.granted[id] = true
	}
	recorded, err := e.Store.RecordIDs()
	for _, id := range recorded {
		if record, _ := e.Files.Record(id); record != nil && record.ServiceID != id {
			h.accounts[record.ServiceID] = append(h.accounts[record.ServiceID], id)
		}
	}
	return h, err
}

func (h *holdings) of(id string) (holding, error) {
	record, err := h.view.Files.Record(id)
	if err != nil {
		return holding{}, err
	}
	held := holding{account: h.granted[id], granted: h.granted[id]}
	if grant, _ := h.view.Files.Grant(h.view.Store.SharedSlot(id)); grant != nil {
		held.endpoint = grant.Endpoint()
	} else if record != nil {
		held.endpoint = record.Endpoint
		held.account = held.account || h.view.Service(record.ServiceID) != nil
	}
	held.anything = held.account || record != nil
	for _, account := range h.accounts[id] {
		if t, _ := h.view.Quiet().Resolve(account); t != nil && !t.FromCatalog && t.ServiceID == id {
			held.furtherAccounts = append(held.furtherAccounts, account)
		}
	}
	return held, nil
}
