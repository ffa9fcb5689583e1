package credential

import (
	"bytes"
	"context"
	"crypto/rand"
	"net/url"
	"strings"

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
	answer := Answer{Credential: credential, Grant: grant}
	if len(credential.State) > 0 && !bytes.Equal(credential.State, grant) {
		// A login or logout in Prime Agent since we read the grant outranks our renewal.
		unchanged := func(now store.Grant) bool { return bytes.Equal(now, grant) || grant == nil && !v.Owns(now) }
		var err error
		if answer.Grant, err = v.Slot.Save(ctx, store.Grant(credential.State), v.Endpoint, unchanged); err != nil {
			return answer, unsaved(err)
		}
	}
	if len(credential.Notes) > 0 && !bytes.Equal(credential.Notes, v.Store.Memo(v.ID).Notes) {
		// Notes may be lost, so failing to save them fails nothing.
		_ = v.Store.UpdateMemo(ctx, v.ID, func(m *store.Memo) { m.Notes = credential.Notes })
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

// SameOrigin reports whether two URLs share scheme, host and port. A WebSocket
// URL has the origin of the HTTP request that opens it.
func SameOrigin(a, b string) bool {
	origin := func(raw string) string {
		u, err := url.Parse(raw)
		if err != nil || u.Host == "" {
			return ""
		}
		scheme := strings.Replace(u.Scheme, "ws", "http", 1)
		defaultPort := ":80"
		if scheme == "https" {
			defaultPort = ":443"
		}
		return scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
	}
	first := origin(a)
	return first != "" && first == origin(b)
}
