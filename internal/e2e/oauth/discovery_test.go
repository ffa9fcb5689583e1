package oauth

import (
	"net/http"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

// set edits one field of a document. A nil value removes it.
func set(field string, value func(*idp.Provider) any) func(*idp.Provider, idp.Document) {
	return func(p *idp.Provider, doc idp.Document) {
		if delete(doc, field); value != nil {
			doc[field] = value(p)
		}
	}
}

func fixed(value any) func(*idp.Provider) any { return func(*idp.Provider) any { return value } }

func onProvider(path string) func(*idp.Provider) any {
	return func(p *idp.Provider) any { return p.URL + path }
}

func onServer(path string) func(*idp.Provider) any {
	return func(p *idp.Provider) any { return p.ServerURL + path }
}

func absent(_ *idp.Provider, doc idp.Document) { clear(doc) }

// The provider checks the resource byte for byte, on refresh too, and each
// command is a new process.
func TestProvidersThatNeedNoSetting(t *testing.T) {
	primetest.Slow(t)
	for name, config := range map[string]idp.Config{
		"issuer is an ancestor":         {IssuerPath: "/tenant1", Metadata: set("issuer", onProvider(""))},
		"issuer has a final slash":      {Metadata: set("issuer", onProvider("/"))},
		"metadata at the issuer's root": {IssuerPath: "/apis/mcp", MetadataAt: idp.MetadataPath, Metadata: set("issuer", onProvider(""))},
		"resource metadata appended":    {ResourceMetadataAt: idp.MCPPath + idp.ResourceMetadataPath, Challenge: `realm="x"`},
		"OpenID discovery only":         {MetadataAt: "/.well-known/openid-configuration"},
		"OpenID path inserted":          {IssuerPath: "/t", MetadataAt: "/.well-known/openid-configuration/t"},
		"resource is the origin":        {ResourceMetadataAt: idp.ResourceMetadataPath, Challenge: `realm="x"`, ResourceMetadata: set("resource", onServer(""))},
		"resource has a final slash":    {ResourceMetadata: set("resource", onServer("/mcp/"))},
		"metadata only by challenge":    {ResourceMetadataAt: "/elsewhere.json"},
		"challenge is malformed":        {Challenge: `realm="unterminated`},
		"server is its own issuer":      {SameOrigin: true, ResourceMetadata: absent},
		"no metadata at all":            {SameOrigin: true, ResourceMetadata: absent, Metadata: absent},
		"only Basic is offered":         {Metadata: set("token_endpoint_auth_methods_supported", fixed([]string{"client_secret_basic"}))},
		"registration picks a method": {Registration: func(reply idp.Document) {
			reply["token_endpoint_auth_method"] = "client_secret_post"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, config)
			s.login().succeeds()
			s.staysSignedIn()
		})
	}
}

func TestAMissLeadsToTheNextCandidate(t *testing.T) {
	s := start(t, idp.Config{IssuerPath: "/realms/a", MetadataAt: "/realms/a/.well-known/openid-configuration"})
	s.Intercept(idp.MetadataPath+"/realms/a", idp.Reply(http.StatusForbidden, "<html>"))
	s.Intercept("/.well-known/openid-configuration/realms/a", idp.Reply(http.StatusOK, "{}"))
	s.login().succeeds()
	for _, r := range s.Requests("") {
		if agent := r.Header.Get("User-Agent"); r.Path != idp.AuthorizePath && !strings.HasPrefix(agent, "prime/") {
			t.Errorf("%s was asked for by %q", r.Path, agent)
		}
	}
}

func TestAServerErrorLeadsToTheNextCandidate(t *testing.T) {
	s := start(t, idp.Config{MetadataAt: "/.well-known/openid-configuration"})
	s.Intercept(idp.MetadataPath, idp.Reply(http.StatusInternalServerError, ""))
	s.login().succeeds()
}

func TestTheChallengeOutranksTheWellKnownPaths(t *testing.T) {
	s := start(t, idp.Config{ResourceMetadataAt: "/elsewhere.json"})
	s.Intercept(idp.ResourceMetadataPath+idp.MCPPath, idp.Reply(http.StatusInternalServerError, ""))
	s.login().succeeds()
}

func TestAQueryStaysOnRequestsAndOutOfTheResource(t *testing.T) {
	s := start(t, idp.Config{})
	s.prime("add", server, "--force", "--oauth", "--url", s.Endpoint+"?features=docs").succeeds()
	s.login().succeeds()
	s.staysSignedIn()
	if got := s.last(idp.MCPPath).Get("features"); got != "docs" {
		t.Errorf("the server got features=%q", got)
	}
}

