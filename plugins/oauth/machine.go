package oauth

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/prime-mcp/prime/sdk"
)

const assertionLifetime = 5 * time.Minute

// machineTokenHolds reports whether the stored token is one that machineGrant
// got with the present options, and is still good.
func (f *flow) machineTokenHolds() bool {
	return f.stored.notes.Options == digest(f.req.Options) && !f.stored.due()
}

// machineGrant gets a token without a person. It spends nothing, so it also
// works where nothing can be saved.
func (f *flow) machineGrant(ctx context.Context) (*sdk.Credential, error) {
	p, err := f.discover(ctx)
	if err != nil {
		return nil, err
	}
	c, err := f.configuredClient(p.issuer, p.authMethods())
	if err != nil {
		return nil, err
	}
	scopes := f.baseScopes(p)
	g, err := f.newGrant(p, c, scopes)
	if err != nil {
		return nil, err
	}
	g.notes.Renewable, g.notes.Options = true, digest(f.req.Options)

	form := url.Values{"grant_type": {grantClientCredentials}}
	setIfAny(form, "scope", strings.Join(scopes, " "))
	override(form, f.options.extra)
	what := "the client's credentials"
	if f.options.Grant == grantJWTBearer {
		assertion, err := f.grantAssertion(ctx, p, scopes)
		if err != nil {
			return nil, err
		}
		what = "the JWT in $" + f.options.AssertionVariable
		form.Set("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
		form.Set("assertion", assertion)
	}
	if err := f.redeem(ctx, g, c, what, form); err != nil {
		return nil, withoutLoginHint(err)
	}
	if f.req.ReadOnly {
		return f.credential(g, g.renewAt())
	}
	return f.credentialToStore(g)
}

// withoutLoginHint keeps the host from advising a login, which these grants do not have.
func withoutLoginHint(err error) error {
	if isKind(err, sdk.AuthRequired) {
		return refused(`This grant has no login. Check the options and variables that "prime mcp get NAME" shows.`, "%v", err)
	}
	return err
}

// grantAssertion returns the user's JWT or, where an enterprise's identity
// provider decides who may use the server, what it gives in exchange.
func (f *flow) grantAssertion(ctx context.Context, p *provider, scopes []string) (string, error) {
	own, err := f.variable(f.options.AssertionVariable)
	if err != nil || f.options.ExchangeURL == "" {
		return own, err
	}
	form := url.Values{
		"grant_type":           {"urn:ietf:params:oauth:grant-type:token-exchange"},
		"requested_token_type": {"urn:ietf:params:oauth:token-type:id-jag"},
		"subject_token_type":   {"urn:ietf:params:oauth:token-type:id_token"},
		"subject_token":        {own},
		"audience":             {p.issuer},
	}
	setIfAny(form, "resource", f.options.resource(p.resource))
	setIfAny(form, "scope", strings.Join(scopes, " "))
	r, err := f.exchange(ctx, form)
	if err != nil {
		return "", err
	}
	if assertion := readToken(r).access; assertion != "" {
		f.secrets.Keep(assertion)
		return assertion, nil
	}
	what := "to exchange $" + f.options.AssertionVariable
	if said := f.rejectionIn(r); said.code == "invalid_client" {
		hint := advise("If the identity provider wants a client secret, or another one", "exchangeClientSecretVariable=VAR")
		return "", refused(hint, "%s", said.message(what))
	}
	return "", withoutLoginHint(f.replyError(r, what, "a token"))
}

// exchange posts to the identity provider. We have no metadata to say how it
// takes a secret, but an exchange spends nothing, so both ways can be tried.
func (f *flow) exchange(ctx context.Context, form url.Values) (*reply, error) {
	secret, err := f.variable(f.options.ExchangeClientSecretVariable)
	if err != nil {
		return nil, err
	}
	c := &client{id: f.options.ExchangeClientID, method: methodNone}
	if secret != "" {
		c.secret, c.method = secret, methodPost
	}
	r, err := f.post(ctx, f.options.ExchangeURL, c, form, nil)
	if err != nil || secret == "" {
		return r, err
	}
	if r.status != http.StatusUnauthorized && f.rejectionIn(r).code != "invalid_client" {
		return r, nil
	}
	c.method = methodBasic
	return f.post(ctx, f.options.ExchangeURL, c, form, nil)
}

// clientAssertion proves to the issuer that we hold the client's private key.
func (f *flow) clientAssertion(c *client) (string, error) {
	method, key := signingKey([]byte(c.secret))
	if method == nil {
		return "", sdk.Errorf(sdk.Invalid, "$%s holds no RSA, ECDSA or Ed25519 private key in PEM form", f.options.PrivateKeyVariable)
	}
	now := time.Now()
	token := jwt.NewWithClaims(method, jwt.MapClaims{
		"iss": c.id, "sub": c.id, "aud": c.audience, "jti": rand.Text(), "iat": now.Unix(), "exp": now.Add(assertionLifetime).Unix(),
	})
	if f.options.PrivateKeyID != "" {
		token.Header["kid"] = f.options.PrivateKeyID
	}
	return token.SignedString(key)
}

// signingKey reads a key and picks the algorithm that goes with it, or none.
func signingKey(pem []byte) (jwt.SigningMethod, any) {
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(pem); err == nil {
		return jwt.SigningMethodRS256, key
	}
	if key, err := jwt.ParseEdPrivateKeyFromPEM(pem); err == nil {
		return jwt.SigningMethodEdDSA, key
	}
	if key, err := jwt.ParseECPrivateKeyFromPEM(pem); err == nil {
		for _, method := range []*jwt.SigningMethodECDSA{jwt.SigningMethodES256, jwt.SigningMethodES384, jwt.SigningMethodES512} {
			if method.CurveBits == key.Params().BitSize {
				return method, key
			}
		}
	}
	return nil, nil
}
