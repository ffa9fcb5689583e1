package oauth

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"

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
	// audience is whom the assertions made with a private key are for.
	audience string
}

// mustRegister reports whether the options name no client that p would know.
func (f *flow) mustRegister(p *provider) bool {
	hasDocument := f.options.ClientMetadataURL != "" && p.metadata.flag("client_id_metadata_document_supported")
	return f.options.ClientID == "" && !hasDocument
}

func (f *flow) configuredClient(issuer string, offered []string) (*client, error) {
	o := f.options
	secret, err := f.variable(cmp.Or(o.ClientSecretVariable, o.PrivateKeyVariable))
	c := &client{id: o.ClientID, registration: registeredByUser, method: methodNone, secret: secret, audience: issuer}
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
	g, configured := f.stored, f.options.ClientID
	switch {
	case configured == g.ClientID:
		return f.configuredClient(g.issuer(), []string{g.ClientAuthMethod})
	case configured != "":
		return nil, sdk.Errorf(sdk.AuthRequired, "the login was made as the client %s, but clientId is now %s", g.ClientID, configured)
	case g.ClientSecret == "":
		return &client{id: g.ClientID, method: methodNone}, nil
	}
	return &client{id: g.ClientID, secret: g.ClientSecret, method: cmp.Or(f.options.TokenAuthMethod, g.ClientAuthMethod, methodBasic)}, nil
}

// firstOffered returns the first of methods that is offered, or else the first of all.
func firstOffered(offered []string, methods ...string) string {
	for _, method := range methods {
		if slices.Contains(offered, method) {
			return method
		}
	}
	return methods[0]
}

// post sends a form to one of the provider's endpoints as c. It tries one way
// of identifying the client, as a code or a refresh token may not survive a
// second try. header may be nil.
func (f *flow) post(ctx context.Context, address string, c *client, form url.Values, header http.Header) (*reply, error) {
	form = maps.Clone(form)
	if header == nil {
		header = http.Header{}
	}
	header.Set("Content-Type", "application/x-www-form-urlencoded")
	if c.method != methodBasic {
		setIfAny(form, "client_id", c.id)
	}
	switch c.method {
	case methodBasic:
		pair := url.QueryEscape(c.id) + ":" + url.QueryEscape(c.secret)
		f.secrets.Keep(pair)
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
	case methodPost:
		form.Set("client_secret", c.secret)
	case methodPrivateKey:
		assertion, err := f.clientAssertion(c)
		if err != nil {
			return nil, err
		}
		f.secrets.Keep(assertion)
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
	}
	r, err := f.web.send(ctx, http.MethodPost, address, header, form.Encode())
	if err != nil || form.Has("client_id") || c.method != methodBasic || !f.missesClientID(r) {
		return r, err
	}
	form.Set("client_id", c.id)
	return f.web.send(ctx, http.MethodPost, address, header, form.Encode())
}

// missesClientID reports whether a provider refused a form for want of client_id,
// which spends nothing. RFC 6749, section 4.1.3, requires it only of a client that
// does not authenticate, so beside Basic it is sent only on request.
func (f *flow) missesClientID(r *reply) bool {
	said := f.rejectionIn(r)
	return r.refuses() && said.code != "invalid_grant" && said.mentions("client_id")
}

func setIfAny(form url.Values, name, value string) {
	if value != "" {
		form.Set(name, value)
	}
}

// override puts params in form. A parameter with an empty value is taken out.
func override(form, params url.Values) {
	maps.Copy(form, params)
	maps.DeleteFunc(form, func(name string, _ []string) bool { return params.Has(name) && params.Get(name) == "" })
}
