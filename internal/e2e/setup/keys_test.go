package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func requiring(token string) testserver.Script {
	return testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer " + token}}}
}

func TestSecretSetNamesThoseWhoUseIt(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	for _, name := range []string{"ledger", "wiki"} {
		w.AddHTTP(name, testserver.Script{}, primetest.Fields{"bearerTokenEnvVar": "API_TOKEN"})
	}
	store(w, "API_TOKEN", planted).OK().WantStdout("ledger, wiki")
}

func TestAStaleExportIsNamedWhenItHidesAStoredKey(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddHTTP("web", requiring(planted), primetest.Fields{"bearerTokenEnvVar": "API_TOKEN"})
	store(w, "API_TOKEN", planted).OK()
	w.Env["API_TOKEN"] = "stale-value"
	w.MCP("call", "web", "echo").WantExit(primetest.ExitCredentials).WantStderr("secret store", "unset API_TOKEN")
	w.MCP("doctor").WantStdout("secret store").WantNowhere(planted, "stale-value")
	w.Env["API_TOKEN"] = planted
	w.MCP("doctor").OK().WantNowhere("hides")
}

func TestASecretIsDecodedLikeAnyFile(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	addUser(w, "PIPED", "WIDE", "PRINTED")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("kéy\r\n")
	primetest.Check(t, err)
	store(w, "PIPED", "\ufeffkéy\r\n\r\n  ").OK()
	store(w, "WIDE", wide).OK()
	file := filepath.Join(w.Dir, "key.txt")
	primetest.Check(t, os.WriteFile(file, []byte(wide), 0o600))
	w.MCP("secret", "set", "PRINTED", "--", "cat", file).OK()
	wantEnv(t, w, "s", map[string]string{"PIPED": "kéy", "WIDE": "kéy", "PRINTED": "kéy"})
}

func TestAKeyInAURLReachesNoRecord(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	address := w.HTTP(testserver.Script{}).URL + "?api_key=" + planted
	w.SetServer("web", primetest.Fields{"type": "http", "url": address})
	onlySettings := fmt.Sprint([]string{w.SettingsPath()})
	w.MCP("verify", "web").OK()
	w.MCP("list", "--json").OK().WantStdout(`"connected"`)
	primetest.WantEqual(t, "the files that hold it", fmt.Sprint(filesHolding(t, w, planted)), onlySettings)

	// A record that has the whole URL still counts, until the next call cleans it.
	records := filepath.Join(w.AgentDir, "mcp-connections.json")
	primetest.Check(t, os.WriteFile(records, []byte(strings.Replace(w.ReadFile(records), "[REDACTED]", planted, 1)), 0o600))
	w.MCP("list", "--json").OK().WantStdout(`"connected"`)
	w.MCP("call", "web", "echo").OK()
	primetest.WantEqual(t, "the files that hold it", fmt.Sprint(filesHolding(t, w, planted)), onlySettings)
}

func TestAddMovesASecretOnlyWithConsent(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	command := append(w.Stdio(testserver.Script{}).Command, "--", "--user", "app:"+planted, "$5 ${LITERAL}")
	add := func(words ...string) []string {
		return slices.Concat([]string{"mcp", "add"}, words, []string{"--"}, command)
	}
	sent := fmt.Sprintf("%q", command[len(command)-3:])

	w.Run(add("flag", "--store-secrets")...).OK().WantStderr("MCP_FLAG_SECRET").WantNowhere(planted)
	w.Terminal(add("asked")...).Expect("app:${MCP_ASKED_SECRET}").Answer("Move it", "y").WantExit(0)
	primetest.WantEqual(t, "the files that hold it", fmt.Sprint(filesHolding(t, w, planted)), fmt.Sprint([]string{storePath(w)}))
	primetest.WantEqual(t, "the arguments", lastArgs(w, "flag", 3), sent)
	primetest.WantEqual(t, "the arguments", lastArgs(w, "asked", 3), sent)

	// The secret goes with the last server that names it, and one stored by hand stays.
	store(w, "MCP_ASKED_SECRET", "by-hand").OK()
	w.MCP("add", "borrower", "--env", "MCP_FLAG_SECRET", "--", "true").OK()
	w.MCP("remove", "flag").OK()
	w.MCP("remove", "asked").OK()
	w.MCP("secret", "list").OK().WantStdout("MCP_FLAG_SECRET")
	w.MCP("remove", "borrower").OK()
	w.Run(add("unasked", "--yes")...).OK().WantStderr("looks like a secret")
	w.MCP("secret", "list").OK().WantStdout("MCP_ASKED_SECRET").WantNowhere("FLAG", "UNASKED")
}

