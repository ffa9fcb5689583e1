package oauth

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

// with sets members of a reply.
func with(members idp.Document) func(idp.Document) {
	return func(reply idp.Document) {
		for name, value := range members {
			reply[name] = value
		}
	}
}

// rewrite changes the body of each reply.
func rewrite(change func(body string) string) idp.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		idp.Reply(reply.Code, change(reply.Body.String()))(w, r, nil)
	}
}

func asForm(body string) string {
	form := url.Values{}
	for name, value := range gjson.Parse(body).Map() {
		form.Set(name, value.String())
	}
	return form.Encode()
}

// Two refreshes show that the token which the first one rotated was kept.
func TestAnOddMemberCostsNothing(t *testing.T) {
	for name, config := range map[string]idp.Config{
		"a fractional lifetime": {Token: with(idp.Document{"expires_in": 3599.5})},
		"a lifetime in words":   {Token: with(idp.Document{"expires_in": "an hour"})},
		"a lifetime of aeons":   {Token: with(idp.Document{"expires_in": 1e30})},
		"other token members":   {Token: with(idp.Document{"scope": []string{"read"}, "token_type": 7, "id_token": idp.Document{}, "expires_at": "soon"})},
		"resource in an array":  {ResourceMetadata: set("resource", func(p *idp.Provider) any { return []string{p.Endpoint} })},
		"several resources": {ResourceMetadata: set("resource", func(p *idp.Provider) any {
			return []string{p.ServerURL + "/other", p.ServerURL, p.Endpoint}
		})},
		"one issuer, not in an array": {ResourceMetadata: set("authorization_servers", onProvider(""))},
		"scopes in one string":        {ResourceMetadata: set("scopes_supported", fixed("read write"))},
		"documentation in an array":   {Metadata: set("service_documentation", fixed([]string{"x"}))},
		"one method, not in an array": {Metadata: set("code_challenge_methods_supported", fixed("S256"))},
		"registration members":        {Registration: with(idp.Document{"client_id_issued_at": 1.5, "client_secret_expires_at": "never", "scope": []string{}, "logo_uri": "data:,"})},
		"a challenge without commas":  {ResourceMetadataAt: "/elsewhere.json", Challenge: `realm="x" resource_metadata="/elsewhere.json"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := signedIn(t, config)
			s.staysSignedIn()
			s.staysSignedIn()
		})
	}
}

func TestATokenIsReadInAnyWrapping(t *testing.T) {
	for name, change := range map[string]func(string) string{
		"a byte-order mark": func(body string) string { return "\uFEFF" + body },
		"Slack's nesting":   func(body string) string { return `{"ok":true,"authed_user":` + body + `}` },
		"a form":            asForm,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, idp.Config{})
			s.Intercept(idp.TokenPath, rewrite(change))
			s.login().succeeds()
			s.staysSignedIn()
		})
	}
}

func TestLeniencyLoosensNoCheck(t *testing.T) {
	t.Parallel()
	foreign := start(t, idp.Config{ResourceMetadata: set("resource", func(p *idp.Provider) any { return []string{p.URL, p.ServerURL + "/other"} })})
	foreign.login().fails(primetest.ExitUsage, "does not match")

	start(t, idp.Config{Metadata: set("code_challenge_methods_supported", fixed("plain"))}).login().fails(primetest.ExitUsage, "S256")

	start(t, idp.Config{
		Metadata: set("authorization_response_iss_parameter_supported", fixed("true")),
		Answer:   func(answer url.Values) { answer.Del("iss") },
	}).login().fails(primetest.ExitCredentials, "does not name its issuer")
}

func TestARotatedTokenIsKeptFromHalfAReply(t *testing.T) {
	t.Parallel()
	s := signedIn(t, idp.Config{})
	s.expireStored()
	s.Intercept(idp.TokenPath, rewrite(func(body string) string { return strings.Replace(body, "access_token", "lost", 1) }))
	s.call().succeeds()
	s.Intercept(idp.TokenPath, nil)
	s.staysSignedIn()
}

func TestAReplyThatCameWhileThePluginWasStoppedIsRead(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	const timeout = 3 * time.Second
	s := signedIn(t, idp.Config{})
	s.configure("requestTimeoutMs=3000")
	s.expireStored()
	plugin := func(signal syscall.Signal) {
		for _, p := range s.world.Processes() {
			if strings.HasSuffix(strings.TrimSpace(p.Command), "__plugin oauth") {
				primetest.Check(t, syscall.Kill(p.PID, signal))
				return
			}
		}
		t.Fatal("the plugin is not running")
	}
	rotated, resumed := make(chan struct{}), make(chan struct{})
	s.Intercept(idp.TokenPath, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		close(rotated)
		// Half the reply waits for the plugin. The rest would lose any race with an overdue timer.
		_, _ = w.Write(reply.Body.Next(10))
		http.NewResponseController(w).Flush()
		select {
		case <-resumed:
			_, _ = w.Write(reply.Body.Bytes())
		case <-r.Context().Done():
		}
	})
	call := s.spawn(callArgs()...)
	primetest.Receive(t, "the refresh", rotated)
	plugin(syscall.SIGSTOP)
	time.Sleep(timeout) // The deadline has to pass.
	plugin(syscall.SIGCONT)
	time.AfterFunc(timeout/20, func() { close(resumed) })
	call.wait().succeeds()
	s.Intercept(idp.TokenPath, nil)
	s.staysSignedIn()
}
