package oauth

import (
	"context"
	"slices"

	"github.com/prime-mcp/prime/sdk"
)

// beginLogin starts the grant of a login that a person makes. If c is nil, it
// first registers a client.
func (f *flow) beginLogin(ctx context.Context, p *provider, c *client, grantType, redirectURI string) (*client, *grant, error) {
	scopes, steppedUp := f.loginScopes(p)
	if c == nil {
		registered, err := f.register(ctx, p, grantType, redirectURI, scopes)
		if err != nil {
			return nil, nil, err
		}
		c = registered
	}
	g, err := f.newGrant(p, c, scopes)
	if err != nil {
		return nil, nil, err
	}
	g.notes.SteppedUp = steppedUp
	return c, g, nil
}

// finishLogin warns of trouble that lies ahead for g. The grant is stored
// whether or not the person sees a warning.
func (f *flow) finishLogin(ctx context.Context, p *provider, g *grant, user sdk.Prompter) (*sdk.Credential, error) {
	if g.Refresh == "" {
		cures := []string{"extraParams=access_type=offline"}
		if slices.Contains(p.scopes, offlineAccess) && !slices.Contains(g.notes.Requested, offlineAccess) {
			cures = append(cures, "scopes=… (with "+offlineAccess+" among them)")
		}
		_ = user.Notify(advise("The provider gave no refresh token, so the login ends when its token does. If it gives one on request", cures...))
	}
	if f.refusesNewToken(ctx, g) {
		_ = user.Notify(advise("The server refuses the new token. If the provider must be told whom it is for", "extraParams=audience=URI", "resource=URI"))
	}
	return f.credentialToStore(g)
}
