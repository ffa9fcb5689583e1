package oauth

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

func TestALateReplyToARefreshIsWaitedFor(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		options []string
		delay   time.Duration
	}{
		"past the limit of a request": {[]string{"requestTimeoutMs=1000"}, 1500 * time.Millisecond},
		"past the limit of a plugin":  {nil, 33 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			if c.options == nil {
				primetest.Slow(t)
			}
			t.Parallel()
			s := signedIn(t, idp.Config{})
			s.configure(c.options...)
			s.expireStored()
			s.Intercept(idp.TokenPath, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				reply := httptest.NewRecorder()
				next.ServeHTTP(reply, r)
				time.Sleep(c.delay)
				idp.Reply(reply.Code, reply.Body.String())(w, r, nil)
			})
			s.call().succeeds("hello")
			s.Intercept(idp.TokenPath, nil)
			s.staysSignedIn()
		})
	}
}

func TestALoginOutlastsATypoInTheURL(t *testing.T) {
	t.Parallel()
	s := signedIn(t, idp.Config{})
	s.prime("set", server, "--url", s.Endpoint+"x").succeeds("is kept")
	s.call().fails(primetest.ExitCredentials, "the saved login is for")
	s.expectRequests(idp.MCPPath+"x", 0)
	s.prime("set", server, "--url", s.Endpoint).succeeds()
	s.staysSignedIn()
}

func TestPrimeAgentIsNotGivenAGrantThatItWouldLose(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change idp.Interceptor
		want   string
	}{
		"a regular reply":    {nil, "oauth"},
		"a lifetime as text": {rewrite(func(body string) string { return strings.Replace(body, ":3600", `:"3600"`, 1) }), "mcp_oauth"},
		"a lifetime of null": {rewrite(func(body string) string { return strings.Replace(body, ":3600", `:null`, 1) }), "mcp_oauth"},
		"a form":             {rewrite(asForm), "mcp_oauth"},
		"a nested token":     {rewrite(func(body string) string { return `{"authed_user":` + body + `}` }), "mcp_oauth"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, idp.Config{})
			s.Intercept(idp.TokenPath, c.change)
			s.login().succeeds()
			s.setFields(primetest.Fields{"oauth": false}) // The grant's type alone says how to use it.
			s.staysSignedIn()
			primetest.WantEqual(t, "the type", s.grant().Get("type").Str, c.want)
		})
	}
}

func TestALoginIsFoundWhilePrimeAgentRewritesTheFile(t *testing.T) {
	t.Parallel()
	s := signedIn(t, idp.Config{})
	whole, lock := s.read("auth.json"), s.path("auth.json.lock")
	primetest.Check(t, os.Mkdir(lock, 0o700))
	primetest.Check(t, os.Truncate(s.path("auth.json"), 0))
	call := s.spawn(callArgs()...)
	time.Sleep(time.Second) // A reader that does not wait has failed by now.
	s.write("auth.json", whole)
	primetest.Check(t, os.Remove(lock))
	call.wait().succeeds("hello")
}
