package oauth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

// holdRefresh lets the provider rotate the token, and holds back its reply.
func (s *story) holdRefresh() (arrived <-chan struct{}, release func()) {
	reached, released := make(chan struct{}, 100), make(chan struct{})
	s.Intercept(idp.TokenPath, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		reached <- struct{}{}
		select {
		case <-released:
			idp.Reply(reply.Code, reply.Body.String())(w, r, nil)
		case <-r.Context().Done():
		}
	})
	return reached, func() { close(released) }
}

// blockAuthLock puts a file where the lock's directory goes, so that no save succeeds.
func (s *story) blockAuthLock() {
	primetest.Check(s.t, os.RemoveAll(s.path("auth.json.lock")))
	s.write("auth.json.lock", "")
}

func TestManyProcessesMakeOneRefresh(t *testing.T) {
	for name, expire := range map[string]func(*story){"by the clock": (*story).expireStored, "by a 401": (*story).ExpireAccess} {
		t.Run(name, func(t *testing.T) {
			s := signedIn(t, idp.Config{})
			expire(s)
			arrived, release := s.holdRefresh()
			var calls []*process
			for range 8 {
				calls = append(calls, s.spawn(callArgs()...))
			}
			<-arrived
			release()
			for _, call := range calls {
				call.wait().succeeds()
			}
			s.expectRefreshes(1)
		})
	}
}

func TestCtrlCDuringARefreshLosesNothing(t *testing.T) {
	s := signedIn(t, idp.Config{})
	s.expireStored()
	arrived, release := s.holdRefresh()
	call := s.spawn(callArgs()...)
	<-arrived
	call.interrupt()
	primetest.Eventually(t, "the interruption", func() bool { return strings.Contains(call.Stderr(), "interrupted") })
	release()
	call.wait().fails(primetest.ExitInterrupted)

	s.call().succeeds()
	s.expectRefreshes(1)
	s.staysSignedIn()
}

func TestAFaultAtTheTokenEndpointKeepsTheGrant(t *testing.T) {
	primetest.Slow(t)
	elsewhere := idp.Start(t, http.NotFoundHandler(), idp.Config{})
	for name, c := range map[string]struct {
		fault idp.Interceptor
		want  string
	}{
		"500":            {idp.Reply(http.StatusInternalServerError, `{"error":"invalid_grant"}`), "500"},
		"429":            {idp.Reply(http.StatusTooManyRequests, ""), "429"},
		"a firewall":     {idp.Reply(http.StatusForbidden, "<html>blocked</html>"), "403"},
		"a hotel's page": {idp.Reply(http.StatusOK, "<html>welcome</html>"), "neither a token"},
		"busy":           {idp.Reply(http.StatusBadRequest, `{"error":"temporarily_unavailable"}`), "temporarily_unavailable"},
		"a cut":          {func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }, "cannot reach"},
		"a timeout":      {func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }, "did not answer"},
		"a redirect": {func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, elsewhere.URL+idp.TokenPath, http.StatusTemporaryRedirect)
		}, "307"},
	} {
		t.Run(name, func(t *testing.T) {
			s := signedIn(t, idp.Config{})
			if name == "a timeout" {
				s.configure("requestTimeoutMs=200")
			}
			s.expireStored()
			before := s.grant().Raw
			s.Intercept(idp.TokenPath, c.fault)
			s.call().fails(primetest.ExitUnreachable, c.want)
			if state := s.state(); state == "error" || s.grant().Raw != before || len(elsewhere.Requests("")) > 0 {
				t.Errorf("the state is %s, the grant %s; sent elsewhere: %v", state, s.grant(), elsewhere.Requests(""))
			}
			s.Intercept(idp.TokenPath, nil)
			s.configure()
			s.call().succeeds()
		})
	}
}

func TestAFaultAfterA401IsNotTakenForARejection(t *testing.T) {
	s := signedIn(t, idp.Config{})
	s.ExpireAccess()
	s.Intercept(idp.TokenPath, idp.Reply(http.StatusBadGateway, ""))
	s.call().fails(primetest.ExitUnreachable, "502")
	if s.state() == "error" {
		t.Error("the state is error")
	}
	s.Intercept(idp.TokenPath, nil)
	s.call().succeeds()
}

func TestARevokedGrantIsAnErrorAndIsKept(t *testing.T) {
	s := signedIn(t, idp.Config{})
	before := s.grant().Raw
	s.Revoke()
	s.call().fails(primetest.ExitCredentials, "invalid_grant", loginCommand)
	s.expectRefreshes(1)
	s.expectState("error")
	if s.grant().Raw != before {
		t.Errorf("the grant became %s", s.grant())
	}
	s.login().succeeds()
	s.expectState("connected")
}

func TestAFreshTokenThatIsRefusedDoesNotLoop(t *testing.T) {
	s := signedIn(t, idp.Config{})
	s.Intercept(idp.MCPPath, idp.Reply(http.StatusUnauthorized, ""))
	s.call().fails(primetest.ExitCredentials, loginCommand)
	s.expectRefreshes(1)
	s.expectRequests(idp.AuthorizePath, 1)
	s.expectState("error")
	s.login().succeeds("--auth-option extraParams=audience=")
}

