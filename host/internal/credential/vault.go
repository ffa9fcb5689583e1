package credential

import (
	"bytes"
	"context"
	"crypto/rand"
	"net/url"

	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/sdk"
)

// A Vault is where one connection's grant is kept, and the rule for its use.
type Vault struct {
	Store    *store.Store
	Slot     store.Slot
	ID       string
	Endpoint string
	// AdoptsUnbound accepts a grant from before grants named their endpoint, if
	// its token endpoint is on the connection's origin.
	AdoptsUnbound bool
	// Proof fingerprints what a verification with a grant shows.
	Proof func(store.Grant) string
}

// Load returns the grant if it belongs to the endpoint, and else nil. A nil
// vault is empty.
func (v *Vault) Load() (store.Grant, error) {
	if v == nil {
		return nil, nil
	}
	grant, err := v.Slot.Load()
	if err != nil || !v.Owns(grant) {
		return nil, err
	}
	return grant, nil
}

// Owns reports whether grant may be sent to the vault's endpoint.
func (v *Vault) Owns(grant store.Grant) bool {
	if endpoint := grant.Endpoint(); endpoint != "" {
		return endpoint == v.Endpoint
	}
	return v.AdoptsUnbound && SameOrigin(grant.TokenEndpoint(), v.Endpoint)
}

func (v *Vault) reserve() (release func(), err error) {
	if release, err = v.Slot.Reserve(); err != nil {
		release = func() {}
	}
	return release, err
}

// keep saves what came with a credential that was resolved from grant.
func (v *Vault) keep(credential *sdk.Credential, grant store.Grant) (Answer, error) {
	ctx, cancel := context.WithTimeout(context.Background(), saveTime)
	defer cancel()
	answer, renewed := Answer{Credential: credential, Grant: grant}, false
	if len(credential.State) > 0 && !bytes.Equal(credential.State, grant) {
		// A login or logout in Prime Agent since we read the grant outranks our renewal.
		unchanged := func(now store.Grant) bool {
			renewed = bytes.Equal(now, grant)
			return renewed || grant == nil && !v.Owns(now)
		}
		stored, err := v.Slot.Save(ctx, store.Grant(credential.State), v.Endpoint, unchanged)
		if err != nil {
			return answer, unsaved(err)
		}
		answer.Grant = stored
	}
	newNotes := len(credential.Notes) > 0 && !bytes.Equal(credential.Notes, v.Store.Memo(v.ID).Notes)
	if renewed || newNotes {
		// A memo may be lost, so failing to save it fails nothing.
		_ = v.Store.UpdateMemo(ctx, v.ID, func(m *store.Memo) {
			if newNotes {
				m.Notes = credential.Notes
			}
			// It is still the same login, so what was shown of it holds.
			if renewed && m.Checked == v.Proof(grant) {
				m.Checked = v.Proof(answer.Grant)
			}
		})
	}
	return answer, nil
}

// SaveLogin replaces the grant with the one from a login.
func (v *Vault) SaveLogin(credential *sdk.Credential) error {
	ctx, cancel := context.WithTimeout(context.Background(), resolveTime+saveTime)
	defer cancel()
	unlock, err := v.Store.Lock(ctx, v.ID)
	if err != nil {
		return unsaved(err)
	}
	defer unlock()
	if _, err := v.Slot.Save(ctx, store.Grant(credential.State), v.Endpoint, nil); err != nil {
		return unsaved(err)
	}
	_ = v.Store.UpdateMemo(ctx, v.ID, func(m *store.Memo) {
		m.Login, m.Notes, m.Challenge = rand.Text(), credential.Notes, nil
	})
	return nil
}

// SameOrigin is [sdk.SameOrigin] for URLs that have yet to be parsed.
func SameOrigin(a, b string) bool {
	first, firstErr := url.Parse(a)
	second, secondErr := url.Parse(b)
	return firstErr == nil && secondErr == nil && sdk.SameOrigin(first, second)
}
