package oauth

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

func keycloak(habits idp.Keycloak) idp.Config {
	config := scoped()
	config.Keycloak = habits
	return config
}

// loginByDevice approves each code as soon as it is polled for.
func (s *story) loginByDevice() result {
	s.Intercept(idp.TokenPath, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		browse(s.t, s.URL+idp.ApprovePath)
		next.ServeHTTP(w, r)
	})
	return s.prime("login", server, "--device")
}

// loginByPaste is a person whose browser is on another machine, and who visits two addresses.
func (s *story) loginByPaste() result {
	login := s.beginLogin()
	login.paste(approve(s.t, login.url).String())
	var shown [][]string
	primetest.Eventually(s.t, "a second URL", func() bool {
		ended := !login.Running()
		shown = regexp.MustCompile(`(http://\S+code_challenge=\S+)\s`).FindAllStringSubmatch(login.Stdout()+login.Stderr(), -1)
		return ended || len(shown) > 1
	})
	second, err := url.Parse(shown[len(shown)-1][1])
	primetest.Check(s.t, err)
	login.paste(approve(s.t, second).String())
	return login.wait()
}

func TestALoginGoesOnWithoutOfflineAccessWhereItIsRefused(t *testing.T) {
	t.Parallel()
	for who, habits := range map[string]idp.Keycloak{"client": {ClientLacksOfflineAccess: true}, "user": {UserLacksOfflineAccess: true}} {
		for how, login := range map[string]func(*story) result{"browser": (*story).login, "paste": (*story).loginByPaste, "device": (*story).loginByDevice} {
			t.Run(who+" "+how, func(t *testing.T) {
				t.Parallel()
				s := start(t, keycloak(habits))
				login(s).succeeds("without it")
				s.expectRequests(idp.RegisterPath, 1)
				s.staysSignedIn()
			})
		}
	}
}

func TestTheUsersScopesAreExact(t *testing.T) {
	t.Parallel()
	s := start(t, keycloak(idp.Keycloak{ClientLacksOfflineAccess: true}), `scopes=["read"]`)
	s.login().succeeds()
	s.expectRequests(idp.AuthorizePath, 1)

	s.configure(`scopes=["read","offline_access"]`)
	s.login().fails(primetest.ExitUsage, "invalid_scope", "scopes=")
	s.expectRequests(idp.AuthorizePath, 2)
}

func TestADeviceLoginSendsAChallenge(t *testing.T) {
	t.Parallel()
	start(t, keycloak(idp.Keycloak{EnforcePKCE: true})).loginByDevice().succeeds()
}

func TestRevocationAtAProviderThatWantsEveryField(t *testing.T) {
	t.Parallel()
	for name, begin := range map[string]func(*testing.T) *story{
		"a public client": func(t *testing.T) *story { return start(t, idp.Config{}) },
		"Basic":           func(t *testing.T) *story { return startWithApp(t, idp.Config{}, "client_secret_basic") },
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(t)
			s.login().succeeds()
			s.Intercept(idp.RevokePath, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				var missing []string
				for _, field := range []string{"client_id", "client_secret"} {
					if !r.Form.Has(field) {
						missing = append(missing, field+": Field required")
					}
				}
				if len(missing) > 0 {
					idp.Reply(http.StatusBadRequest, fmt.Sprintf(`{"error":"invalid_request","error_description":%q}`, strings.Join(missing, "\n")))(w, r, nil)
					return
				}
				r.Form.Del("client_secret")
				if _, _, basic := r.BasicAuth(); basic {
					r.Form.Del("client_id")
				}
				next.ServeHTTP(w, r)
			})
			primetest.WantEqual(t, "live tokens", s.revoke("Logged out"), 0)
		})
	}
}

func TestASecretIsTriedOnceWithoutFormEncoding(t *testing.T) {
	t.Parallel()
	s := startWithApp(t, idp.Config{UnencodedBasic: true}, "client_secret_basic")
	s.login().succeeds()
	s.expectRequests(idp.TokenPath, 2)
	s.staysSignedIn()
	primetest.WantEqual(t, "live tokens", s.revoke("Logged out"), 0)
}

func TestAProviderWithOnlyClientCredentials(t *testing.T) {
	t.Parallel()
	s := startWithApp(t, idp.Config{Metadata: func(_ *idp.Provider, doc idp.Document) {
		delete(doc, "authorization_endpoint")
		delete(doc, "device_authorization_endpoint")
		doc["grant_types_supported"] = []string{"client_credentials"}
	}}, "client_secret_basic")
	s.login().fails(primetest.ExitUsage, "--auth-option grant=client_credentials")

	added := s.prime("add", "machine", "--url", s.Endpoint, "--oauth",
		"--auth-option", "grant=client_credentials", "--auth-option", "clientId=app", "--auth-option", "clientSecretVariable="+secretVariable).succeeds()
	primetest.WantNone(t, added.output+s.prime("get", "machine").succeeds("pending").output, "login")
	s.prime("call", "machine", "say", "text=hello").succeeds("hello")
}

func TestATokenVariableMayBeginWithBearer(t *testing.T) {
	t.Parallel()
	s := start(t, idp.Config{})
	access, _ := s.Issue("app")
	s.prime("add", server, "--url", s.Endpoint, "--bearer-token-env-var", "TOKEN", "--force").succeeds()
	for _, prefix := range []string{"Bearer ", " bearer  "} {
		s.setenv("TOKEN", prefix+access)
		s.call().succeeds("hello")
	}
}
