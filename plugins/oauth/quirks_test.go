package oauth

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testtls"
	"github.com/prime-mcp/prime/sdk"
)

const (
	googleHost = "accounts.google.com"
	entraHost  = "login.microsoftonline.com"
	tenant     = "aaaabbbb-0000-cccc-1111-dddd2222eeee"
	entraScope = "api://tracker/tools offline_access"
)

// An imitation is the test provider under a real provider's name. The injected
// dialer knows only its two loopback servers, so that name is never looked up.
type imitation struct {
	*testidp.Provider
	t       *testing.T
	req     *sdk.AuthRequest
	routes  map[string]string
	direct  string // the provider's own origin, for the browser
	notices []string
}

func imitate(t *testing.T, host string, config testidp.Config) *imitation {
	config.Clients = map[string]testidp.Client{"app": {Method: "none"}}
	p, ca := testidp.Start(t, http.NotFoundHandler(), config), testtls.NewCA(t)
	server := strings.TrimPrefix(p.ServerURL, "http://")
	m := &imitation{
		Provider: p, t: t, direct: p.URL,
		req:    &sdk.AuthRequest{Endpoint: p.Endpoint, Options: sdk.Options(`{"clientId":"app","callbackPort":0}`), TLS: sdk.TLS{CA: ca.CertFile}},
		routes: map[string]string{server: server, host + ":443": testtls.Front(t, p.URL, ca.Server(host)).Listener.Addr().String()},
	}
	p.MoveProvider("https://" + host)
	return m
}

func (m *imitation) flow() *flow {
	f, err := newFlow(m.req)
	if err != nil {
		m.t.Fatal(err)
	}
	f.web.dial = func(_ *net.Dialer, ctx context.Context, network, address string) (net.Conn, error) {
		if m.routes[address] == "" {
			return nil, fmt.Errorf("no route to %s", address)
		}
		return new(net.Dialer).DialContext(ctx, network, m.routes[address])
	}
	return f
}

// OpenURL, Notify and Pasted make an imitation the person too.
func (m *imitation) OpenURL(address string) error {
	go func() {
		if resp, err := http.Get(m.direct + strings.TrimPrefix(address, m.URL)); err == nil {
			resp.Body.Close()
		}
	}()
	return nil
}

func (m *imitation) Notify(message string) error {
	m.notices = append(m.notices, message)
	return nil
}

func (*imitation) Pasted() <-chan string { return nil }

// loginAndRefresh returns the authorization request and the one refresh.
func (m *imitation) loginAndRefresh() (authorization, refresh url.Values) {
	m.t.Helper()
	f := m.flow()
	p, err := f.discover(m.t.Context())
	if err != nil {
		m.t.Fatal(err)
	}
	credential, err := f.browserLogin(m.t.Context(), p, m)
	if err != nil {
		m.t.Fatal(err)
	}
	m.req.State, m.req.Notes = credential.State, credential.Notes
	if _, err := m.flow().refresh(m.t.Context()); err != nil || m.Refreshes() != 1 || m.notices != nil {
		m.t.Fatalf("%d refreshes, %v; notices: %q", m.Refreshes(), err, m.notices)
	}
	return m.Requests(testidp.AuthorizePath)[0].Form, m.Requests(testidp.TokenPath)[1].Form
}

func TestGoogleIsAskedForOfflineAccess(t *testing.T) {
	m := imitate(t, googleHost, testidp.Config{ResourceMetadata: func(p *testidp.Provider, doc testidp.Document) {
		doc["authorization_servers"], doc["scopes_supported"] = []string{p.URL + "/"}, []string{"mail"}
	}})
	asked, refresh := m.loginAndRefresh()
	if asked.Get("access_type") != "offline" || asked.Get("prompt") != "consent" || asked.Get("scope") != "mail" || refresh.Has("scope") {
		t.Errorf("asked %v, and then %v", asked, refresh)
	}
}

func entra(lookedUp, declared string, scopes ...string) testidp.Config {
	path := "/" + lookedUp + "/v2.0"
	return testidp.Config{
		IssuerPath: path, MetadataAt: path + "/.well-known/openid-configuration", AnyResource: true,
		ResourceMetadata: func(_ *testidp.Provider, doc testidp.Document) { doc["scopes_supported"] = scopes },
		Metadata: func(p *testidp.Provider, doc testidp.Document) {
			doc["issuer"], doc["scopes_supported"] = p.URL+"/"+declared+"/v2.0", []string{"openid", "offline_access"}
			delete(doc, "code_challenge_methods_supported")
		},
		Answer: func(answer url.Values) {
			answer.Set("iss", strings.Replace(answer.Get("iss"), "{tenantid}", tenant, 1))
		},
		Token: func(reply testidp.Document) { reply["scope"] = "profile api://tracker/tools" },
	}
}

func TestEntraGetsScopesAndNeitherPromptNorResource(t *testing.T) {
	for lookedUp, declared := range map[string]string{tenant: tenant, "organizations": "{tenantid}", "contoso.example": tenant} {
		t.Run(lookedUp, func(t *testing.T) {
			asked, refresh := imitate(t, entraHost, entra(lookedUp, declared, "api://tracker/tools")).loginAndRefresh()
			for _, form := range []url.Values{asked, refresh} {
				if form.Has("prompt") || form.Has("resource") || form.Get("scope") != entraScope {
					t.Errorf("sent %v", form)
				}
			}
		})
	}
}

func TestEntraIsToldTheResourceByScopeIfTheServerNamesNone(t *testing.T) {
	m := imitate(t, entraHost, entra(tenant, tenant))
	asked, _ := m.loginAndRefresh()
	if want := m.Endpoint + "/.default offline_access"; asked.Get("scope") != want {
		t.Errorf("asked for %q, want %q", asked.Get("scope"), want)
	}
}

func TestEntraIsHeldToTheSameChecks(t *testing.T) {
	foreign := entra(tenant, tenant)
	foreign.ResourceMetadata = func(_ *testidp.Provider, doc testidp.Document) { doc["resource"] = "https://other.invalid/mcp" }
	for name, m := range map[string]*imitation{
		"another tenant":     imitate(t, entraHost, entra(tenant, strings.Replace(tenant, "aaaa", "ffff", 1))),
		"any tenant for one": imitate(t, entraHost, entra(tenant, "{tenantid}")),
		"another alias":      imitate(t, entraHost, entra("contoso.example", "fabrikam.example")),
		"not Entra":          imitate(t, entraHost+".invalid", entra("organizations", "{tenantid}")),
		"another resource":   imitate(t, entraHost, foreign),
	} {
		if _, err := m.flow().discover(t.Context()); !isKind(err, sdk.Invalid) || !strings.Contains(err.Error(), "does not match") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