func TestAnUnknownLifetimeNeverForcesALogin(t *testing.T) {
	s := signedIn(t, idp.Config{Token: func(reply idp.Document) {
		delete(reply, "expires_in")
		delete(reply, "refresh_token")
	}})
	const year9000 = 221845392000000
	if expires := s.grant().Get("expires").Int(); expires < year9000 {
		t.Errorf("a token with no end expires at %d", expires)
	}
	s.expireStored() // as Prime Agent guesses
	s.call().succeeds()
	s.ExpireAccess()
	s.call().fails(primetest.ExitCredentials, loginCommand)
}

func TestAShortTokenIsNotRefreshedOnEveryCall(t *testing.T) {
	s := signedIn(t, idp.Config{Token: func(reply idp.Document) { reply["expires_in"] = 280 }})
	s.call().succeeds()
	s.expectRefreshes(0)
}

func TestARefreshTokenThatIsNotRotatedIsKept(t *testing.T) {
	issued := 0
	s := signedIn(t, idp.Config{Token: func(reply idp.Document) {
		if issued++; issued > 1 {
			delete(reply, "refresh_token")
		}
	}})
	s.staysSignedIn()
	s.staysSignedIn()
}

func TestAfterTheURLChangesTheTokenIsSentNowhere(t *testing.T) {
	s := signedIn(t, idp.Config{})
	s.expireStored()
	moved, seen := idp.Start(t, http.NotFoundHandler(), idp.Config{}), len(s.Requests(""))
	s.write("settings.json", strings.Replace(s.read("settings.json"), s.Endpoint, moved.Endpoint, 1))
	s.expectState("error")
	s.call().fails(primetest.ExitCredentials, moved.Endpoint, loginCommand)
	s.prime("verify", server).fails(primetest.ExitCredentials)
	if sent := append(s.Requests("")[seen:], moved.Requests("")...); len(sent) > 0 || !s.grant().Exists() {
		t.Errorf("sent %v; the grant is %s", sent, s.grant())
	}
}

func TestPrimeAgentsGrantsWorkUnchanged(t *testing.T) {
	for name, entry := range map[string]string{
		"a grant":                 `{"type":"oauth","access":"ACCESS","refresh":"REFRESH","expires":4102444800000,FROM}`,
		"an expired grant":        `{"type":"oauth","access":"old","refresh":"REFRESH","expires":1,FROM}`,
		"a grant with no refresh": `{"type":"oauth","access":"ACCESS","refresh":null,"expires":4102444800000,FROM}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, idp.Config{Clients: map[string]idp.Client{"c-1": {Method: "none"}}})
			access, refresh := s.Issue("c-1")
			from := fmt.Sprintf(`"endpoint":%q,"tokenEndpoint":%q,"clientId":"c-1","resource":%[1]q,"issuer":%[3]q,"theirs":1`, s.Endpoint, s.URL+idp.TokenPath, s.Issuer())
			s.write("auth.json", `{"mcp:`+server+`":`+strings.NewReplacer("ACCESS", access, "REFRESH", refresh, "FROM", from).Replace(entry)+`}`)

			s.expectState("pending") // A stored token alone proves nothing.
			s.call().succeeds()
			s.expectState("connected")
			if !s.grant().Get("theirs").Exists() {
				t.Errorf("a field was lost: %s", s.grant())
			}
		})
	}
}

func TestRefreshKeepsAConnectionConnected(t *testing.T) {
	t.Parallel()
	s := signedIn(t, idp.Config{})
	s.ExpireAccess()
	s.prime("read", server, "test://text").succeeds()
	s.expectRefreshes(1)
	s.expectState("connected")
}

func TestFailedSaveDoesNotSpendTheTokenAgain(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	s := signedIn(t, idp.Config{})
	s.expireStored()
	arrived, release := s.holdRefresh()
	call := s.spawn(callArgs()...)
	<-arrived
	s.blockAuthLock()
	release()
	call.wait().fails(primetest.ExitUnreachable, "cannot save the credential")
	s.expectRefreshes(1)
}

func TestCallThatTimesOutWaitingForATokenHasNotRun(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	s := start(t, idp.Config{Anonymous: func(method string) bool { return method != "tools/call" }})
	s.prime("add", server, "--url", s.Endpoint, "--oauth", "--force", "--call-timeout-ms", "3000").succeeds()
	s.login().succeeds()
	s.ExpireAccess()
	_, release := s.holdRefresh()
	call := s.spawn(callArgs()...)
	primetest.Eventually(t, "the timeout", func() bool { return strings.Contains(call.Stderr(), "timed out") })
	release()
	call.wait().fails(primetest.ExitUnreachable, "plugin oauth gave no credential")
	calls := 0
	for _, request := range s.Requests(idp.MCPPath) {
		calls += strings.Count(string(request.Body), `"tools/call"`)
	}
	if calls != 1 {
		t.Errorf("the call was posted %d times, want only the one that got a 401", calls)
	}
}

func TestSuccessOverrulesAGuessedExpiry(t *testing.T) {
	t.Parallel()
	s := start(t, idp.Config{})
	access, _ := s.Issue("client")
	s.write("auth.json", fmt.Sprintf(`{"mcp:tracker":{"type":"oauth","access":%q,"refresh":"","expires":1000,"endpoint":%q}}`, access, s.Endpoint))
	s.expectState("error")
	s.call().succeeds()
	s.expectState("connected")
}