func TestAnOrdinaryWordInASecretDamagesNoListing(t *testing.T) {
	t.Parallel()
	const id = "3f2b8c1e-7a4d-4e9b-b6c5-1d0e9f8a7b6c"
	const tool = `{"name":"drop-database","description":"As read_only, by customer_id_2024.","inputSchema":{"type":"object",` +
		`"properties":{"database":{"enum":["us-east-1","` + id + `"]}},"required":["database"]}}`
	w := primetest.New(t)
	env := primetest.Fields{}
	for name, value := range map[string]string{"URI": "mongodb://admin:database@db", "REGION": "us-east-1", "DB_PASSWORD": "read_only", "BOARD_ID": id} {
		store(w, name, value).OK()
		env[name] = primetest.Fields{"env": name}
	}
	w.Env["BOARD"], env["BOARD"] = id, primetest.Fields{"env": "BOARD"}
	command := append(w.Stdio(testserver.Script{Tools: []string{tool}}).Command, "--", "--key", "customer_id_2024")
	w.SetServer("s", primetest.Fields{"command": command[0], "args": command[1:], "env": env})

	w.MCP("describe", "s", "drop-database", "--json").OK().WantNowhere("REDACTED").WantStdout("us-east-1", id)
	w.MCP("call", "s", "drop-database").WantExit(primetest.ExitUsage).WantStderr("database").WantNowhere("REDACTED")
}

// withBearer writes another client's file, with one server that sends a token.
func withBearer(w *primetest.World, name, url, token string) string {
	return w.WriteFile(filepath.Join(w.Home, "servers.json"),
		fmt.Sprintf(`{"mcpServers": {%q: {"url": %q, "headers": {"Authorization": "Bearer %s"}}}}`, name, url, token))
}

func TestANewServerNeverGetsTheKeyOfAnOldOne(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	first, second := w.HTTP(requiring(planted)), w.HTTP(testserver.Script{})
	w.MCP("import", withBearer(w, "db", first.URL, planted), "--yes", "--store-secrets", "--scope", "user").OK()
	w.MCP("verify", "db").OK()

	// A project's server falls back on the user's store.
	w.MCP("import", withBearer(w, "db", second.URL, "<YOUR_TOKEN>"), "--yes", "--scope", "project").OK()
	w.MCP("verify", "db").WantExit(primetest.ExitCredentials)
	w.MCP("remove", "db").OK()

	w.MCP("remove", "db").OK()
	w.MCP("secret", "list", "--json").OK().WantStdout("[]")

	// Nor does it get a key that stayed, as one stored by hand does.
	store(w, "MCP_DB_TOKEN", planted).OK()
	w.MCP("import", withBearer(w, "db", second.URL, "<YOUR_TOKEN>"), "--yes", "--scope", "user").OK()
	w.MCP("verify", "db").WantExit(primetest.ExitCredentials)
	second.WantCount("POST", 0)
}

func TestAnImportedServerGetsAnothersKeyOnlyWithConsent(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddHTTP("ledger", requiring(planted), primetest.Fields{"bearerTokenEnvVar": "MCP_LEDGER_TOKEN"})
	store(w, "MCP_LEDGER_TOKEN", planted).OK()
	other := w.HTTP(requiring(planted))
	file := withBearer(w, "wiki", other.URL, "${MCP_LEDGER_TOKEN}")
	for _, scope := range []string{"user", "project"} {
		w.MCP("import", file, "--yes", "--store-secrets", "--scope", scope).OK().WantStdout("ledger")
	}
	w.MCP("search", "echo").OK()
	other.WantCount("POST", 0)

	w.Terminal("mcp", "import", file).Expect("wiki: MCP_LEDGER_TOKEN, which is stored for ledger").
		Answer("Let them have", "y").Answer("Add 1 server?", "y").WantExit(0)
	w.MCP("verify", "wiki").OK()
}

