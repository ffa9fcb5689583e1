package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/prime-mcp/prime/sdk"
)

// A registration asks for a client (RFC 7591).
type registration struct {
	Name            string   `json:"client_name"`
	ApplicationType string   `json:"application_type"`
	RedirectURIs    []string `json:"redirect_uris"`
	GrantTypes      []string `json:"grant_types"`
	ResponseTypes   []string `json:"response_types"`
	Scope           string   `json:"scope,omitempty"`
	AuthMethod      string   `json:"token_endpoint_auth_method"`
}

// register makes a new client for one grant type. Every login does: providers
// prune clients without a word, and an unknown one fails in the browser, out
// of our sight.
func (f *flow) register(ctx context.Context, p *provider, grantType, redirectURI string, scopes []string) (*client, error) {
	if p.metadata.text("registration_endpoint") == "" {
		return nil, invalid(p.setupHint(grantType, redirectURI), "setup is required: %s does not let clients register themselves", p.issuer)
	}
	asked := registration{
		Name:            "Prime MCP",
		ApplicationType: "native",
		RedirectURIs:    []string{redirectURI},
		GrantTypes:      []string{grantType, grantRefresh},
		ResponseTypes:   []string{},
		Scope:           strings.Join(scopes, " "),
		AuthMethod:      cmp.Or(f.options.TokenAuthMethod, firstOffered(p.authMethods(), methodNone, methodBasic, methodPost)),
	}
	if grantType == grantCode {
		asked.ResponseTypes = []string{"code"}
	}
	for {
		body, _ := json.Marshal(asked) // It holds only text.
		r, err := f.web.send(ctx, http.MethodPost, p.metadata.text("registration_endpoint"), http.Header{"Content-Type": {"application/json"}}, string(body))
		switch {
		case err != nil:
			return nil, err
		case r.succeeded() && r.doc.text("client_id") != "":
			return f.registeredClient(p, r.doc), nil
		case !asked.narrow(p, r.status, f.rejectionIn(r)):
			return nil, f.registrationError(p, r, p.setupHint(grantType, redirectURI))
		}
	}
}

// narrow drops a part of a refused registration that we can do without, and
// reports whether there was one. Other providers need those parts, so they are asked for first.
func (asked *registration) narrow(p *provider, status int, said rejection) bool {
	offered := p.metadata.words("grant_types_supported")
	offersNoRefresh := len(offered) > 0 && !slices.Contains(offered, grantRefresh)
	switch {
	case status != http.StatusBadRequest && status != http.StatusForbidden:
		return false
	case asked.Scope != "" && said.mentions("scope"):
		asked.Scope = "" // Keycloak grants scopes at login that it refuses here.
	case len(asked.GrantTypes) > 1 && offersNoRefresh && status == http.StatusBadRequest:
		asked.GrantTypes = asked.GrantTypes[:1] // RFC 7591, section 3.2.2, lets it refuse a grant that it lacks.
	default:
		return false
	}
	return true
}

func (f *flow) registeredClient(p *provider, doc document) *client {
	c := &client{id: doc.text("client_id"), registration: registeredDynamically, method: methodNone, secret: doc.text("client_secret")}
	if c.secret == "" {
		return c
	}
	f.secrets.Keep(c.secret)
	c.method = cmp.Or(f.options.TokenAuthMethod, doc.text("token_endpoint_auth_method"))
	if !slices.Contains([]string{methodNone, methodBasic, methodPost}, c.method) {
		c.method = firstOffered(p.authMethods(), methodBasic, methodPost, methodNone)
	}
	expires, _ := strconv.ParseInt(doc.text("client_secret_expires_at"), 10, 64) // Zero is never.
	c.secretExpires = max(0, expires)
	return c
}

func (f *flow) registrationError(p *provider, r *reply, setup string) error {
	if err := r.outage(); err != nil {
		return err
	}
	said := f.rejectionIn(r)
	switch {
	case p.guessed && said.code == "":
		p.misses.add(r.from, said.text)
		return p.notFound()
	case r.succeeded() && said.code == "":
		return sdk.Errorf(sdk.Unavailable, "%s answered with something other than a client", r.from)
	}
	advice := said.advice()
	if r.status == http.StatusForbidden && said.code == "" && f.options.CallbackHost != "localhost" {
		advice = advise("Some firewalls refuse a redirect URI with an IP address. To avoid one", "callbackHost=localhost")
	}
	return invalid(strings.TrimSpace(advice+"\n"+setup), "setup is required: %s refused to register a client (%s)", p.issuer, said.text)
}

// setupHint lists the ways to be known to p without registering.
func (p *provider) setupHint(grantType, redirectURI string) string {
	app := "Register an app with the redirect URI " + redirectURI
	if grantType == grantDevice {
		app = "Register an app that may use the device grant"
	}
	hint := advise(app+". Then", "clientId=ID") + ", and clientSecretVariable=VAR if it has a secret.\n" +
		"If you have a token, add the server with --bearer-token-env-var VAR instead."
	if p.metadata.flag("client_id_metadata_document_supported") {
		hint = advise("The provider takes client metadata documents. If you host one", "clientMetadataUrl=URL") + "\n" + hint
	}
	return hint
}
