package oauth

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testtls"
)

// loginAs signs in at a provider that goes by a real one's name. The test's proxy
// leads every name to that provider, so the name is never looked up.
func loginAs(t *testing.T, host string, config idp.Config) *story {
	config.Clients = map[string]idp.Client{"app": {Method: "none"}}
	s, ca := start(t, config, "clientId=app", "callbackPort=0"), testtls.NewCA(t)
	direct := s.URL
	proxy := httptest.NewServer(tunnelTo(testtls.Front(t, direct, ca.Server(host))))
	t.Cleanup(proxy.Close)
	s.setenv("HTTPS_PROXY", proxy.URL)
	s.setenv("PRIME_MCP_CA_FILE", ca.CertFile)
	s.MoveProvider("https://" + host)
	s.loginAt(direct).succeeds("Connected")
	s.staysSignedIn()
	return s
}

func TestGoogleIsRecognisedThroughAProxy(t *testing.T) {
	if asked := loginAs(t, "accounts.google.com", idp.Config{}).last(idp.AuthorizePath); asked.Get("access_type") != "offline" {
		t.Errorf("asked %v", asked)
	}
}

func TestEntraIsRecognisedThroughAProxy(t *testing.T) {
	const path = "/aaaabbbb-0000-cccc-1111-dddd2222eeee/v2.0"
	s := loginAs(t, "login.microsoftonline.com", idp.Config{
		IssuerPath: path, MetadataAt: path + "/.well-known/openid-configuration", AnyResource: true,
		Metadata: func(_ *idp.Provider, doc idp.Document) { doc["scopes_supported"] = []string{"offline_access"} },
	})
	asked, refresh := s.last(idp.AuthorizePath), s.last(idp.TokenPath)
	if asked.Has("prompt") || !strings.Contains(refresh.Get("scope"), "offline_access") {
		t.Errorf("asked %v, and refreshed with the scope %q", asked, refresh.Get("scope"))
	}
}

func TestProviderMayWantTheClientIDBesideBasicAuthentication(t *testing.T) {
	clients := map[string]idp.Client{"app": {Method: "client_secret_basic", Secret: idp.SecretPrefix + "secret"}}
	s := start(t, idp.Config{Clients: clients}, "clientId=app", "clientSecretVariable=APP_SECRET", "callbackPort=0")
	s.setenv("APP_SECRET", clients["app"].Secret)
	s.Intercept(idp.TokenPath, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !r.Form.Has("client_id") {
			idp.Reply(http.StatusUnauthorized, `{"error":"unauthorized_client","error_description":"Missing client_id"}`)(w, r, next)
			return
		}
		r.Form.Del("client_id") // The test provider is of the other kind, which refuses it.
		next.ServeHTTP(w, r)
	})
	s.login().succeeds()
	s.ExpireAccess()
	s.call().succeeds("hello")
}

func TestUselessAddressInAChallengeDoesNotHideTheMetadata(t *testing.T) {
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	for _, origin := range []string{hangsUp.URL, "http://" + publicHost} {
		signedIn(t, idp.Config{Challenge: `resource_metadata="` + origin + idp.ResourceMetadataPath + `"`}).staysSignedIn()
	}
}

func TestMetadataMayLieUnderTheIssuersPath(t *testing.T) {
	signedIn(t, idp.Config{IssuerPath: "/auth", MetadataAt: "/auth" + idp.MetadataPath}).staysSignedIn()
}

func TestChallengeIsHeardHoweverTheFirstProbeFails(t *testing.T) {
	for _, status := range []int{http.StatusUnprocessableEntity, http.StatusInternalServerError} {
		s := start(t, idp.Config{Challenge: `scope="issues"`})
		s.Intercept(idp.MCPPath, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Header.Get("Mcp-Protocol-Version") == "2026-07-28" {
				w.WriteHeader(status)
				return
			}
			next.ServeHTTP(w, r)
		})
		s.login().succeeds()
		if scope := s.last(idp.AuthorizePath).Get("scope"); !strings.Contains(scope, "issues") {
			t.Errorf("after HTTP %d, asked for the scope %q", status, scope)
		}
	}
}