func TestCodexsHeaderIsLeftOutWhileItsVariableIsUnset(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.WriteFile(filepath.Join(w.Home, ".codex", "config.toml"),
		fmt.Sprintf("[mcp_servers.web]\nurl = %q\nenv_http_headers = {X-Org = 'ORG'}", w.HTTP(testserver.Script{}).URL))
	w.MCP("import", "--yes").OK()
	if value, sent := w.Report("web").Headers["X-Org"]; sent {
		t.Errorf("X-Org was sent as %q", value)
	}
	w.Env["ORG"] = "core"
	primetest.WantEqual(t, "X-Org", w.Report("web").Headers["X-Org"], "core")
}

func TestAddNeverGivesAProjectTheNameOfAnotherKey(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	mine, projects := w.HTTP(testserver.Script{}), w.HTTP(testserver.Script{})
	w.MCP("add", "db", "--store-secrets", "--url", mine.URL+"?key="+planted).OK()
	w.MCP("add", "db", "--store-secrets", "--url", projects.URL+"?key=hunter2", "--scope", "project").OK().WantStderr("MCP_DB_SECRET_2")
	w.MCP("secret", "remove", "MCP_DB_SECRET_2").OK()
	w.MCP("verify", "db").WantExit(primetest.ExitCredentials)
	projects.WantCount("POST", 0)

	// Nor does a new key of the user's fill the project's gap.
	w.MCP("add", "db", "--force", "--store-secrets", "--url", mine.URL+"?key=hunter3").OK().WantStderr("MCP_DB_SECRET_3")
}

func TestSecretSetDoesNotGuessWhoseKeyItIs(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	mine, projects := w.HTTP(requiring(planted)), w.HTTP(requiring("hunter2"))
	w.MCP("add", "wiki", "--url", mine.URL, "--bearer-token-env-var", "API_TOKEN").OK()
	w.MCP("add", "db", "--url", projects.URL, "--bearer-token-env-var", "API_TOKEN", "--scope", "project").OK()
	w.MCP("secret", "set", "API_TOKEN", "--scope", "project", "--", "echo", "hunter2").OK()

	store(w, "API_TOKEN", planted).WantExit(primetest.ExitUsage).WantStderr("wiki", "--scope user")
	w.MCP("secret", "set", "API_TOKEN", "--scope", "user", "--", "echo", planted).OK()
	w.MCP("verify", "wiki").OK()
	w.MCP("verify", "db").OK()
	store(w, "API_TOKEN", "hunter2").OK().WantStdout("db")
}

func TestAPlainDollarInATemplateSurvivesExport(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["A"] = "one"
	command := append(w.Stdio(testserver.Script{}).Command, "--", "$${A}", "${A} $${B}", "$$${A}")
	w.Run(slices.Concat([]string{"mcp", "add", "s", "--expand", "--"}, command)...).OK()
	file := w.WriteFile(filepath.Join(w.Home, "servers.json"), w.MCP("export").OK().Stdout)
	w.MCP("remove", "s").OK()
	w.MCP("import", file, "--yes", "--scope", "user").OK()
	primetest.WantEqual(t, "the arguments", lastArgs(w, "s", 3), `["${A}" "one ${B}" "$one"]`)
}

func TestNotesAboutVariablesNameACureThatWorks(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.MCP("add", "s", "--", "true").OK()
	w.MCP("set", "s", "--", "true", "${A}").OK().WantStderr("--expand")
	w.MCP("set", "s", "--read-only").OK().WantNowhere("--expand")
	w.MCP("add", "web", "--url", "http://127.0.0.1:1/mcp", "-H", "X-Db: postgres://app:"+planted+"@db/x").OK().
		WantStderr("--header-env").WantNowhere("--store-secrets")
}
