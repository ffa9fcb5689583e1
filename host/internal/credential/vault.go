package credential

import (
	"context"
	"crypto/rand"
	"encoding/json"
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

// lock keeps other primes from renewing the grant, and Prime Agent too if it
// could. Until unlock, which is due even after an error, save only through slot.
func (v *Vault) lock(ctx context.Context) (slot store.Slot, unlock func(), err error) {
	unlock, err = v.Store.Lock(ctx, v.ID)
	if err != nil {
		return v.Slot, func() {}, err
	}
	grant, err := v.Load()
	if err != nil || !v.Slot.Contested(grant) {
		return v.Slot, unlock, err
	}
	held, release, err := v.Slot.Hold(ctx)
	if err != nil {
		return v.Slot, unlock, err
	}
	unlockConnection := unlock
	return held, func() { release(); unlockConnection() }, nil
}

func (v *Vault) notes() json.RawMessage { return v.Store.Memo(v.ID).Notes }

// SaveLogin replaces the grant with the one from a login. It finishes
// even if ctx ends, because the person has already signed in.
func (v *Vault) SaveLogin(ctx context.Context, credential *sdk.Credential) error {
	ctx = context.WithoutCancel(ctx)
	// Failing to lock is no reason to lose the login: no renewal overwrites it.
	if unlock, err := v.Store.Lock(ctx, v.ID); err == nil {
		defer unlock()
	}
	err := retry(ctx, func() error {
		_, err := v.Slot.Save(ctx, store.Grant(credential.State), v.Endpoint, nil)
		return err
	})
	if err != nil {
		return saveError(err)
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
