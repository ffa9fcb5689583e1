package oauth

import (
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

func TestMoreLoginsThanCallbackPorts(t *testing.T) {
	s := start(t, idp.Config{})
	for port := 53700; port <= 53709; port++ {
		// One that cannot be had is just as busy.
		if holder, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			defer holder.Close()
		}
	}
	s.login().succeeds()
}

func TestAPastedRedirectFinishesTheLogin(t *testing.T) {
	s := start(t, idp.Config{})
	s.setenv("BROWSER", "false")
	login := s.begin("login", server)
	redirect := approve(t, login.url)
	login.paste(redirect.Query().Get("code"))
	login.paste(strings.Replace(redirect.String(), "state=", "state=x", 1))
	login.paste("  " + redirect.String() + "\r")
	login.wait().succeeds("Paste the whole address")
	s.expectRequests(idp.TokenPath, 1)
	s.expectState("connected")
}

func TestAPastedRedirectHasItsIssuerChecked(t *testing.T) {
	s := start(t, idp.Config{})
	login := s.beginLogin()
	login.paste(strings.Replace(approve(t, login.url).String(), "iss=", "iss=x", 1))
	login.wait().fails(primetest.ExitCredentials, "issuer")
	s.expectRequests(idp.TokenPath, 0)
}

func TestAStrayRequestDoesNotEndTheLogin(t *testing.T) {
	s := start(t, idp.Config{})
	login := s.beginLogin()
	login.input.Close()
	callback, state := login.url.Query().Get("redirect_uri"), login.url.Query().Get("state")
	for _, stray := range []string{"", "/favicon.ico", "?code=c&state=wrong", "?error=access_denied", "?code=<script>", "?state=" + state} {
		if status, page := browse(t, callback+stray); status < 400 || strings.Contains(page, "<script>") {
			t.Errorf("%q got %d: %s", stray, status, page)
		}
	}
	browse(t, login.url.String())
	login.wait().succeeds()
}

func TestTwoLoginsAtOnceDoNotSpoilEachOther(t *testing.T) {
	s := start(t, idp.Config{})
	s.prime("add", "second", "--oauth", "--url", s.Endpoint).succeeds()
	first, second := s.beginLogin(), s.begin("login", "second", "--no-browser")
	browse(t, second.url.String())
	browse(t, first.url.String())
	first.wait().succeeds()
	second.wait().succeeds()

	// They share a URL, and still are two accounts.
	s.prime("logout", "second").succeeds()
	s.prime("tools", "second").fails(primetest.ExitCredentials)
	s.call().succeeds()
}

func TestAPinnedRedirectURIIsSentExactly(t *testing.T) {
	holder, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := holder.Addr().(*net.TCPAddr).Port
	app := idp.Client{Method: "none", RedirectURIs: []string{fmt.Sprintf("http://localhost:%d/oauth/done", port)}}
	s := start(t, idp.Config{Clients: map[string]idp.Client{"app": app}},
		"clientId=app", "callbackHost=localhost", fmt.Sprint("callbackPort=", port), "callbackPath=/oauth/done")
	s.login().fails(primetest.ExitUnreachable, fmt.Sprint(port), "callbackPort")
	holder.Close()
	s.login().succeeds()
	s.staysSignedIn()
}

func TestALoginHasADeadline(t *testing.T) {
	s := start(t, idp.Config{}, "loginTimeoutMs=50")
	s.beginLogin().wait().fails(primetest.ExitCredentials, "not finished within", "callbackHost")
}

func TestIssuerInTheAnswer(t *testing.T) {
	silent := set("authorization_response_iss_parameter_supported", nil)
	drop := func(answer url.Values) { answer.Del("iss") }
	alter := func(answer url.Values) { answer.Set("iss", answer.Get("iss")+"/") }
	for name, c := range map[string]struct {
		config idp.Config
		ok     bool
	}{
		"sent, not promised":        {idp.Config{Metadata: silent}, true},
		"neither sent nor promised": {idp.Config{Metadata: silent, Answer: drop}, true},
		"promised, not sent":        {idp.Config{Answer: drop}, false},
		"wrong":                     {idp.Config{Answer: alter}, false},
		"wrong, not promised":       {idp.Config{Metadata: silent, Answer: alter}, false},
		"wrong, with an error": {idp.Config{Answer: func(answer url.Values) {
			alter(answer)
			answer.Set("error", idp.SecretPrefix+"must not be shown")
		}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, c.config)
			if c.ok {
				s.login().succeeds()
				return
			}
			s.login().fails(primetest.ExitCredentials, "issuer")
			s.expectRequests(idp.TokenPath, 0)
		})
	}
}
