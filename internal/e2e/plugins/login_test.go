package plugins

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func (w world) addTicketed(name, plugin string, p *provider, flags ...string) {
	w.t.Helper()
	w.MCP(append([]string{"add", name, "--url", p.mcp.URL, "--auth", plugin, "--auth-option", "provider=" + p.URL}, flags...)...).OK()
}

func (w world) login(name, code string) primetest.Result {
	w.t.Helper()
	return w.RunInput(code+"\n", "mcp", "login", name, "--no-browser")
}

func (w world) credentialsPath() string {
	return filepath.Join(w.AgentDir, "mcp-host", "credentials.json")
}

func ticketWorld(t *testing.T) (world, *provider) {
	w := newWorld(t)
	p := newProvider(w)
	w.install("ticket", "acme")
	w.addTicketed("api", "acme", p)
	return w, p
}

func TestThirdPartyLoginGoesThroughTheStates(t *testing.T) {
	w, p := ticketWorld(t)
	w.WantStatus("api", "not_connected")
	w.MCP("call", "api", "echo").WantExit(4).WantStderr("prime mcp login api")
	w.login("api", "000000").WantExit(4).WantStderr("refused the code")
	w.WantStatus("api", "not_connected")

	w.login("api", signInCode).OK().WantStderr(p.URL+"/sign-in", "Enter the code").WantNowhere("-ticket-")
	starts := len(w.recorded("acme.starts"))
	w.MCP("get", "api", "--json").OK().WantStdout(`"connected"`, "ada@example.com").WantNowhere("-ticket-")
	if len(w.recorded("acme.starts")) != starts {
		t.Error("reading the state started the plugin")
	}
	if info, err := os.Stat(w.credentialsPath()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the stored state: %v, %v", info, err)
	}
	w.MCP("call", "api", "fail", "message=${header:Authorization}").WantExit(6).WantNowhere("-ticket-")

	p.locked(func() { clear(p.access); clear(p.refresh) })
	w.MCP("call", "api", "echo").WantExit(4).WantStderr("prime mcp login api")
	w.WantStatus("api", "error")
	w.login("api", signInCode).OK()
	w.WantStatus("api", "connected")

	w.MCP("logout", "api").OK()
	w.WantStatus("api", "not_connected")
	if stored := w.ReadFile(w.credentialsPath()); strings.Contains(stored, "-ticket-") {
		t.Errorf("a logout left %s", stored)
	}
}

func TestExpiredStateWithNoRefreshTokenNeedsALogin(t *testing.T) {
	w, p := ticketWorld(t)
	p.locked(func() { p.lifetime, p.noRefresh = -time.Hour, true })
	w.login("api", signInCode)
	w.WantStatus("api", "error")
	w.MCP("call", "api", "echo").WantExit(4).WantStderr("prime mcp login api")
}

func TestProcessesShareOneRefresh(t *testing.T) {
	w, p := ticketWorld(t)
	w.login("api", signInCode).OK()
	// The second round works only if the first one's new token was saved.
	for round := range 2 {
		p.locked(func() { clear(p.access) })
		var calls []*primetest.Process
		for range 5 {
			calls = append(calls, w.Start("mcp", "call", "api", "echo"))
		}
		for _, call := range calls {
			call.Wait().OK()
		}
		p.locked(func() {
			if p.issued != round+2 || p.refused > 0 {
				t.Errorf("round %d: %d tickets issued and %d refused, want %d and none", round, p.issued, p.refused, round+2)
			}
		})
	}
	w.WantStatus("api", "connected")
}

func TestPluginSeesOnlyItsOwnStateAndNamedVariables(t *testing.T) {
	w, p := ticketWorld(t)
	w.Env["FIXTURE_REGION"], w.Env["OTHER_PIN"] = "north", "pin-4242-4242"
	w.addTicketed("other", "acme", p, "--auth-option", "pin=OTHER_PIN")
	w.login("api", signInCode).OK()
	w.login("other", signInCode).OK()

	wantSeen := func(connection, plugin, ticket string, env map[string]string) {
		t.Helper()
		before := len(w.recorded(plugin + ".seen"))
		w.MCP("verify", connection)
		lines := w.recorded(plugin + ".seen")[before:]
		if len(lines) == 0 {
			t.Fatalf("%s was not asked about %s", plugin, connection)
		}
		for _, line := range lines {
			var seen struct {
				State   string
				Env     map[string]string
				Environ []string
			}
			primetest.Check(w.t, json.Unmarshal([]byte(line), &seen))
			if strings.Count(seen.State, "access-ticket") > 1 || !strings.Contains(seen.State, ticket) || ticket == "" && seen.State != "" {
				t.Errorf("%s: want the state %q alone, got %s", connection, ticket, seen.State)
			}
			if environ := strings.Join(seen.Environ, " "); !maps.Equal(seen.Env, env) || strings.Contains(environ, apiKey) || strings.Contains(environ, "OTHER_PIN") {
				t.Errorf("%s: want the variables %v alone, got %v and %s", connection, env, seen.Env, environ)
			}
		}
	}
	wantSeen("api", "acme", "access-ticket-1", map[string]string{"FIXTURE_REGION": "north"})
	wantSeen("other", "acme", "access-ticket-2", map[string]string{"FIXTURE_REGION": "north", "OTHER_PIN": "pin-4242-4242"})

	// Another plugin does not inherit the state with the connection.
	w.install("key", "rival")
	w.SetServer("api", p.mcp.Fields(), primetest.Fields{"auth": "rival"})
	wantSeen("api", "rival", "", map[string]string{"FIXTURE_REGION": "north"})
}

func TestStateIsNotSentToAnotherEndpoint(t *testing.T) {
	w, p := ticketWorld(t)
	w.login("api", signInCode).OK()
	elsewhere := w.keyedServer()
	w.SetServer("api", elsewhere.Fields(), primetest.Fields{"auth": "acme", "authOptions": primetest.Fields{"provider": p.URL}})
	w.WantStatus("api", "error")
	w.MCP("call", "api", "echo").WantExit(4).WantStderr("the saved login is for")
	if entries := elsewhere.Entries(); len(entries) > 0 {
		t.Errorf("the other server saw %v", entries)
	}
}
