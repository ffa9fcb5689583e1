package oauth

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/sdk"
)

// The grant types that involve a person.
const (
	grantCode    = "authorization_code"
	grantDevice  = "urn:ietf:params:oauth:grant-type:device_code"
	grantRefresh = "refresh_token"
)

// A token is what a token endpoint issued.
type token struct {
	access, refresh string
	// lifetime is zero if the provider gave none that makes sense.
	lifetime time.Duration
	scopes   []string
	// bound is set if the token is good only with a DPoP proof.
	bound   bool
	account string
	// irregular is set if the reply strays from RFC 6749, section 5.1, in a way that Prime Agent refuses.
	irregular bool
}

// readToken returns the zero value if r is a refusal.
func readToken(r *reply) token {
	if !r.succeeded() {
		return token{}
	}
	doc := r.doc
	if doc.text("access_token") == "" && doc.text("authed_user.access_token") != "" {
		doc = document{doc.root.Get("authed_user")} // Slack puts a user's token here.
	}
	return token{
		access:   doc.text("access_token"),
		refresh:  doc.text("refresh_token"),
		lifetime: doc.seconds("expires_in"),
		// GitHub and Slack put commas between scopes.
		scopes:  strings.Fields(strings.ReplaceAll(strings.Join(doc.values("scope"), " "), ",", " ")),
		bound:   strings.EqualFold(doc.text("token_type"), "DPoP"),
		account: account(doc.text("id_token")),
		irregular: !r.doc.has("access_token", gjson.String) ||
			!r.doc.hasOrLacks("refresh_token", gjson.String) || !r.doc.hasOrLacks("expires_in", gjson.Number),
	}
}

// account reads a name from an ID token. The signature is not checked: the
// token is straight from the provider, and the name is only shown.
func account(idToken string) string {
	claims := jwt.MapClaims{}
	if _, _, err := jwt.NewParser().ParseUnverified(idToken, claims); err != nil {
		return ""
	}
	email, _ := claims["email"].(string)
	username, _ := claims["preferred_username"].(string)
	return cmp.Or(email, username)
}

// redeem gets g its next token. what completes "the provider refused".
func (f *flow) redeem(ctx context.Context, g *grant, c *client, what string, form url.Values) error {
	r, err := f.requestToken(ctx, g, c, form)
	if err != nil {
		return err
	}
	return f.takeToken(g, r, what)
}

func (f *flow) takeToken(g *grant, r *reply, what string) error {
	issued := readToken(r)
	if issued.access == "" {
		return f.replyError(r, what, "a token")
	}
	g.accept(issued)
	return nil
}

// requestToken posts form to g's token endpoint. It posts again only if the
// provider asks for a DPoP nonce, which spends nothing.
func (f *flow) requestToken(ctx context.Context, g *grant, c *client, form url.Values) (*reply, error) {
	setIfAny(form, "resource", f.options.resource(cmp.Or(g.Resource, g.notes.Resource)))
	defer func() { g.notes.UnencodedSecret = c.unencoded }()
	if g.DPoP == nil {
		return f.post(ctx, g.TokenEndpoint, c, form, nil)
	}
	r, err := f.postWithProof(ctx, g, c, form)
	if err == nil && r.doc.text("error") == errorUseNonce {
		return f.postWithProof(ctx, g, c, form)
	}
	return r, err
}

func (f *flow) postWithProof(ctx context.Context, g *grant, c *client, form url.Values) (*reply, error) {
	proof, err := g.DPoP.Key.prove(&sdk.HTTPRequest{Method: http.MethodPost, URL: g.TokenEndpoint, DPoPNonce: f.nonce}, "")
	if err != nil {
		return nil, err
	}
	f.secrets.Keep(proof)
	header := http.Header{}
	header.Set("DPoP", proof)
	r, err := f.post(ctx, g.TokenEndpoint, c, form, header)
	if err != nil {
		return nil, err
	}
	f.nonce = cmp.Or(r.header.Get("DPoP-Nonce"), f.nonce)
	return r, nil
}
