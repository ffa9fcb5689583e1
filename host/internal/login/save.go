package login

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prime-mcp/prime/host/internal/edit"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/sdk"
)

const maxAccounts = 999

var errTaken = errors.New("the id is taken")

// save stores the grant, and returns the account that has it.
func save(ctx context.Context, t *resolve.Target, credential *sdk.Credential, newAccount bool) (account *resolve.Target, err error) {
	account = t
	if newAccount && t.HasStoredGrant() {
		if account, err = claimAccount(ctx, t); err != nil {
			return nil, err
		}
	}
	if err := account.Vault.SaveLogin(ctx, credential); err != nil {
		return nil, err
	}
	if account == t {
		t.WarnUnrecorded(t.View.Store.UpdateRecord(ctx, t.ID, func(r *store.Record) error {
			markPending(r, t)
			return nil
		}))
	}
	declareOAuth(ctx, t)
	return account, nil
}

func markPending(r *store.Record, t *resolve.Target) {
	t.Describe(r)
	r.Status, r.VerifiedAt, r.ToolCount, r.LastError, r.AttemptID = string(resolve.Pending), 0, nil, "", ""
}

// claimAccount takes the first free id, by creating the record that makes it exist.
func claimAccount(ctx context.Context, t *resolve.Target) (*resolve.Target, error) {
	view := t.View.Refreshed()
	used, err := view.IDs()
	if err != nil {
		return nil, err
	}
	for n := 2; n <= maxAccounts; n++ {
		id := fmt.Sprintf("%s-%d", t.ServiceID, n)
		if slices.Contains(used, id) || view.Service(id) != nil {
			continue
		}
		account := t.AsAccount(id)
		err := view.Store.UpdateRecord(ctx, id, func(r *store.Record) error {
			if r.ServiceID != "" {
				return errTaken
			}
			markPending(r, account)
			return nil
		})
		if !errors.Is(err, errTaken) {
			return account, err
		}
	}
	return nil, failure.New(failure.Failed, "%s already has %d accounts", t.ServiceID, maxAccounts)
}

// declareOAuth notes in a server's entry that it turned out to use OAuth. Prime
// Agent would not send it the grant otherwise.
func declareOAuth(ctx context.Context, t *resolve.Target) {
	if t.FromCatalog || t.Entry.AuthPlugin() != "" {
		return
	}
	editor := edit.Editor{View: t.View.Refreshed(), Close: func(string) {}}
	_, err := editor.Update(ctx, t.ServiceID, func(e *resolve.Entry) error {
		e.OAuth = true
		return nil
	})
	if err != nil {
		t.View.Warn("cannot set oauth in the entry of " + t.ServiceID + ": " + err.Error())
	}
}
