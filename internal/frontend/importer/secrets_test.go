package importer_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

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
		"local": {"command": "~/bin/srv", "args": ["~/notes", "--db=~/db", "${NOT_EXPANDED}", "$5", {"expand": "--dsn=${DSN}"}], "cwd": "~", "keepAlive": true, "readOnly": true,
			"env": {"A": "plain", "B": {"env": "X", "default": "~/d"}, "C": {"env": "Y", "optional": true}, "E": "", "F": {"expand": "f-${F}"}},
			"roots": ["~/notes"], "enabledTools": [], "disabledTools": ["w*"], "enabled": false, "callTimeoutMs": 5},
		"keyed": {"url": {"expand": "https://a.test/mcp?key=${K}"}, "bearerTokenEnvVar": "B", "headersFromEnv": {"X-Org": "O"}, "optionalHeaders": ["X-Org"]},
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
	a.wantIn(notes, "MCP_ARG_SECRET", "env.API_KEY", "the header Authorization")

	b := newAccount(t)
	b.opts.StoreSecrets = true
	plan := b.paste(string(file))
	b.wantIn(plan.Entries(importer.Added), "me:${MCP_ARG_SECRET}@db", `"name":"env"`, `"name":"header"`, "api_key=${MCP_QUERY_SECRET}")
	b.wantIn(b.paste(`"old": {"command": "srv", "args": ["--token", "[REDACTED]"]}`).Entries(importer.Skipped), "Put the secret back")
}

func TestExportIsInTheFormThatOtherClientsRead(t *testing.T) {
	a := newAccount(t)
	a.write("agent/settings.json", `{"mcpServers": {
		"a-b": {"command": "srv", "env": {"API_KEY": "hunter1"}},
		"a_b": {"command": "srv", "env": {"API_KEY": "hunter2"}},
		"local": {"command": "srv", "args": ["~/notes", {"expand": "-k=${K}"}], "env": {"A": {"env": "X"}, "B": {"env": "B", "default": "b"}}},
		"web": {"url": "https://a.test/mcp", "bearerTokenEnvVar": "T", "headersFromEnv": {"X-Key": "K"}},
		"login": {"url": "https://a.test/mcp", "oauth": true}}}`)
	file, _, err := importer.Export(a.host, nil)
	want := `{"mcpServers": {
		"a-b": {"type": "stdio", "command": "srv", "env": {"API_KEY": "${MCP_A_B_API_KEY}"}},
		"a_b": {"type": "stdio", "command": "srv", "env": {"API_KEY": "${MCP_A_B_API_KEY_2}"}},
		"local": {"type": "stdio", "command": "srv", "args": ["${HOME}/notes", "-k=${K}"], "env": {"A": "${X}", "B": "${B:-b}"}},
		"web": {"type": "http", "url": "https://a.test/mcp", "headers": {"Authorization": "Bearer ${T}", "X-Key": "${K}"}},
		"login": {"type": "http", "url": "https://a.test/mcp", "oauth": {}}}}`
	if diff := cmp.Diff(gjson.Parse(want).Value(), gjson.ParseBytes(file).Value()); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestConsentMovesASecretOutOfACommandLineOrURL(t *testing.T) {
	const servers = `{
		"db": {"command": "srv", "args": ["Server=db;User Id=sa;Password=hunter1;", "--user", "${USER_NAME}:hunter2"]},
		"pg": {"command": "npx", "args": ["server-postgres", "postgres://postgres:postgres@db"]},
		"web": {"url": "https://a.test/mcp?api_key=hunter%2B3&v=1"}}`
	a := newAccount(t)
	a.wantIn(a.paste(servers).Secrets(), "db: its command line", "pg: its command line", "web: its URL")
	a.wantServers(`null`)

	a.opts.StoreSecrets = true
	a.paste(servers)
	a.wantServers(`{
		"db": {"command": "srv", "args": [{"expand": "Server=db;User Id=sa;Password=${MCP_DB_SECRET};"}, "--user", {"expand": "${USER_NAME}:${MCP_DB_SECRET_2}"}]},
		"pg": {"command": "npx", "args": ["server-postgres", {"expand": "postgres://postgres:${MCP_PG_SECRET}@db"}]},
		"web": {"url": {"expand": "https://a.test/mcp?api_key=${MCP_WEB_SECRET}&v=1"}}}`)
	a.wantStored(map[string]string{"MCP_DB_SECRET": "hunter1", "MCP_DB_SECRET_2": "hunter2", "MCP_PG_SECRET": "postgres", "MCP_WEB_SECRET": "hunter+3"})
}
