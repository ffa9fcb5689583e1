package testidp

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
)

type grant struct {
	client  string
	scope   string
	refresh string // the one refresh token that is still good
	revoked bool
	key     string // that its tokens are bound to, if any
}

// Issuer is the issuer's URL, as the resource metadata names it by default.
func (p *Provider) Issuer() string { return p.URL + p.config.IssuerPath }

func (p *Provider) metadata() Document {
	doc := Document{
		"issuer":                                p.Issuer(),
		"authorization_endpoint":                p.URL + AuthorizePath,
		"token_endpoint":                        p.URL + TokenPath,
		"registration_endpoint":                 p.URL + RegisterPath,
		"revocation_endpoint":                   p.URL + RevokePath,
		"device_authorization_endpoint":         p.URL + DevicePath,
		"dpop_signing_alg_values_supported":     []string{"ES256"},
		"code_challenge_methods_supported":      []string{"S256"},
		"token_endpoint_auth_methods_supported": []string{"none", "client_secret_basic", "client_secret_post"},

		"authorization_response_iss_parameter_supported": true,
	}
	if edit := p.config.Metadata; edit != nil {
		edit(p, doc)
	}
	return doc
}

func (p *Provider) register(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		RedirectURIs []string `json:"redirect_uris"`
		Method       string   `json:"token_endpoint_auth_method"`
	}
	if json.NewDecoder(r.Body).Decode(&asked) != nil || len(asked.RedirectURIs) == 0 {
		refuse(w, "invalid_client_metadata")
		return
	}
	id := "client-" + rand.Text()
	reply := Document{"client_id": id, "token_endpoint_auth_method": asked.Method}
	if edit := p.config.Registration; edit != nil {
		edit(reply)
	}
	client := Client{Method: reply["token_endpoint_auth_method"].(string), RedirectURIs: asked.RedirectURIs}
	if client.Method != "none" {
		client.Secret = newSecret("client+secret/")
		reply["client_secret"] = client.Secret
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clients[id] = client
	writeJSON(w, http.StatusCreated, reply)
}

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	redirect := r.Form.Get("redirect_uri")
	client, known := p.clients[r.Form.Get("client_id")]
	if !known || client.RedirectURIs != nil && !slices.Contains(client.RedirectURIs, redirect) {
		http.Error(w, "unknown client or redirect URI", http.StatusUnprocessableEntity)
		return
	}
	answer := url.Values{"state": {r.Form.Get("state")}}
	if issuer, ok := p.metadata()["issuer"].(string); ok {
		answer.Set("iss", issuer)
	}
	switch refusal := p.config.Keycloak.refusesRequest(r.Form); {
	case refusal != nil:
		for name, value := range refusal {
			answer.Set(name, value.(string))
		}
	case r.Form.Get("response_type") != "code" || r.Form.Get("code_challenge_method") != "S256":
		answer.Set("error", "invalid_request")
	case !p.resourceMatches(r.Form):
		answer.Set("error", "invalid_target")
	default:
		answer.Set("code", newSecret("code"))
		p.codes[answer.Get("code")] = r.Form
	}
	if edit := p.config.Answer; edit != nil {
		edit(answer)
	}
	http.Redirect(w, r, redirect+"?"+answer.Encode(), http.StatusFound)
}

func (p *Provider) resourceMatches(form url.Values) bool {
	declared, ok := p.resourceMetadata()["resource"].(string)
	if !ok {
		declared = p.Endpoint
	}
	return p.config.AnyResource || slices.Equal(form["resource"], []string{declared})
}

