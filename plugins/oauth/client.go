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
	// unencoded leaves out the form encoding that RFC 6749, section 2.3.1, wants in Basic authentication.
	unencoded bool
}

// mustRegister reports whether the options name no client that p would know.
func (f *flow) mustRegister(p *provider) bool {
	hasDocument := f.options.ClientMetadataURL != "" && p.metadata.flag("client_id_metadata_document_supported")
	return f.options.ClientID == "" && !hasDocument
}

func (f *flow) configuredClient(issuer string, offered []string) (*client, error) {
	o := f.options
	secret, err := f.variable(cmp.Or(o.ClientSecretVariable, o.PrivateKeyVariable))
	c := &client{id: o.ClientID, registration: registeredByUser, method: methodNone, secret: secret, audience: issuer, unencoded: f.stored.notes.UnencodedSecret}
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
	method := cmp.Or(f.options.TokenAuthMethod, g.ClientAuthMethod, methodBasic)
	return &client{id: g.ClientID, secret: g.ClientSecret, method: method, unencoded: g.notes.UnencodedSecret}, nil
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

// post sends a form to one of the provider's endpoints as c. A code or a refresh
// token may not survive a second try, so the form goes again only after a refusal
// of how the client was named, which spends nothing. header may be nil.
func (f *flow) post(ctx context.Context, address string, c *client, form url.Values, header http.Header) (*reply, error) {
	form = maps.Clone(form)
	if header == nil {
		header = http.Header{}
	}
	header.Set("Content-Type", "application/x-www-form-urlencoded")
	mayRespell := c.method == methodBasic && url.QueryEscape(c.id+c.secret) != c.id+c.secret
	for {
		if err := f.identify(c, form, header); err != nil {
			return nil, err
		}
		r, err := f.web.send(ctx, http.MethodPost, address, header, form.Encode())
		if err != nil || !r.refuses() {
			return r, err
		}
		switch said := f.rejectionIn(r); {
		case said.code == "invalid_grant":
			return r, nil
		case !form.Has("client_id") && c.id != "" && said.mentions("client_id"):
			// RFC 6749, section 4.1.3, requires it only of a client that does not authenticate.
			form.Set("client_id", c.id)
		case !form.Has("client_secret") && c.method != methodPrivateKey && said.code == "invalid_request" && said.mentions("client_secret"):
			// The Python SDK 1.30 revokes nothing without this field, even for a client that has no secret.
			form.Set("client_secret", c.secret)
		case mayRespell && (said.blamesClient() || r.status == http.StatusUnauthorized):
			c.unencoded, mayRespell = !c.unencoded, false
		default:
			return r, nil
		}
	}
}

// identify names c in a request, by its one method.
func (f *flow) identify(c *client, form url.Values, header http.Header) error {
	if c.method != methodBasic {
		setIfAny(form, "client_id", c.id)
	}
	switch c.method {
	case methodBasic:
		pair := url.QueryEscape(c.id) + ":" + url.QueryEscape(c.secret)
		if c.unencoded {
			pair = c.id + ":" + c.secret
		}
		f.secrets.Keep(pair)
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
	case methodPost:
		form.Set("client_secret", c.secret)
	case methodPrivateKey:
		assertion, err := f.clientAssertion(c)
		if err != nil {
			return err
		}
		f.secrets.Keep(assertion)
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
	}
	return nil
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