func TestDiscoveryStopsBeforeABrowserOpens(t *testing.T) {
	for name, c := range map[string]struct {
		config idp.Config
		want   []string
	}{
		"sibling tenant":     {idp.Config{IssuerPath: "/t1", Metadata: set("issuer", onProvider("/t2"))}, []string{"/t1", "/t2", "--auth-option issuer="}},
		"half a segment":     {idp.Config{IssuerPath: "/t10", Metadata: set("issuer", onProvider("/t1"))}, []string{"--auth-option issuer="}},
		"foreign resource":   {idp.Config{ResourceMetadata: set("resource", onProvider("/mcp"))}, []string{"does not match", "--auth-option resource="}},
		"PKCE without S256":  {idp.Config{Metadata: set("code_challenge_methods_supported", fixed([]string{"plain"}))}, []string{"S256"}},
		"script for a page":  {idp.Config{Metadata: set("authorization_endpoint", fixed("javascript:void(0)"))}, []string{"needs HTTPS"}},
		"no issuer metadata": {idp.Config{Metadata: absent}, []string{idp.MetadataPath + " (HTTP 404)", "openid-configuration (HTTP 404)"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, c.config)
			s.login().fails(primetest.ExitUsage, c.want...)
			s.expectRequests(idp.RegisterPath, 0)
			s.expectRequests(idp.AuthorizePath, 0)
			s.expectState("not_connected")
		})
	}
}

func TestAnOutageIsNotTakenForAbsence(t *testing.T) {
	for _, path := range []string{idp.ResourceMetadataPath + idp.MCPPath, idp.MetadataPath, idp.RegisterPath} {
		t.Run(path, func(t *testing.T) {
			s := start(t, idp.Config{SameOrigin: true})
			s.Intercept(path, idp.Reply(http.StatusServiceUnavailable, ""))
			s.login().fails(primetest.ExitUnreachable, path, "503")
			s.Intercept(path, idp.Reply(http.StatusOK, strings.Repeat(" ", 1<<20+1)))
			s.login().fails(primetest.ExitUnreachable, path, "1 MiB")
			s.Intercept(path, nil)
			s.login().succeeds()
		})
	}
}

func TestAnotherOriginsIssuerMustBePinned(t *testing.T) {
	s := start(t, idp.Config{Metadata: set("issuer", onServer("/id"))})
	pin := "issuer=" + s.ServerURL + "/id"
	s.login().fails(primetest.ExitUsage, s.Issuer(), "--auth-option "+pin)
	s.configure("issuer=" + s.ServerURL + "/other")
	s.login().fails(primetest.ExitUsage, "/other")
	s.configure(pin)
	s.login().succeeds()
	s.staysSignedIn()

	s.configure("issuer=" + s.ServerURL + "/other")
	s.ExpireAccess()
	s.call().fails(primetest.ExitCredentials, "trusted issuer")
}

func TestUnadvertisedPKCEIsUsedWithANotice(t *testing.T) {
	start(t, idp.Config{Metadata: set("code_challenge_methods_supported", nil)}).login().succeeds("PKCE")
}

func TestAProviderThatRefusesTheResource(t *testing.T) {
	s := start(t, idp.Config{AnyResource: true})
	s.Intercept(idp.TokenPath, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Form.Has("resource") {
			idp.Reply(http.StatusBadRequest, `{"error":"invalid_request","error_description":"AADSTS901002: no"}`)(w, r, next)
			return
		}
		next.ServeHTTP(w, r)
	})
	s.login().fails(primetest.ExitUsage, "AADSTS901002", "--auth-option omitResource=true")
	s.expectRequests(idp.TokenPath, 1)

	s.configure("omitResource=true", "extraParams=audience=api://tracker&prompt=login")
	s.login().succeeds()
	s.staysSignedIn()
	if asked := s.last(idp.AuthorizePath); asked.Has("resource") || asked.Get("audience") != "api://tracker" || asked.Get("prompt") != "login" {
		t.Errorf("the authorization request was %v", asked)
	}
}

func TestTheResourceCanBeOverridden(t *testing.T) {
	s := start(t, idp.Config{ResourceMetadata: set("resource", fixed("api://tracker"))}, "resource=api://tracker")
	s.login().succeeds()
	s.staysSignedIn()
}
