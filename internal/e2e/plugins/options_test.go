package plugins

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestBadOptionIsNamedAndNothingIsSaved(t *testing.T) {
	w := newWorld(t)
	w.install("key", "acme")
	w.install("tcp", "wire")
	add := []string{"add", "api", "--url", w.keyedServer().URL, "--auth", "acme", "--auth-option"}
	for option, field := range map[string]string{
		"colour=red":    `"colour"`,
		"retries=many":  "retries",
		"retries=-1":    "retries",
		"tier=gold":     "tier",
		"key=" + apiKey: "key",
	} {
		w.MCP(append(add, option)...).WantExit(2).WantStderr(field).WantNowhere(apiKey)
	}
	w.MCP("add", "db", "--transport", "wire").WantExit(2).WantStderr(`"url"`)
	w.MCP("add", "db", "--transport", "acme").WantExit(2).WantStderr("acme is for auth, not transport")
	if _, err := os.Stat(w.SettingsPath()); err == nil {
		t.Fatalf("saved: %s", w.ReadFile(w.SettingsPath()))
	}

	w.MCP(append(add, "retries=3")...).OK()
	if settings := w.ReadFile(w.SettingsPath()); !strings.Contains(settings, `"retries": 3`) {
		t.Errorf("the option did not take its type from the schema: %s", settings)
	}
}

func TestBadOptionWrittenByHandFailsAlone(t *testing.T) {
	w := newWorld(t)
	w.install("key", "acme")
	server := w.addKeyed("good")
	w.SetServer("bad", server.Fields(), primetest.Fields{"auth": "acme", "authOptions": primetest.Fields{"tier": "gold"}})
	w.MCP("call", "bad", "echo").WantExit(2).WantStderr("tier")
	w.MCP("call", "good", "echo").OK()
}

func TestCatalogEntriesBindInstalledPlugins(t *testing.T) {
	w := newWorld(t)
	url, _ := w.tcpServer()
	source := w.WriteFile("services.json", fmt.Sprintf(`{"version": 1, "services": [
	  {"id": "birch", "label": "Birch", "transport": {"plugin": "wire", "options": {"url": %q}}},
	  {"id": "cedar", "label": "Cedar",
	   "transport": {"plugin": "streamable-http", "options": {"url": %q}},
	   "auth": {"plugin": "acme", "options": {"key": "{key}"}},
	   "setup": {"kind": "api-key", "reason": "It needs a key.", "fields": [{"id": "key", "label": "Key", "example": "CEDAR_KEY", "secret": true}]}}
	]}`, url, w.keyedServer().URL))
	w.WriteFile(w.SettingsPath(), fmt.Sprintf(`{"mcpCatalogSources": [%q]}`, source))

	w.MCP("login", "birch").WantExit(2).WantStderr(`no transport plugin "wire"`, "plugin install")
	w.install("tcp", "wire")
	w.MCP("login", "birch").OK()
	w.MCP("call", "birch", "say", "text=timber").OK().WantStdout("timber")
	w.MCP("plugin", "remove", "wire").WantExit(2).WantStderr("birch")

	w.install("key", "acme")
	w.MCP("add", "cedar", "--service", "cedar", "--set", "key=ACME_KEY").OK()
	w.MCP("call", "cedar", "echo").OK()
	w.WantStatus("cedar", "connected")
}
