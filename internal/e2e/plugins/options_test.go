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
		w.mcp(append(add, option)...).WantExit(2).WantStderr(field).WantNowhere(apiKey)
	}
	w.mcp("add", "db", "--transport", "wire").WantExit(2).WantStderr(`"url"`)
	w.mcp("add", "db", "--transport", "acme").WantExit(2).WantStderr("acme is for auth, not transport")
	if _, err := os.Stat(w.SettingsPath()); err == nil {
		t.Fatalf("saved: %s", w.ReadFile(w.SettingsPath()))
	}

	w.mcp(append(add, "retries=3")...).OK()
	if settings := w.ReadFile(w.SettingsPath()); !strings.Contains(settings, `"retries": 3`) {
		t.Errorf("the option did not take its type from the schema: %s", settings)
	}
}

func TestBadOptionWrittenByHandFailsAlone(t *testing.T) {
	w := newWorld(t)
	w.install("key", "acme")
	server := w.addKeyed("good")
	w.SetServer("bad", server.Fields(), primetest.Fields{"auth": "acme", "authOptions": primetest.Fields{"tier": "gold"}})
	w.mcp("call", "bad", "echo").WantExit(2).WantStderr("tier")
	w.mcp("call", "good", "echo").OK()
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

	w.mcp("login", "birch").WantExit(2).WantStderr(`no transport plugin "wire"`, "plugin install")
	w.install("tcp", "wire")
	w.mcp("login", "birch").OK()
	w.mcp("call", "birch", "say", "text=timber").OK().WantStdout("timber")
	w.mcp("plugin", "remove", "wire").WantExit(2).WantStderr("birch")

	w.install("key", "acme")
	w.mcp("add", "cedar", "--service", "cedar", "--set", "key=ACME_KEY").OK()
	w.mcp("call", "cedar", "echo").OK()
	w.wantStatus("cedar", "connected")
}
