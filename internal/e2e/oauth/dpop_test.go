package oauth

import (
	"net/http"
	"os"
	"sync"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

func (s *story) proofs() (proofs []string) {
	for _, r := range s.Requests("") {
		proofs = append(proofs, r.Header.Values("DPoP")...)
	}
	return proofs
}

func TestDPoPFromLoginToRefresh(t *testing.T) {
	t.Parallel()
	s := start(t, idp.Config{DPoP: true})
	s.RotateNonces()
	login := s.login().succeeds("Connected")
	primetest.WantNone(t, login.output, "refuses")
	call := s.prime(append(callArgs(), "--trace")...).succeeds()
	s.expectRefreshes(0) // A demand for a nonce is not a reason for one.

	// One request now needs a nonce, a refresh with a nonce of its own, and a new proof.
	s.RotateNonces()
	s.ExpireAccess()
	refresh := s.call().succeeds()
	s.expectRefreshes(2)
	s.expectState("connected")

	s.Intercept(idp.MCPPath, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Error(w, "echo "+r.Header.Get("DPoP"), http.StatusConflict)
	})
	echoed := s.call().fails(primetest.ExitUnreachable, "echo")
	secrets := append(s.proofs(), s.grant().Get("dpop.key").Str)
	for _, r := range []result{login, call, refresh, echoed} {
		r.WantNowhere(secrets...)
	}
	s.expectNoSecretOnDisk()
}

func TestDPoPInALongSession(t *testing.T) {
	t.Parallel()
	s := signedIn(t, idp.Config{DPoP: true})
	s.world.StartSession()
	s.call().succeeds()
	// Signing needs no lock, so it goes on while Prime Agent holds its own.
	primetest.Check(t, os.Mkdir(s.path("auth.json.lock"), 0o700))
	before := s.read("auth.json")
	for range 2 {
		s.RotateNonces()
		var calls sync.WaitGroup
		for range 4 {
			calls.Go(func() { primetest.WantEqual(t, "exit", s.call().Exit, 0) })
		}
		calls.Wait()
	}
	primetest.WantEqual(t, "auth.json", s.read("auth.json"), before)
	primetest.Check(t, os.Remove(s.path("auth.json.lock")))

	s.expireStored()
	s.call().succeeds()
	if s.grant().Get("expires").Int() == 1000 {
		t.Error("the token was not refreshed when it was due")
	}
}

func TestPrimeAgentFindsNoTokenInADPoPLogin(t *testing.T) {
	t.Parallel()
	grant := signedIn(t, idp.Config{DPoP: true}).grant()
	if grant.Get("type").Str == "oauth" || grant.Get("access").Str != "" || grant.Get("key").Exists() {
		t.Errorf("the entry is %s", grant)
	}
}

func TestDPoPIsUsedOnlyWhereTheServerAsksForIt(t *testing.T) {
	for name, c := range map[string]struct {
		config idp.Config
		proofs bool
	}{
		"the provider supports it": {idp.Config{}, false},
		"the server takes either":  {idp.Config{Challenge: `realm="x", DPoP algs="ES256"`}, false},
		"its metadata requires it": {idp.Config{
			DPoP: true, Anonymous: func(method string) bool { return method != "tools/call" },
			ResourceMetadata: set("dpop_bound_access_tokens_required", fixed(true)),
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := signedIn(t, c.config)
			s.staysSignedIn()
			primetest.WantEqual(t, "proofs were sent", len(s.proofs()) > 0, c.proofs)
		})
	}
}

func TestDPoPForClientCredentials(t *testing.T) {
	t.Parallel()
	s := startWithApp(t, idp.Config{DPoP: true}, "client_secret_basic", "grant=client_credentials")
	s.call().succeeds()
	s.call().succeeds()
	s.expectRequests(idp.TokenPath, 1)
}

func TestADPoPServerThatCannotBeSatisfied(t *testing.T) {
	t.Parallel()
	start(t, idp.Config{DPoP: true, Metadata: set("dpop_signing_alg_values_supported", fixed([]string{"PS256"}))}).
		login().fails(primetest.ExitUsage, "PS256", "ES256")

	s := signedIn(t, idp.Config{DPoP: true})
	for code, want := range map[string]string{"use_dpop_nonce": "401", "invalid_dpop_proof": "clock"} {
		s.Intercept(idp.MCPPath, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("DPoP-Nonce", "never-good-enough")
			w.Header().Set("WWW-Authenticate", `DPoP error="`+code+`"`)
			w.WriteHeader(http.StatusUnauthorized)
		})
		s.call().fails(primetest.ExitCredentials, want)
	}
	s.expectRefreshes(0)
}
