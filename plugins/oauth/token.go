package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/prime-mcp/prime/sdk"
)

func (f *flow) refresh(ctx context.Context) (*sdk.Credential, error) {
	g := *f.stored
	switch pinned := f.options.Issuer; {
	case f.req.ReadOnly:
		return nil, sdk.Errorf(sdk.Unavailable, "the token needs a refresh, whose result could not be saved")
	case g.TokenEndpoint == "" || g.ClientID == "":
		return nil, sdk.Errorf(sdk.AuthRequired, "the stored login does not say where to refresh it")
	case pinned != "" && g.notes.Issuer != "" && pinned != g.notes.Issuer:
		return nil, sdk.Errorf(sdk.AuthRequired, "the login is from %s, but the trusted issuer is now %s", g.notes.Issuer, pinned)
	}
	c, err := f.storedClient()
	if err != nil {
		return nil, err
	}
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}}
	setIfAny(form, "redirect_uri", g.RedirectURI)
	return f.redeem(ctx, &g, c, "to refresh the login", form)
}

// redeem asks for g's next token. what completes "the provider refused".
func (f *flow) redeem(ctx context.Context, g *grant, c *client, what string, form url.Values) (*sdk.Credential, error) {
	setIfAny(form, "resource", f.options.resource(cmp.Or(g.Resource, g.notes.Resource)))
	if c.method == methodPrivateKey {
		assertion, err := f.clientAssertion(c, cmp.Or(g.notes.Issuer, g.Issuer, g.TokenEndpoint))
		if err != nil {
			return nil, err
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
	}
	token, err := f.requestToken(ctx, g.TokenEndpoint, c, what, form)
	if err != nil {
		return nil, err
	}
	return g.accept(token)
}

// requestToken makes one request, with one way of identifying the client: a
// code or a refresh token may not survive a second try. Of x/oauth2's flows
// only clientcredentials lets us write the whole form, so it serves every grant.
func (f *flow) requestToken(ctx context.Context, tokenURL string, c *client, what string, form url.Values) (*oauth2.Token, error) {
	config := clientcredentials.Config{ClientID: c.id, TokenURL: tokenURL, EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams}
	switch c.method {
	case methodBasic:
		config.ClientSecret, config.AuthStyle = c.secret, oauth2.AuthStyleInHeader
		f.conceal(url.QueryEscape(c.id) + ":" + url.QueryEscape(c.secret))
	case methodPost:
		config.ClientSecret = c.secret
	}
	f.conceal(form.Get("code"), form.Get("code_verifier"), form.Get("assertion"), form.Get("client_assertion"))
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, f.web.client()))
	if err != nil {
		said := f.lastRejection()
		if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && said.code == "" && refused.ErrorCode != "" {
			said = f.rejection(refused.ErrorCode, refused.ErrorDescription) // It came as a form.
		}
		return nil, f.tokenError(tokenURL, what, said, err)
	}
	if strings.EqualFold(token.TokenType, "DPoP") {
		return nil, sdk.Errorf(sdk.Invalid, "the provider issues DPoP tokens, which the oauth plugin cannot use")
	}
	return token, nil
}

func setIfAny(form url.Values, name, value string) {
	if value != "" {
		form.Set(name, value)
	}
}
