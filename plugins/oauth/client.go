package oauth

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/prime-mcp/prime/sdk"
)

// How a client came to be known to its provider.
const (
	registeredByUser      = "pre-registered"
	registeredByDocument  = "cimd"
	registeredDynamically = "dcr"
)

// How a client identifies itself at the token endpoint.
const (
	methodNone       = "none"
	methodBasic      = "client_secret_basic"
	methodPost       = "client_secret_post"
	methodPrivateKey = "private_key_jwt"
)

// A client is who we are to a provider.
type client struct {
	id            string
	registration  string
	method        string
	secret        string // or the private key
	secretExpires int64
}

// knownClient returns the client that needs no registration, if there is one.
func (f *flow) knownClient(p *provider) (*client, error) {
	switch o := f.options; {
	case o.ClientID != "":
		return f.configuredClient(p.TokenEndpointAuthMethodsSupported)
	case o.ClientMetadataURL != "" && p.ClientIDMetadataDocumentSupported:
		return &client{id: o.ClientMetadataURL, registration: registeredByDocument, method: methodNone}, nil
	}
	return nil, nil
}

func (f *flow) configuredClient(offered []string) (*client, error) {
	o := f.options
	secret, err := f.variable(cmp.Or(o.ClientSecretVariable, o.PrivateKeyVariable))
	c := &client{id: o.ClientID, registration: registeredByUser, method: methodNone, secret: secret}
	switch {
	case o.PrivateKeyVariable != "":
		c.method = methodPrivateKey
	case secret != "":
		c.method = cmp.Or(o.TokenAuthMethod, firstOffered(offered, methodBasic, methodPost, methodNone))
	}
	return c, err
}

// storedClient returns the client that the stored grant was issued to.
func (f *flow) storedClient() (*client, error) {
	g := f.stored
	switch configured := f.options.ClientID; {
	case configured == g.ClientID:
		return f.configuredClient([]string{g.ClientAuthMethod})
	case configured != "":
		return nil, sdk.Errorf(sdk.AuthRequired, "the login was made as the client %s, but clientId is now %s", g.ClientID, configured)
	case g.ClientSecret == "":
		return &client{id: g.ClientID, method: methodNone}, nil
	}
	return &client{id: g.ClientID, secret: g.ClientSecret, method: cmp.Or(f.options.TokenAuthMethod, g.ClientAuthMethod, methodBasic)}, nil
}

// firstOffered picks among methods, by our preference. With no match, the first.
func firstOffered(offered []string, methods ...string) string {
	return methods[max(0, slices.IndexFunc(methods, func(method string) bool { return slices.Contains(offered, method) }))]
}

// register makes a new client. Every login does: providers prune clients
// without a word, and an unknown one fails in the browser, out of our sight.
func (f *flow) register(ctx context.Context, p *provider, redirectURI string, scopes []string) (*client, error) {
	setup := "Register an app with the redirect URI " + redirectURI + " and add the server with --auth-option clientId=ID " +
		"(and clientSecretVariable=VAR if it has a secret), or add it with a token: --bearer-token-env-var VAR."
	if p.RegistrationEndpoint == "" {
		return nil, invalid(setup, "setup is required: %s does not let clients register themselves", p.Issuer)
	}
	offered := p.TokenEndpointAuthMethodsSupported
	reply, err := oauthex.RegisterClient(ctx, p.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName:              "Prime MCP",
		ApplicationType:         "native",
		RedirectURIs:            []string{redirectURI},
		GrantTypes:              []string{"authorization_code", "refresh_token"},
		ResponseTypes:           []string{"code"},
		Scope:                   strings.Join(scopes, " "),
		TokenEndpointAuthMethod: cmp.Or(f.options.TokenAuthMethod, firstOffered(offered, methodNone, methodBasic, methodPost)),
	}, f.web.client())
	if err != nil {
		return nil, f.registrationError(p, setup, err)
	}
	c := &client{id: reply.ClientID, registration: registeredDynamically, method: methodNone}
	if reply.ClientSecret != "" {
		f.conceal(reply.ClientSecret)
		c.secret = reply.ClientSecret
		c.method = cmp.Or(f.options.TokenAuthMethod, reply.TokenEndpointAuthMethod, firstOffered(offered, methodBasic, methodPost, methodNone))
		c.secretExpires = max(0, reply.ClientSecretExpiresAt.Unix())
	}
	return c, nil
}

func (f *flow) registrationError(p *provider, setup string, err error) error {
	if outage := f.web.outage(p.RegistrationEndpoint, err); outage != nil {
		return outage
	}
	status, said := f.web.status, f.lastRejection()
	switch {
	case p.guessed && said.code == "":
		p.misses = append(p.misses, p.RegistrationEndpoint+" ("+said.text+")")
		return p.notFound()
	case status < http.StatusMultipleChoices:
		return sdk.Errorf(sdk.Unavailable, "%s answered with something other than a client", p.RegistrationEndpoint)
	}
	return invalid(strings.TrimSpace(said.advice()+"\n"+setup), "setup is required: %s refused to register a client (%s)", p.Issuer, said.text)
}
