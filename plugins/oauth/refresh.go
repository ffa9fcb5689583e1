package oauth

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/prime-mcp/prime/sdk"
)

// retryAfter is how soon a refresh that brought no access token is tried again.
const retryAfter = 30 * time.Second

// refreshOrCarryOn refreshes a token that is due. That is some minutes before
// it ends, so if the refresh cannot be done just now the old token will serve.
func (f *flow) refreshOrCarryOn(ctx context.Context) (*sdk.Credential, error) {
	credential, err := f.refresh(ctx)
	left := time.Until(time.UnixMilli(f.stored.notes.ValidUntil))
	if isKind(err, sdk.Unavailable) && left > 0 {
		return f.credential(f.stored, time.Now().Add(min(left, retryAfter)))
	}
	return credential, err
}

func (f *flow) refresh(ctx context.Context) (*sdk.Credential, error) {
	g, pinned := *f.stored, f.options.Issuer
	otherIssuer := pinned != "" && g.notes.Issuer != "" && pinned != g.notes.Issuer
	switch {
	case f.req.ReadOnly:
		return nil, sdk.Errorf(sdk.Unavailable, "the token needs a refresh, whose result could not be saved")
	case g.TokenEndpoint == "" || g.ClientID == "":
		return nil, sdk.Errorf(sdk.AuthRequired, "the stored login does not say where to refresh it")
	case otherIssuer && !resolvesAlias(g.notes.Issuer, pinned):
		return nil, sdk.Errorf(sdk.AuthRequired, "the login is from %s, but the trusted issuer is now %s", g.notes.Issuer, pinned)
	}
	c, err := f.storedClient()
	if err != nil {
		return nil, err
	}
	r, err := f.spendRefreshToken(ctx, &g, c)
	if err != nil {
		return nil, err
	}
	if said := f.rejectionIn(r); r.refuses() && said.blamesClient() && f.options.ClientID == "" {
		return nil, sdk.Errorf(sdk.AuthRequired, "the provider no longer accepts the client that was registered for this login (%s)", said.text)
	}
	g.notes.Home = f.clientHome()
	if issued := readToken(r); issued.access == "" && issued.refresh != "" {
		// Half a reply, but the old refresh token is spent and this is its successor.
		g.accept(token{access: g.Access, refresh: issued.refresh, lifetime: retryAfter, bound: g.bound(), irregular: true})
	} else if err := f.takeToken(&g, r, "to refresh the login"); err != nil {
		return nil, err
	}
	return f.credentialToStore(&g)
}

// spendRefreshToken names the scopes only to a provider that wants them, as Entra
// does (AADSTS90009). RFC 6749, section 6, makes them optional, and lets a provider
// refuse one that it did not grant. Any other that wants them says so by refusing,
// which leaves the token unspent.
func (f *flow) spendRefreshToken(ctx context.Context, g *grant, c *client) (*reply, error) {
	form := url.Values{"grant_type": {grantRefresh}, "refresh_token": {g.Refresh}}
	setIfAny(form, "redirect_uri", g.RedirectURI)
	spending := context.WithValue(ctx, irreplaceable{}, true)
	if g.notes.RefreshWithScope || quirksOf(g.issuer()).scopeNamesResource {
		setIfAny(form, "scope", f.refreshScope(ctx, g))
		return f.requestToken(spending, g, c, form)
	}
	r, err := f.requestToken(spending, g, c, form)
	if err != nil || r.outage() != nil || !f.rejectionIn(r).wantsScope() {
		return r, err
	}
	scope := f.refreshScope(ctx, g)
	if scope == "" {
		return r, nil
	}
	g.notes.RefreshWithScope = true
	form.Set("scope", scope)
	return f.requestToken(spending, g, c, form)
}

// wantsScope reports whether a refresh was refused for naming no scope.
func (r rejection) wantsScope() bool {
	lacksParameter := r.code == "invalid_request" && r.mentions("scope")
	return r.mentions("aadsts90009") || r.code == "invalid_scope" || lacksParameter
}

// refreshScope returns what the login asked for. For a login that left no
// notes, it is what one would ask for now.
func (f *flow) refreshScope(ctx context.Context, g *grant) string {
	switch {
	case len(g.notes.Requested) > 0:
	case len(g.notes.Scopes) > 0:
		return strings.Join(g.notes.Scopes, " ")
	default:
		p, err := f.discover(ctx)
		if err != nil || p.tokenEndpoint != g.TokenEndpoint {
			return strings.Join(f.options.Scopes, " ")
		}
		g.notes.Requested, _ = f.loginScopes(p)
	}
	return strings.Join(g.notes.Requested, " ")
}
