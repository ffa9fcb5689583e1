package oauth

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
)

const second = server + "-2"

// withTwoAccounts signs in twice to a server that excludes otherTool.
func withTwoAccounts(t *testing.T, inCatalog bool) *story {
	t.Parallel()
	s := start(t, idp.Config{})
	if inCatalog {
		s.write("services.json", fmt.Sprintf(`{"id":%q,"label":"Tracker","transport":{"plugin":"streamable-http","options":{"url":%q}},"auth":{"plugin":"oauth"}}`, server, s.Endpoint))
		s.write("settings.json", fmt.Sprintf(`{"mcpCatalogSources":[%q],"mcpServers":{%q:{"disabledTools":[%q]}}}`, s.path("services.json"), server, otherTool))
	} else {
		s.prime("add", server, "--url", s.Endpoint, "--oauth", "--force", "--disabled-tools", otherTool).succeeds()
	}
	s.login().succeeds()
	s.loginTo(server, "--new-account").succeeds(second)
	return s
}

func (s *story) expectGrants(want string) {
	s.t.Helper()
	if got := gjson.Get(s.read("auth.json"), "@keys").Raw; got != want {
		s.t.Errorf("the grants are %s, want %s", got, want)
	}
}

func TestAccountsShareAPolicyButNotASwitch(t *testing.T) {
	for _, inCatalog := range []bool{false, true} {
		t.Run(fmt.Sprint("in the catalog: ", inCatalog), func(t *testing.T) {
			s := withTwoAccounts(t, inCatalog)
			s.prime("call", second, otherTool).fails(primetest.ExitExcluded)
			s.prime("disable", server).succeeds()
			s.prime("call", second, "echo").succeeds()

			s.prime("disable", second).succeeds()
			s.prime("remove", second).succeeds()
			s.prime("call", second, "echo").fails(primetest.ExitNotFound)
			s.expectGrants(`["mcp:tracker"]`)
		})
	}
}

func TestRemovingAServerRemovesItsAccounts(t *testing.T) {
	s := withTwoAccounts(t, false)
	s.prime("disable", second).succeeds()
	s.prime("remove", server).succeeds()
	s.prime("list", "--json").succeeds("[]")
	s.expectGrants(`[]`)
}

func TestReplacingAServerKeepsItsAccountsForTheirOwnEndpoint(t *testing.T) {
	s := withTwoAccounts(t, false)
	s.configure()
	s.expectGrants(`["mcp:tracker","mcp:tracker-2"]`)
	s.prime("add", server, "--url", s.Endpoint+"/other", "--oauth", "--force").succeeds("is kept", "tracker-2")
	s.prime("call", "tracker-2", "say").fails(primetest.ExitCredentials, "the saved login is for")
	s.expectRequests(idp.MCPPath+"/other", 0)
	s.configure()
	s.prime("call", "tracker-2", "say", "text=hello").succeeds("hello")
}

func TestReplacingAServerKeepsTheSpellingThatItsGrantIsBoundTo(t *testing.T) {
	t.Parallel()
	s := start(t, idp.Config{})
	s.write("settings.json", fmt.Sprintf(`{"mcpServers":{%q:{"url":%q,"oauth":true}}}`, server, s.ServerURL))
	s.write("auth.json", fmt.Sprintf(`{"mcp:tracker":{"type":"oauth","access":"a","refresh":"r","expires":1,"endpoint":%q}}`, s.ServerURL))
	s.prime("add", server, "--url", s.ServerURL, "--oauth", "--force").succeeds()
	s.expectState("pending")
}

func TestAccountOfAServerThatSpellsOutAServiceIsThatServers(t *testing.T) {
	t.Parallel()
	s := start(t, idp.Config{})
	// Files alone are read: nothing is sent to this address.
	const url = "https://mcp.sentry.dev/mcp"
	s.write("settings.json", `{"mcpServers":{"sentry":{"url":"`+url+`","oauth":true}}}`)
	s.write("mcp-connections.json", `{"version":1,"connections":{"sentry-2":{"connectionId":"sentry-2","serviceId":"sentry","endpoint":"`+url+`","status":"pending"}}}`)
	s.prime("get", "sentry-2", "--json").succeeds(`"source":"user"`)
}

func TestLoginDoesNotBringBackARemovedServer(t *testing.T) {
	t.Parallel()
	s := start(t, idp.Config{})
	login := s.beginLogin()
	s.prime("remove", server).succeeds()
	browse(t, login.url.String())
	login.wait().fails(1, "removed or moved")
	s.prime("list", "--json").succeeds("[]")
}

func TestLoginDeclaresOAuthForPrimeAgent(t *testing.T) {
	t.Parallel()
	s := start(t, idp.Config{})
	s.prime("add", server, "--url", s.Endpoint, "--force").succeeds()
	s.login().succeeds()
	if settings := s.read("settings.json"); !strings.Contains(settings, `"oauth": true`) {
		t.Errorf("oauth is not set in %s", settings)
	}
	s.expectState("connected")
}
