package oauth

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

func TestFromAddToLogout(t *testing.T) {
	s := start(t, idp.Config{})
	s.expectState("not_connected")
	s.call().fails(primetest.ExitCredentials, loginCommand)
	s.expectRequests(idp.RegisterPath, 0)

	login := s.beginLogin()
	if status, page := browse(t, login.url.String()); status != http.StatusOK || !strings.Contains(page, "Signed in") {
		t.Errorf("the browser got %d: %s", status, page)
	}
	login.wait().succeeds(fmt.Sprint(s.row().Get("toolCount").Int(), " tool"))
	if row := s.row(); row.Get("status").Str != "connected" || row.Get("toolCount").Int() == 0 || !row.Get("verifiedAt").Exists() {
		t.Errorf("the row is %s", row)
	}
	s.call().succeeds()

	s.prime("logout", server).succeeds()
	s.expectState("not_connected")
	s.call().fails(primetest.ExitCredentials, loginCommand)
	if s.grant().Exists() {
		t.Error("the grant outlived the logout")
	}
}

func TestTheBrowserIsOpenedOnlyByALogin(t *testing.T) {
	s := start(t, idp.Config{})
	opened := s.world.WriteFile("opened", "")
	s.setenv("BROWSER", "sh "+s.world.WriteFile("browser", `echo "$1" >> `+opened))
	s.call().fails(primetest.ExitCredentials)
	s.login().succeeds() // with --no-browser

	login := s.begin("login", server)
	primetest.Eventually(t, "the browser", func() bool { return s.world.ReadFile(opened) != "" })
	if got := s.world.ReadFile(opened); got != login.url.String()+"\n" {
		t.Errorf("the browser opened %q", got)
	}
	browse(t, login.url.String())
	login.wait().succeeds()
}

func TestANewAccountLeavesTheFirstAlone(t *testing.T) {
	s := signedIn(t, idp.Config{})
	first := s.grant().Raw
	login := s.begin("login", server, "--new-account", "--no-browser")
	browse(t, login.url.String())
	login.wait().succeeds(server + "-2")
	s.prime("tools", server+"-2").succeeds()
	if second := gjson.Get(s.read("auth.json"), "mcp:"+server+"-2.access").Str; s.grant().Raw != first || strings.Contains(first, second) {
		t.Errorf("auth.json is %s", s.read("auth.json"))
	}
}

func TestALoginStoresPrimeAgentsShapeAndTouchesNothingElse(t *testing.T) {
	const others = `"example-llm": {"type": "api_key", "key": "k-1", "n": 9007199254740993}`
	s := start(t, idp.Config{})
	s.write("auth.json", "{"+others+"}")
	s.login().succeeds()

	var fields []string
	for field := range s.grant().Map() {
		fields = append(fields, field)
	}
	slices.Sort(fields)
	want := "access audienceMode clientAuthMethod clientId clientRegistration endpoint expires issuer refresh resource tokenEndpoint type"
	if strings.Join(fields, " ") != want || s.grant().Get("endpoint").Str != s.Endpoint {
		t.Errorf("the entry is %s", s.grant())
	}
	if info, err := os.Stat(s.path("auth.json")); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(s.read("auth.json"), others) {
		t.Errorf("auth.json is %v, %v: %s", info.Mode(), err, s.read("auth.json"))
	}
}

func TestAFailedLoginKeepsTheOldGrant(t *testing.T) {
	s := signedIn(t, idp.Config{})
	before := s.grant().Raw

	denied := s.beginLogin()
	answer := url.Values{"state": {denied.url.Query().Get("state")}, "iss": {s.Issuer()}, "error": {"access_denied"}, "error_description": {"no\x1b[2J"}}
	if _, page := browse(t, denied.url.Query().Get("redirect_uri")+"?"+answer.Encode()); !strings.Contains(page, "Not signed in") {
		t.Errorf("the browser got %s", page)
	}
	if result := denied.wait().fails(primetest.ExitCredentials, "access_denied"); strings.Contains(result.output, "\x1b") {
		t.Errorf("a control code reached the terminal: %q", result.output)
	}

	interrupted := s.beginLogin()
	interrupted.interrupt()
	interrupted.wait().fails(primetest.ExitInterrupted)

	s.Intercept(idp.TokenPath, idp.Reply(http.StatusBadRequest, `{"error":"invalid_grant"}`))
	s.login().fails(primetest.ExitCredentials, "invalid_grant")

	if after := s.grant().Raw; after != before {
		t.Errorf("the grant was %s, and is %s", before, after)
	}
	s.expectState("connected")
	s.call().succeeds()
}

func TestALoginSucceedsWhileVerificationIsPending(t *testing.T) {
	s := start(t, idp.Config{})
	login := s.beginLogin()
	s.Intercept(idp.MCPPath, idp.Reply(http.StatusServiceUnavailable, ""))
	browse(t, login.url.String())
	login.wait().succeeds("pending")
	s.expectState("pending")
	s.prime("verify", server).fails(primetest.ExitUnreachable)

	s.Intercept(idp.MCPPath, nil)
	s.prime("verify", server).succeeds()
	s.expectState("connected")
}

func TestAServerThatChallengesOnlyCalls(t *testing.T) {
	s := start(t, idp.Config{Anonymous: func(method string) bool { return method != "tools/call" }})
	s.Intercept(idp.TokenPath, idp.Reply(http.StatusBadRequest, `{"error":"invalid_grant"}`))
	s.login().fails(primetest.ExitCredentials)
	s.expectState("not_connected")

	s.Intercept(idp.TokenPath, nil)
	s.login().succeeds()
	seen := len(s.Requests(idp.MCPPath))
	s.call().succeeds()
	for _, r := range s.Requests(idp.MCPPath)[seen:] {
		if r.Header.Get("Authorization") == "" {
			t.Errorf("sent without the token: %s", r.Body)
		}
	}
	s.Revoke()
	s.call().fails(primetest.ExitCredentials, loginCommand)
}

func TestAnAccountIsNamedOnlyIfTheProviderNamesIt(t *testing.T) {
	idToken, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"email": "user@tracker.example"}).SignedString([]byte("key"))
	named := signedIn(t, idp.Config{Token: func(reply idp.Document) { reply["id_token"] = idToken }})
	if row := named.row(); row.Get("account").Str != "user@tracker.example" {
		t.Errorf("the row is %s", row)
	}
	if row := signedIn(t, idp.Config{}).row(); row.Get("account").Exists() {
		t.Errorf("the row is %s", row)
	}
}
