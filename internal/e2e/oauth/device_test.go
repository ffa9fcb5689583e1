package oauth

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

// beginDeviceLogin runs a login until it has shown the code, and been told twice to wait.
func (s *story) beginDeviceLogin() *process {
	login := s.spawn("login", server, "--device")
	primetest.Eventually(s.t, "the code", func() bool {
		return !login.Running() || strings.Contains(login.Stderr(), idp.UserCode) && len(s.Requests(idp.TokenPath)) >= 2
	})
	return login
}

func (s *story) deviceLogin() result {
	login := s.beginDeviceLogin()
	browse(s.t, s.URL+idp.ApprovePath)
	return login.wait()
}

func TestADeviceLoginNeedsNoBrowser(t *testing.T) {
	t.Parallel()
	s := start(t, scoped())
	opened := s.world.WriteFile("opened", "")
	s.setenv("BROWSER", s.world.WriteScript("browser", "echo opened > "+opened))
	done := s.deviceLogin().succeeds(s.URL+idp.ApprovePath, idp.UserCode, "Connected to "+server)
	primetest.WantNone(t, strings.ToLower(done.output), "paste")
	primetest.WantEqual(t, "the browser", s.world.ReadFile(opened), "")
	primetest.WantEqual(t, "scope", s.last(idp.DevicePath).Get("scope"), "read offline_access")
	primetest.WantContains(t, gjson.GetBytes(s.Requests(idp.RegisterPath)[0].Body, "grant_types").Raw, "device_code", "refresh_token")
	s.expectRequests(idp.AuthorizePath, 0)
	s.staysSignedIn()
}

func TestOnlyABrowserLoginInvitesAPaste(t *testing.T) {
	t.Parallel()
	start(t, idp.Config{}).login().succeeds("paste the address")
}

func TestADeviceLoginWithGooglesWordsAndASecret(t *testing.T) {
	t.Parallel()
	s := startWithApp(t, idp.Config{Device: func(reply idp.Document) {
		reply["verification_url"], reply["expires_in"] = reply["verification_uri"], "1800"
		delete(reply, "verification_uri")
	}}, "client_secret_basic")
	s.deviceLogin().succeeds(idp.ApprovePath)
	primetest.WantContains(t, s.Requests(idp.DevicePath)[0].Header.Get("Authorization"), "Basic ")
}

func TestADeviceLoginOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	s := start(t, idp.Config{})
	var polls atomic.Int32
	s.Intercept(idp.TokenPath, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch polls.Add(1) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			w.WriteHeader(http.StatusBadGateway)
		default:
			next.ServeHTTP(w, r)
		}
	})
	s.deviceLogin().succeeds()
}

func TestADeviceLoginThatFailsSaysWhyAndKeepsTheOldGrant(t *testing.T) {
	t.Parallel()
	s := signedIn(t, idp.Config{})
	before := s.grant().Raw
	for code, want := range map[string]string{"access_denied": "access_denied", "expired_token": "code expired"} {
		s.Intercept(idp.TokenPath, idp.Reply(http.StatusBadRequest, `{"error":"`+code+`"}`))
		s.prime("login", server, "--device").fails(primetest.ExitCredentials, want)
	}
	s.Intercept(idp.TokenPath, nil)
	interrupted := s.beginDeviceLogin()
	interrupted.interrupt()
	interrupted.wait().fails(primetest.ExitInterrupted)
	primetest.WantEqual(t, "grant", s.grant().Raw, before)
}

func TestADeviceLoginThatCannotBegin(t *testing.T) {
	for want, config := range map[string]idp.Config{
		"--no-browser": {Metadata: set("device_authorization_endpoint", nil)},
		"needs HTTPS":  {Device: with(idp.Document{"verification_uri": "javascript:void(0)"})},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := start(t, config)
			s.prime("login", server, "--device").fails(primetest.ExitUsage, want)
			s.expectRequests(idp.TokenPath, 0)
		})
	}
}

func TestAProviderWithOnlyTheDeviceGrant(t *testing.T) {
	t.Parallel()
	s := start(t, idp.Config{Metadata: set("authorization_endpoint", nil)})
	s.login().fails(primetest.ExitUsage, "--device")
	s.deviceLogin().succeeds()
}
