// Package oauth signs in to a server with OAuth 2.1 and keeps the grant alive.
//
// A login finds the provider (discovery.go), settles on a client (client.go)
// and sends a person through the browser (login.go, callback.go). From then on
// Resolve hands out the stored token and renews it. Grants that need no person
// are in machine.go. Locking and storage are the host's.
package oauth

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"strings"
	"time"

	"github.com/prime-mcp/prime/sdk"
)

//go:embed options.schema.json
var schema []byte

// retryAfter is how soon an early refresh that failed is tried again.
const retryAfter = 30 * time.Second

// Plugin is the oauth auth plugin.
type Plugin struct{}

// Info implements [sdk.Plugin].
func (Plugin) Info() sdk.Info {
	return sdk.Info{Name: "oauth", Version: sdk.Version, Description: "Signs in with OAuth 2.1", Options: schema}
}

// Login implements [sdk.LoginAuth].
func (Plugin) Login(ctx context.Context, req *sdk.AuthRequest, user sdk.Prompter) (*sdk.Credential, error) {
	f, err := newFlow(req)
	if err != nil {
		return nil, err
	}
	if f.options.unattended() {
		return f.machineGrant(ctx)
	}
	return f.login(ctx, user)
}

// Resolve implements [sdk.Auth].
func (Plugin) Resolve(ctx context.Context, req *sdk.AuthRequest) (*sdk.Credential, error) {
	f, err := newFlow(req)
	if err != nil {
		return nil, err
	}
	stored, refused := f.stored, req.Challenge != nil
	switch {
	case refused && stored.Access != "" && f.refusal.final():
		return nil, f.forbidden()
	case f.options.unattended():
		if refused || !f.machineTokenHolds() {
			return f.machineGrant(ctx)
		}
	case stored.Access == "" && stored.Refresh == "":
		return nil, sdk.Errorf(sdk.AuthRequired, "not signed in")
	case stored.Refresh == "" && refused:
		return nil, sdk.Errorf(sdk.AuthRequired, "the server rejected the token, and the provider gave no way to refresh it")
	case stored.Refresh == "":
		// The expiry may be another program's guess: let the server be the judge.
		return stored.credential(time.Time{}), nil
	case refused || stored.due():
		return f.refreshOrCarryOn(ctx)
	}
	return stored.credential(stored.renewAt()), nil
}

// refreshOrCarryOn refreshes. A refresh starts early, so if it cannot be done
// just now the old token may have some time left.
func (f *flow) refreshOrCarryOn(ctx context.Context) (*sdk.Credential, error) {
	credential, err := f.refresh(ctx)
	left := time.Until(time.UnixMilli(f.stored.notes.ValidUntil))
	if err != nil && isKind(err, sdk.Unavailable) && f.req.Challenge == nil && left > 0 {
		return f.stored.credential(time.Now().Add(min(left, retryAfter))), nil
	}
	return credential, err
}

// forbidden explains a refusal that a fresh token would not cure.
func (f *flow) forbidden() error {
	err := sdk.Errorf(sdk.AuthRequired, "the server does not allow this with the current login (HTTP %d)", f.req.Challenge.Status)
	err.Challenge = f.req.Challenge
	if !f.refusal.wantsScope() {
		return err
	}
	needed := f.quote(strings.Join(f.refusal.scopes, " "))
	err.Message = "the server wants a scope that the login lacks: " + cmp.Or(needed, "it does not say which")
	lacks := func(scope string) bool { return !slices.Contains(f.stored.notes.Scopes, scope) }
	switch {
	case f.options.unattended() || needed == "":
		err.Hint = advise("To ask for more", "scopes=…")
	case !slices.ContainsFunc(f.refusal.scopes, lacks):
		err.Message = "the server wants the scope " + needed + ", which the login already has"
		err.Hint = `Another "prime mcp login" will not help. Check the account's permissions with the provider.`
	}
	return err
}
