package oauth

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

const resourceMetadataPath = idp.ResourceMetadataPath + idp.MCPPath

func TestTheEntrysHeadersGoToItsOriginAlone(t *testing.T) {
	const key = idp.SecretPrefix + "gateway-key"
	gateway := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("X-Tenant") != "blue" || r.Header.Get("X-Gateway-Key") != key {
			http.Error(w, "unknown tenant", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}
	begin := func(t *testing.T, config idp.Config, guarded ...string) *story {
		t.Parallel()
		s := start(t, config)
		s.setenv("GATEWAY_KEY", key)
		s.setFields(primetest.Fields{"headers": map[string]string{"X-Tenant": "blue"}, "headersFromEnv": map[string]string{"X-Gateway-Key": "GATEWAY_KEY"}})
		for _, path := range append(guarded, idp.MCPPath, resourceMetadataPath) {
			s.Intercept(path, gateway)
		}
		return s
	}
	t.Run("a provider behind the gateway", func(t *testing.T) {
		s := begin(t, idp.Config{SameOrigin: true}, idp.MetadataPath, idp.RegisterPath, idp.TokenPath)
		s.login().succeeds()
		s.staysSignedIn()
	})
	t.Run("a provider elsewhere", func(t *testing.T) {
		s := begin(t, idp.Config{})
		s.Intercept("/moved", idp.Reply(http.StatusOK, fmt.Sprintf(`{"authorization_servers":[%q]}`, s.Issuer())))
		s.Intercept(resourceMetadataPath, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			gateway(w, r, http.RedirectHandler(s.URL+"/moved", http.StatusFound))
		})
		s.login().succeeds()
		s.staysSignedIn()
		for _, path := range []string{"/moved", idp.MetadataPath, idp.RegisterPath, idp.TokenPath} {
			primetest.WantNone(t, fmt.Sprint(s.Requests(path)[0].Header), key, "blue")
		}
	})
}

// Only the challenge says where these servers keep their metadata.
func TestAServerThatChecksTheRequestBeforeTheToken(t *testing.T) {
	for era, valid := range map[string]func(idp.Request) bool{
		"2026": func(r idp.Request) bool {
			version := gjson.GetBytes(r.Body, `params._meta.io\.modelcontextprotocol/protocolVersion`).Str
			return r.Header.Get("Mcp-Method") == gjson.GetBytes(r.Body, "method").Str && version != "" && r.Header.Get("Mcp-Protocol-Version") == version
		},
		"2025": func(r idp.Request) bool {
			return gjson.GetBytes(r.Body, "method").Str == "initialize" && gjson.GetBytes(r.Body, "params.clientInfo.name").Exists()
		},
	} {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			s := start(t, idp.Config{ResourceMetadataAt: "/elsewhere.json"})
			s.Intercept(idp.MCPPath, refusing("bad request", func(r *http.Request) bool {
				requests := s.Requests(idp.MCPPath)
				return r.Header.Get("Authorization") == "" && !valid(requests[len(requests)-1])
			}))
			s.login().succeeds()
			s.call().succeeds()
		})
	}
}

func TestANameUnderLocalhostIsLoopbackToEveryCheck(t *testing.T) {
	t.Parallel()
	s := start(t, idp.Config{})
	direct := s.URL
	s.MoveProvider(strings.Replace(direct, "127.0.0.1", "idp.localhost", 1))
	s.setenv("HTTP_PROXY", direct) // It is no proxy, and must not be used.
	s.loginAt(direct).succeeds()
	s.staysSignedIn()
}

// nameIssuer makes the server name another provider.
func (s *story) nameIssuer(other *idp.Provider) {
	s.Intercept(resourceMetadataPath, idp.Reply(http.StatusOK, `{"authorization_servers":["`+other.Issuer()+`"]}`))
}

func TestALogoutDoesNotFreeTheSecretFromItsIssuer(t *testing.T) {
	t.Parallel()
	s := startWithApp(t, idp.Config{}, "client_secret_basic")
	s.login().succeeds()
	other := idp.Start(t, http.NotFoundHandler(), idp.Config{
		AnyResource: true, Clients: map[string]idp.Client{"app": {Secret: clientSecret, Method: "client_secret_basic"}},
	})
	s.nameIssuer(other)
	s.loginTo(server, "--new-account").fails(primetest.ExitUsage, "--auth-option issuer="+other.Issuer())
	s.prime("logout", server).succeeds()
	s.login().fails(primetest.ExitUsage, s.Issuer(), "--auth-option issuer="+other.Issuer())
	primetest.WantEqual(t, "token requests", len(other.Requests(idp.TokenPath)), 0)

	s.configure(append(appOptions(), "issuer="+other.Issuer())...)
	s.login().succeeds()
	primetest.WantContains(t, s.grant().Raw, other.Issuer())
}

func TestAnotherProviderCannotPassForThePinnedIssuer(t *testing.T) {
	t.Parallel()
	s := startWithApp(t, idp.Config{}, "client_secret_basic")
	s.configure(append(appOptions(), "issuer="+s.Issuer())...)
	s.login().succeeds()
	other := idp.Start(t, http.NotFoundHandler(), idp.Config{Metadata: set("issuer", fixed(s.Issuer()))})
	s.nameIssuer(other)
	s.login().succeeds()
	primetest.WantEqual(t, "requests to the other provider", len(other.Requests("")), 0)
}
