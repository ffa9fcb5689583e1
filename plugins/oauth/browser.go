package oauth

import (
	"context"
	"maps"
	"net/url"
	"slices"

	"golang.org/x/oauth2"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/sdk"
)

// browserLogin runs the authorization code flow. Its state and verifier never
// leave memory, so logins that run at once cannot spoil each other.
func (f *flow) browserLogin(ctx context.Context, p *provider, user sdk.Prompter) (credential *sdk.Credential, err error) {
	page, err := f.authorizationEndpoint(p)
	if err != nil {
		return nil, err
	}
	cb, err := listen(f.options, f.mustRegister(p))
	if err != nil {
		return nil, err
	}
	defer func() { cb.finish(err == nil) }()
	c, g, err := f.beginLogin(ctx, p, grantCode, cb.uri)
	if err != nil {
		return nil, err
	}
	if port := f.options.CallbackPort; port != nil && *port != 0 {
		g.RedirectURI = cb.uri
	}

	err = f.codeGrant(ctx, p, g, c, *page, cb, user)
	if f.dropsOfflineAccess(g, err, user) {
		err = f.codeGrant(ctx, p, g, c, *page, cb, user)
	}
	if err != nil {
		return nil, err
	}
	// This comes before the page says that all is done, after which a person may well leave.
	return f.finishLogin(ctx, p, g, user)
}

// codeGrant makes one attempt to get g its token.
func (f *flow) codeGrant(ctx context.Context, p *provider, g *grant, c *client, page url.URL, cb *callback, user sdk.Prompter) error {
	verifier := oauth2.GenerateVerifier()
	f.secrets.Keep(verifier)
	page.RawQuery = f.authorizationQuery(page.Query(), p, g, cb, verifier).Encode()
	code, err := f.authorize(ctx, p, &page, cb, user)
	if err != nil {
		return err
	}
	form := url.Values{"grant_type": {grantCode}, "code": {code}, "code_verifier": {verifier}, "redirect_uri": {cb.uri}}
	return f.redeem(ctx, g, c, "the authorization code", form)
}

// authorizationEndpoint vets the provider before a person spends time on it.
func (f *flow) authorizationEndpoint(p *provider) (*url.URL, error) {
	if p.metadata.text("authorization_endpoint") == "" {
		return nil, invalid(`Run "prime mcp login NAME --device".`, "%s offers only the device grant", p.issuer)
	}
	if methods := p.metadata.words("code_challenge_methods_supported"); len(methods) > 0 && !slices.Contains(methods, "S256") {
		return nil, sdk.Errorf(sdk.Invalid, "%s does not support PKCE with S256, without which a login is not safe", p.issuer)
	}
	return f.web.guard.parse(p.metadata.text("authorization_endpoint"))
}

// authorizationQuery adds our parameters to any that the endpoint's URL has.
func (f *flow) authorizationQuery(query url.Values, p *provider, g *grant, cb *callback, verifier string) url.Values {
	config := oauth2.Config{ClientID: g.ClientID, RedirectURL: cb.uri, Scopes: g.notes.Requested}
	// With no endpoint in config, this is a query alone.
	standard, _ := url.Parse(config.AuthCodeURL(cb.newState(), oauth2.S256ChallengeOption(verifier)))
	maps.Copy(query, standard.Query())
	setIfAny(query, "resource", f.resourceFor(p))
	if slices.Contains(g.notes.Requested, offlineAccess) {
		query.Set("prompt", "consent") // OpenID Connect Core, section 11, requires it for that scope.
	}
	override(query, p.params)
	override(query, f.options.extra)
	return query
}

// authorize sends the person to page, and returns the code that they come back with.
func (f *flow) authorize(ctx context.Context, p *provider, page *url.URL, cb *callback, user sdk.Prompter) (string, error) {
	if len(p.metadata.words("code_challenge_methods_supported")) == 0 && !p.silentPKCE {
		if err := user.Notify("The provider does not say that it supports PKCE. Using it all the same."); err != nil {
			return "", err
		}
	}
	if !cb.redirect(page.String()) {
		if err := user.OpenURL(page.String()); err != nil {
			return "", err
		}
	}
	ctx, cancel := system.WithTimeout(ctx, f.options.loginTimeout())
	defer cancel()
	answer, err := cb.wait(ctx, user)
	if err != nil && system.TimedOut(ctx) {
		hint := adviseRedirect("Log in again. If the provider refused the redirect URI "+cb.uri) + adviseOnQuery(page.Query())
		return "", refused(hint, "the login was not finished within %v", f.options.loginTimeout())
	}
	if err != nil {
		return "", err
	}
	f.secrets.Keep(answer.Get("code"))
	return answer.Get("code"), f.checkAnswer(p, page.Query(), answer)
}

// checkAnswer looks at iss first: an answer from another issuer is not to be
// believed, even about an error.
func (f *flow) checkAnswer(p *provider, asked, answer url.Values) error {
	switch {
	case answer.Has("iss") && !p.issued(answer.Get("iss")):
		return sdk.Errorf(sdk.AuthRequired, "the answer came from the issuer %q, not from %q", f.quote(answer.Get("iss")), p.issuer)
	case !answer.Has("iss") && p.metadata.flag("authorization_response_iss_parameter_supported"):
		return sdk.Errorf(sdk.AuthRequired, "the answer does not name its issuer (iss), though %s says that it always will", p.issuer)
	case !answer.Has("error"):
		return nil
	}
	said := f.rejection(answer.Get("error"), answer.Get("error_description"))
	err := said.asError("the login")
	if advice := adviseOnQuery(asked); advice != "" && err.Kind == sdk.AuthRequired {
		err = refused("Log in again."+advice, "%s", err.Message)
	}
	return rejected{err, said}
}

// adviseOnQuery adds a line to a hint if the authorization request was one that some providers refuse.
func adviseOnQuery(asked url.Values) string {
	switch {
	case asked.Get("prompt") == "consent":
		return "\n" + advise("If the provider does not let you consent, leave out prompt=consent. To do so", "extraParams=prompt=")
	case !asked.Has("scope"):
		return "\n" + advise("The server names no scope. If the provider needs one", "scopes=…")
	}
	return ""
}
