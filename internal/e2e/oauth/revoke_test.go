package oauth

import (
	"net/http"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

// revoke logs out, checks that the login is forgotten, and counts the tokens that outlived it.
func (s *story) revoke(saying ...string) (alive int) {
	s.t.Helper()
	grant := s.grant()
	s.prime("logout", server, "--revoke").succeeds(saying...)
	primetest.WantEqual(s.t, "a stored grant", s.grant().Exists(), false)
	for _, token := range []string{"access", "dpop.access", "refresh"} {
		if s.Knows(grant.Get(token).Str) {
			alive++
		}
	}
	return alive
}

func TestRevocationEndsBothTokens(t *testing.T) {
	for name, begin := range map[string]func(*testing.T) *story{
		"a public client":        func(t *testing.T) *story { return start(t, idp.Config{}) },
		"a client with a secret": func(t *testing.T) *story { return startWithApp(t, idp.Config{}, "client_secret_basic") },
		"a DPoP login":           func(t *testing.T) *story { return start(t, idp.Config{DPoP: true}) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := begin(t)
			s.login().succeeds()
			primetest.WantEqual(t, "live tokens", s.revoke("Logged out"), 0)
		})
	}
}

func TestAPlainLogoutRevokesNothing(t *testing.T) {
	t.Parallel()
	s := signedIn(t, idp.Config{})
	s.prime("logout", server).succeeds()
	s.expectRequests(idp.RevokePath, 0)
}

func TestRevocationGoesToTheProviderThatIssuedTheGrant(t *testing.T) {
	t.Parallel()
	s := start(t, idp.Config{Clients: map[string]idp.Client{"c-1": {Method: "none"}}})
	s.write("auth.json", `{"mcp:`+server+`":`+s.Grant("c-1")+`}`)
	other := idp.Start(t, http.NotFoundHandler(), idp.Config{})
	s.nameIssuer(other)
	primetest.WantEqual(t, "live tokens", s.revoke(), 0)
	primetest.WantEqual(t, "requests to the other provider", len(other.Requests("")), 0)
}

func TestALoginThatCannotBeRevokedIsForgottenAllTheSame(t *testing.T) {
	for want, c := range map[string]struct {
		path  string
		fault idp.Interceptor
	}{
		"HTTP 503":         {idp.RevokePath, idp.Reply(http.StatusServiceUnavailable, "")},
		"cannot reach":     {idp.MetadataPath, func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }},
		"echo":             {idp.RevokePath, echo(http.StatusBadRequest, `{"error":"invalid_request","error_description":%s}`)},
		"no way to revoke": {idp.MetadataPath, idp.Reply(http.StatusNotFound, "")},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := signedIn(t, idp.Config{})
			s.Intercept(c.path, c.fault)
			primetest.WantEqual(t, "live tokens", s.revoke("not revoked", want), 2)
		})
	}
}
