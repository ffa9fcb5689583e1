package oauth

import (
	"context"
	"net/url"

	"github.com/prime-mcp/prime/sdk"
)

// revoke ends the stored grant at its provider (RFC 7009).
func (f *flow) revoke(ctx context.Context) error {
	g := f.stored
	if g.Access == "" && g.Refresh == "" {
		return nil
	}
	endpoint, err := f.revocationEndpoint(ctx)
	if err != nil {
		return err
	}
	c, err := f.storedClient()
	if err != nil {
		return err
	}
	if err := f.revokeToken(ctx, endpoint, c, "refresh_token", g.Refresh); err != nil {
		return err
	}
	// Not every provider ends the access tokens along with their refresh token.
	return f.revokeToken(ctx, endpoint, c, "access_token", g.Access)
}

func (f *flow) revokeToken(ctx context.Context, endpoint string, c *client, kind, token string) error {
	if token == "" {
		return nil
	}
	r, err := f.post(ctx, endpoint, c, url.Values{"token": {token}, "token_type_hint": {kind}}, nil)
	if err != nil {
		return err
	}
	said := f.rejectionIn(r)
	switch {
	case r.succeeded():
		return nil
	case r.outage() != nil:
		return r.outage()
	case said.code == "invalid_token": // Google's answer for a token that has ended already.
		return nil
	case said.code == "unsupported_token_type" && kind == "access_token" && f.stored.Refresh != "":
		return nil // The grant has ended, and this token will run out by itself.
	}
	return &sdk.Error{Kind: sdk.Unavailable, Message: said.message("to revoke the " + kind)}
}

// revocationEndpoint asks the provider that issued the grant. It does not ask
// the server, which may be gone or may name another provider by now.
func (f *flow) revocationEndpoint(ctx context.Context) (string, error) {
	g := f.stored
	tokenEndpoint, err := url.Parse(g.TokenEndpoint)
	if err != nil || tokenEndpoint.Host == "" {
		return "", sdk.Errorf(sdk.Invalid, "the stored login does not say which provider issued it")
	}
	candidates := metadataURLs(g.Issuer, g.notes.Issuer, f.options.Issuer, origin(tokenEndpoint))
	doc, err := f.firstDocument(ctx, candidates, new(misses), func(doc document) bool {
		return doc.text("token_endpoint") == g.TokenEndpoint
	})
	if err != nil {
		return "", err
	}
	endpoint := doc.text("revocation_endpoint")
	if endpoint == "" {
		return "", sdk.Errorf(sdk.Invalid, "%s offers no way to revoke a login", g.issuer())
	}
	return endpoint, nil
}
