package oauth

import (
	"context"
	"slices"

	"github.com/prime-mcp/prime/sdk"
)

// beginLogin settles on a client, and starts the grant of a login that a person makes.
func (f *flow) beginLogin(ctx context.Context, p *provider, grantType, redirectURI string) (*client, *grant, error) {
	c := &client{id: f.options.ClientMetadataURL, registration: registeredByDocument, method: methodNone}
	scopes, steppedUp := f.loginScopes(p)
	_, err := f.web.guard.parse(p.tokenEndpoint)
	switch {
	case err != nil:
	case f.mustRegister(p):
		c, err = f.register(ctx, p, grantType, redirectURI, scopes)
	case f.options.ClientID != "":
		c, err = f.configuredClient(p.issuer, p.authMethods())
	}
	if err != nil {
		return nil, nil, err
	}
	g, err := f.newGrant(p, c, scopes)
	g.notes.SteppedUp = steppedUp
	return c, g, err
}

// finishLogin warns of trouble that lies ahead for g. The grant is stored
// whether or not the person sees a warning.
func (f *flow) finishLogin(ctx context.Context, p *provider, g *grant, user sdk.Prompter) (*sdk.Credential, error) {
	if g.Refresh == "" {
		cures := []string{"extraParams=access_type=offline"}
		if slices.Contains(p.metadata.words("scopes_supported"), offlineAccess) && !slices.Contains(g.notes.Requested, offlineAccess) {
			cures = append(cures, "scopes=… (with "+offlineAccess+" among them)")
		}
		_ = user.Notify(advise("The provider gave no refresh token, so the login ends when its token does. If it gives one on request", cures...))
	}
	if f.refusesNewToken(ctx, g) {
		_ = user.Notify(advise("The server refuses the new token. If the provider must be told whom it is for", "extraParams=audience=URI", "resource=URI"))
	}
	return f.credentialToStore(g)
}
