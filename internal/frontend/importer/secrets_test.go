package importer_test

import (
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/frontend/importer"
)

func (a *account) wantUntold(value any) {
	a.Helper()
	if strings.Contains(asJSON(value), planted) {
		a.Errorf("a secret is in %s", asJSON(value))
	}
}

const twoAccounts = `{
	"home": {"command": "srv", "env": {"API_KEY": "hunter1"}},
	"work": {"command": "srv", "env": {"API_KEY": "hunter2", "TOKEN": "<your token>", "DB": "${UNSET:-postgres://me:hunter3@db/x}"}},
	"web":  {"url": "https://a.test/mcp", "headers": {"Authorization": "Bearer hunter4"}}}`

func TestConsentStoresEachServersOwnSecret(t *testing.T) {
	a := newAccount(t)
	a.opts.StoreSecrets = true
	a.paste(twoAccounts)
	a.wantStored(map[string]string{
		"MCP_HOME_API_KEY": "hunter1", "MCP_WORK_API_KEY": "hunter2", "MCP_WORK_DB": "postgres://me:hunter3@db/x", "MCP_WEB_TOKEN": "hunter4",
	})
}

func TestConsentCanComeAtASecondImport(t *testing.T) {
	a := newAccount(t)
	a.wantIn(a.paste(twoAccounts).Secrets(), "home: env.API_KEY", "web: headers.Authorization")
	a.wantStored(map[string]string{})

	// A secret must not reach a server that only has the same name.
	a.opts.StoreSecrets = true
	a.paste(strings.Replace(twoAccounts, "a.test", "b.test", 1))
	a.wantStored(map[string]string{"MCP_HOME_API_KEY": "hunter1", "MCP_WORK_API_KEY": "hunter2"})
}

func TestAStoredSecretIsNeverOverwritten(t *testing.T) {
	a := newAccount(t)
	a.opts.StoreSecrets = true
	if err := a.host.AddSecrets(t.Context(), map[string]string{"MCP_A_TOKEN": "hunter-old", "MCP_B_TOKEN": "hunter-same"}); err != nil {
		t.Fatal(err)
	}
	t.Setenv("MCP_C_TOKEN", "hunter-exported")
	a.paste(`"a": {"command": "x", "env": {"TOKEN": "hunter-new"}}, "b": {"command": "x", "env": {"TOKEN": "hunter-same"}},
		"c": {"command": "x", "env": {"TOKEN": "hunter-c"}}`)
	a.wantStored(map[string]string{"MCP_A_TOKEN": "hunter-old", "MCP_A_TOKEN_2": "hunter-new", "MCP_B_TOKEN": "hunter-same", "MCP_C_TOKEN_2": "hunter-c"})
}

func TestExportComesBackWhole(t *testing.T) {
	a := newAccount(t)
	servers := `{
		"local": {"type": "stdio", "command": "~/bin/srv", "args": ["~/notes", "--db=~/db", "${NOT_EXPANDED}", "$5"], "cwd": "~", "keepAlive": true, "readOnly": true,
			"env": {"A": "plain", "B": {"env": "X", "default": "~/d"}, "C": {"env": "Y", "optional": true}, "E": ""},
			"roots": ["~/notes"], "enabledTools": [], "disabledTools": ["w*"], "enabled": false, "callTimeoutMs": 5},
		"web": {"type": "http", "url": "https://a.test/mcp", "headers": {"X-Team": "core"}, "headersFromEnv": {"X-Key": "K"}, "protocolVersion": "2025-06-18",
			"oauth": true, "oauthClientId": "app", "oauthClientSecretEnvVar": "S", "oauthScopes": ["a"], "authOptions": {"callbackPort": 8080},
			"tls": {"serverName": "a.test"}}}`
	a.write("agent/settings.json", `{"mcpServers": `+strings.ReplaceAll(servers, "~", a.home)+`}`)
	file, _, err := importer.Export(a.host, nil)
	if err != nil || strings.Contains(string(file), a.home) {
		t.Fatalf("exported %s, %v", file, err)
	}

	b := newAccount(t)
	b.paste(string(file))
	b.wantServers(servers)
}

func TestExportHoldsNoSecret(t *testing.T) {
	a := newAccount(t)
	a.write("agent/settings.json", `{"mcpServers": {
		"arg": {"command": "srv", "args": ["postgres://me:hunter2@db/x"]},
		"env": {"command": "srv", "env": {"API_KEY": "hunter2", "TOKEN": {"env": "T", "default": "hunter2"}}},
		"header": {"url": "https://a.test/mcp", "headers": {"Authorization": "Bearer hunter2"}},
		"query": {"url": "https://a.test/mcp?api_key=hunter2"}}}`)
	file, notes, err := importer.Export(a.host, nil)
	if err != nil {
		t.Fatal(err)
	}
	a.wantUntold([]any{string(file), notes})
	a.wantIn(notes, "arg: the file has [REDACTED]", "env.API_KEY", "the header Authorization")

	b := newAccount(t)
	b.opts.StoreSecrets = true
	plan := b.paste(string(file))
	b.wantIn(plan.Entries(importer.Skipped), `"name":"arg"`, `"name":"query"`, "Put the secret back")
	b.wantIn(plan.Entries(importer.Added), `"name":"env"`, `"name":"header"`)
}