func (p *Provider) token(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	client, ok := p.authenticate(r)
	if !ok {
		writeJSON(w, http.StatusUnauthorized, Document{"error": "invalid_client"})
		return
	}
	if !p.resourceMatches(r.Form) {
		refuse(w, "invalid_target")
		return
	}
	var key, fault string
	if r.Header.Get("DPoP") != "" {
		key, fault = p.checkProof(w, r, p.URL+TokenPath, p.providerNonce, "")
	}
	if login := p.devices[r.Form.Get("device_code")]; login != nil && !login.approved {
		fault = cmp.Or(fault, "authorization_pending")
	}
	if fault != "" {
		refuse(w, fault)
		return
	}
	g := p.redeem(client, r.Form)
	if g == nil || g.key != "" && g.key != key {
		refuse(w, "invalid_grant")
		return
	}
	if refusal := p.config.Keycloak.refusesToken(g); refusal != nil {
		writeJSON(w, http.StatusBadRequest, refusal)
		return
	}
	g.key = key
	before := g.refresh
	access, refresh := p.issue(g)
	reply := Document{"access_token": access, "token_type": "bearer", "expires_in": 3600, "scope": g.scope, "refresh_token": refresh}
	if key != "" {
		reply["token_type"] = "DPoP"
	}
	if r.Form.Get("grant_type") == "client_credentials" {
		delete(reply, "refresh_token")
	}
	if edit := p.config.Token; edit != nil {
		edit(reply)
	}
	if reply["refresh_token"] == nil {
		g.refresh = before
	}
	writeJSON(w, http.StatusOK, reply)
}

// authenticate accepts a client's own method, used alone.
func (p *Provider) authenticate(r *http.Request) (id string, ok bool) {
	id, secret, used := r.Form.Get("client_id"), r.Form.Get("client_secret"), []string{}
	if user, password, basic := r.BasicAuth(); basic {
		if id != "" {
			return "", false
		}
		id, secret = user, password
		if !p.config.UnencodedBasic {
			id, _ = url.QueryUnescape(user)
			secret, _ = url.QueryUnescape(password)
		}
		used = append(used, "client_secret_basic")
	}
	if r.Form.Has("client_secret") {
		used = append(used, "client_secret_post")
	}
	client, known := p.clients[id]
	if assertion := r.Form.Get("client_assertion"); assertion != "" {
		_, err := jwt.Parse(assertion, func(*jwt.Token) (any, error) { return client.PublicKey, nil },
			jwt.WithAudience(p.Issuer()), jwt.WithIssuer(id), jwt.WithSubject(id), jwt.WithExpirationRequired())
		known, used = known && err == nil, append(used, "private_key_jwt")
	}
	return id, known && secret == client.Secret && strings.Join(used, " ") == strings.TrimPrefix(client.Method, "none")
}

func (p *Provider) redeem(client string, form url.Values) *grant {
	switch form.Get("grant_type") {
	case "client_credentials":
		return &grant{client: client, scope: form.Get("scope")}
	case "authorization_code":
		asked := p.codes[form.Get("code")]
		delete(p.codes, form.Get("code"))
		if asked.Get("client_id") == client && asked.Get("redirect_uri") == form.Get("redirect_uri") &&
			asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) {
			return &grant{client: client, scope: asked.Get("scope")}
		}
	case deviceGrant:
		login := p.devices[form.Get("device_code")]
		delete(p.devices, form.Get("device_code"))
		if login != nil && login.asked.Get("client_id") == client && login.verifies(form) {
			return &grant{client: client, scope: login.asked.Get("scope")}
		}
	case "refresh_token":
		if g := p.refresh[form.Get("refresh_token")]; g != nil && g.client == client {
			if g.revoked = g.revoked || g.refresh != form.Get("refresh_token"); !g.revoked {
				return g
			}
		}
	}
	return nil
}

func (p *Provider) issue(g *grant) (access, refresh string) {
	access, g.refresh = newSecret("access"), newSecret("refresh")
	p.access[access], p.refresh[g.refresh] = g, g
	return access, g.refresh
}

func refuse(w http.ResponseWriter, code string) {
	writeJSON(w, http.StatusBadRequest, Document{"error": code})
}
