package bridge_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestConfigIsInPrimeAgentsShape(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.WriteFile(w.SettingsPath(), `{"mcpServers": {
		"local": {"command": "db", "args": ["-q"], "cwd": "/srv", "env": {"A": {"env": "B"}}, "disabledTools": ["drop"]},
		"keyed": {"url": "http://127.0.0.1:1/mcp", "bearerTokenEnvVar": "KEY", "enabledTools": [], "callTimeoutMs": 5},
		"headed": {"url": "http://127.0.0.1:1/mcp", "headers": {"X-Team": "a", "Authorization": "Bearer planted"}},
		"off": {"command": "db", "enabled": false},
		"bad": {"url": 7}}}`)
	p := start(t, w)
	for server, want := range map[string]string{
		"local":  `{"type":"stdio","command":"db","args":["-q"],"cwd":"/srv","env":{"A":{"env":"B"}},"disabledTools":["drop"]}`,
		"keyed":  `{"type":"http","url":"http://127.0.0.1:1/mcp","bearerTokenEnvVar":"KEY","enabledTools":[],"callTimeoutMs":5}`,
		"off":    `{"type":"stdio","command":"db","enabled":false}`,
		"bad":    `{}`,
		"absent": `{}`,
	} {
		p.ask("mcp.config", fmt.Sprintf(`{"server":%q}`, server)).want("result", want)
	}
	p.send(`{"id":1,"method":"mcp.config","params":{"server":"headed"}}`)
	p.next().want("method", "warning").wantPart("params.message", "Authorization")
	p.next().want("result", `{"type":"http","url":"http://127.0.0.1:1/mcp","headers":{"X-Team":"a"}}`)
}

func TestRowsHavePrimeAgentsKeys(t *testing.T) {
	_, _, p := withServer(t)
	p.ask("mcp.list_connections", "{}").
		want("result.connections.0.@keys", `["connectionId","label","status","usesOAuth","transport","source"]`)
	p.ask("mcp.list_plugins", `{"connectionStatus":"pending"}`).want("result.@keys", `["plugins","nextCursor"]`,
		"result.plugins.0.@keys", `["serviceId","label","connectionStatus","connectable","usesOAuth","source","connectionIds"]`)
	p.ask("mcp.list_plugins", "{}").want("result.plugins.#", "50", "result.nextCursor", "50")
	p.ask("mcp.list_plugins", `{"limit":1000}`).want("result.plugins.#", "200")
	p.ask("mcp.search_plugins", `{"query":"e"}`).want("result.plugins.#", "10")
	p.ask("mcp.search_plugins", `{"query":"e","limit":1000}`).want("result.plugins.#", "50")
}

func TestRefreshLeavesAUsableTokenOnDisk(t *testing.T) {
	t.Parallel()
	server := testserver.New(testserver.Script{})
	provider := testidp.Start(t, server, testidp.Config{Clients: map[string]testidp.Client{"kernel": {}}})
	t.Cleanup(server.Close)
	w := primetest.New(t)
	w.SetServer("tracker", primetest.Fields{"url": provider.Endpoint, "oauth": true})
	auth := w.WriteFile(filepath.Join(w.AgentDir, "auth.json"), `{"mcp:tracker":`+provider.Grant("kernel")+`}`)
	stored := func(field string) gjson.Result { return gjson.Get(w.ReadFile(auth), "mcp:tracker."+field) }
	w.WriteFile(auth, strings.Replace(w.ReadFile(auth), stored("expires").Raw, "1", 1))
	expired := stored("access").Str

	p := start(t, w)
	for range 2 {
		p.ask("mcp.refresh", `{"server":"tracker"}`).want("result", "{}")
	}
	if n := provider.Refreshes(); n != 1 || stored("access").Str == expired || stored("expires").Int() < time.Now().UnixMilli() {
		t.Errorf("after %d refreshes, auth.json holds %s", n, w.ReadFile(auth))
	}
}
