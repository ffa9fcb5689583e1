package oauth

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/prime-mcp/prime/sdk"
)

// trialTimeout bounds the trial of a new token, which is only for advice.
const trialTimeout = 2 * time.Second

// login runs the authorization code flow. Its state and verifier never leave
// memory, so logins that run at once cannot spoil each other.
func (f *flow) login(ctx context.Context, user sdk.Prompter) (credential *sdk.Credential, err error) {
	p, err := f.discover(ctx)
	if err != nil {
		return nil, err
	}
	authorize, err := f.authorizationEndpoint(p)
	if err != nil {
		return nil, err
	}
	c, err := f.knownClient(p)
	if err != nil {
		return nil, err
	}
	cb, err := listen(f.options, rand.Text()+rand.Text(), c == nil)
	if err != nil {
		return nil, err
	}
	defer func() { cb.finish(err == nil) }()
	scopes, steppedUp := f.loginScopes(p)
	if c == nil {
		if c, err = f.register(ctx, p, cb.uri, scopes); err != nil {
			return nil, err
		}
	}

	verifier := oauth2.GenerateVerifier()
	authorize.RawQuery = f.authorizationQuery(authorize.Query(), p, c, cb, scopes, verifier).Encode()
	if len(p.CodeChallengeMethodsSupported) == 0 {
		if err := user.Notify("The provider does not say that it supports PKCE. Using it all the same."); err != nil {
			return nil, err
		}
	}
	if err := user.OpenURL(authorize.String()); err != nil {
		return nil, err
	}
	answer, err := cb.wait(ctx, user, time.Duration(f.options.LoginTimeoutMs)*time.Millisecond)
	if err != nil {
		return nil, err
	}
	if err := f.checkAnswer(p, answer); err != nil {
		return nil, err
	}

	g := f.newGrant(p, c, scopes)
	g.notes.SteppedUp = steppedUp
	if port := f.options.CallbackPort; port != nil && *port != 0 {
		g.RedirectURI = cb.uri
	}
	credential, err = f.redeem(ctx, g, c, "the authorization code", url.Values{
		"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "code_verifier": {verifier}, "redirect_uri": {cb.uri},
	})
	if err == nil {
		// Before the page says that it is done, after which a person may well leave.
		f.warnIfRefused(ctx, user, credential)
	}
	return credential, err
}

// authorizationEndpoint vets the provider before a person spends time on it.
func (f *flow) authorizationEndpoint(p *provider) (endpoint *url.URL, err error) {
	if methods := p.CodeChallengeMethodsSupported; len(methods) > 0 && !slices.Contains(methods, "S256") {
		return nil, sdk.Errorf(sdk.Invalid, "%s does not support PKCE with S256, without which a login is not safe", p.Issuer)
	}
	for _, address := range []string{p.TokenEndpoint, p.AuthorizationEndpoint} {
		if endpoint, err = url.Parse(address); err != nil {
			return nil, sdk.Errorf(sdk.Invalid, "the provider's metadata names %q, which is not a URL", address)
		}
		if err := f.web.guard.checkURL(endpoint); err != nil {
			return nil, err
		}
	}
	return endpoint, nil
}

// authorizationQuery adds our parameters to any that the endpoint's URL has.
func (f *flow) authorizationQuery(query url.Values, p *provider, c *client, cb *callback, scopes []string, verifier string) url.Values {
	query.Set("response_type", "code")
	query.Set("client_id", c.id)
	query.Set("redirect_uri", cb.uri)
	query.Set("state", cb.state)
	query.Set("code_challenge", oauth2.S256ChallengeFromVerifier(verifier))
	query.Set("code_challenge_method", "S256")
	setIfAny(query, "scope", strings.Join(scopes, " "))
	setIfAny(query, "resource", f.options.resource(p.resource))
	if slices.Contains(scopes, offlineAccess) {
		query.Set("prompt", "consent") // Without it, OpenID providers drop that scope.
	}
	maps.Copy(query, f.options.extra)
	return query
}

// checkAnswer looks at iss first: an answer from another issuer is not to be
// believed, even about an error.
func (f *flow) checkAnswer(p *provider, answer url.Values) error {
	f.conceal(answer.Get("code"))
	switch {
	case answer.Has("iss") && answer.Get("iss") != p.Issuer:
		return sdk.Errorf(sdk.AuthRequired, "the answer came from the issuer %q, not from %q", f.quote(answer.Get("iss")), p.Issuer)
	case !answer.Has("iss") && p.AuthorizationResponseIssParameterSupported:
		return sdk.Errorf(sdk.AuthRequired, "the answer does not name its issuer (iss), though %s says that it always will", p.Issuer)
	case answer.Has("error"):
		return f.rejection(answer.Get("error"), answer.Get("error_description")).asError("the login")
	}
	return nil
}

// warnIfRefused says what to change if the server will not take a token that
// is brand new. The host would find out too, but could only advise a login.
func (f *flow) warnIfRefused(ctx context.Context, user sdk.Prompter, credential *sdk.Credential) {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	if answer, _ := f.probe(ctx, credential.Headers); answer.status == http.StatusUnauthorized {
		// The grant is stored whether or not this is seen.
		_ = user.Notify(advise("The server refuses the new token. If the provider must be told whom it is for", "extraParams=audience=URI", "resource=URI"))
	}
}

func timedOut(after time.Duration, redirectURI string) error {
	return &sdk.Error{
		Kind:    sdk.AuthRequired,
		Message: fmt.Sprintf("the login was not finished within %v", after),
		Hint:    adviseRedirect("Log in again. If the provider refused the redirect URI " + redirectURI),
	}
}
