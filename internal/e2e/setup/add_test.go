package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestAddTakesOtherClientsWordOrder(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.MCP("add", "-e", "A=b", "local", withServer(w, "PROGRAM"), "extra", "--help").OK().WantStderr("--help follows the command")
	wantEnv(t, w, "local", map[string]string{"A": "b"})
	w.MCP("add", "--transport", "http", "api", w.HTTP(testserver.Script{}).URL).OK()
	w.MCP("verify", "api").OK()
}

func TestArgumentsAreAppendedToAServicesCommand(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.MCP("add", "pw", "--service", "playwright", "--yes", "--", "--headless").OK().WantStderr("@playwright/mcp@latest --headless")
	w.MCP("export", "pw").OK().WantStdout(`"--headless"`, `"keepAlive": true`)
}

func TestATildeIsTheHomeDirectory(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	withServer(w, "")
	w.SetServer("command", primetest.Fields{"command": "~/bin/serve", "cwd": "~/bin"})
	w.SetServer("argument", primetest.Fields{"command": "sh", "args": []string{"~/bin/serve"}})
	primetest.WantEqual(t, "the directory", w.Report("command").Cwd, filepath.Join(w.Home, "bin"))
	w.MCP("verify", "argument").OK()
}

func TestAValueGivenForAVariableIsNamed(t *testing.T) {
	t.Parallel()
	const key = "abc123def456ghi789"
	w := primetest.New(t)
	program := withServer(w, "PROGRAM")
	w.MCP("add", "s", "--env", "API_KEY="+key, "--", program).WantExit(2).WantStderr("secret set").WantNowhere(key)
	w.MCP("add", "s", "-e", "API_KEY="+key, "--", program).WantExit(2).WantStderr("secret set").WantNowhere(key)

	w.MCP("add", "s", "--env", "LOG_LEVEL=debug", "--", program).OK().WantStderr("--env-value LOG_LEVEL=debug").WantNowhere("export debug")
	w.MCP("verify", "s").WantExit(4).WantStderr("--env-value").WantNowhere("export debug")
	w.MCP("set", "s", "--env", "API_KEY="+key).WantExit(2).WantNowhere(key)

	w.SetServer("byhand", primetest.Fields{"command": program, "env": primetest.Fields{"API_KEY": primetest.Fields{"env": key}}})
	for _, command := range []string{"get", "doctor", "verify", "export"} {
		w.MCP(command, "byhand").WantNowhere(key)
	}
}

func TestAPlaceholderInAHeaderIsNamedAndNotSent(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.AddHTTP("api", testserver.Script{}, primetest.Fields{"headers": map[string]string{"Authorization": "Bearer ${API_TOKEN}"}})
	w.MCP("tools", "api").WantExit(2).WantStderr("${API_TOKEN}", "--bearer-token-env-var")
	w.MCP("doctor", "api").WantStdout("${API_TOKEN}")
	server.WantCount("POST", 0)
}

func TestPatternsInThePolicy(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.MCP("add", "s", "--disabled-tools", "wri*,no_such_tool", "--", withServer(w, "PROGRAM")).OK()
	w.MCP("call", "s", "write").WantExit(5)
	w.MCP("tools", "s").OK().WantStdout("echo").WantStderr("no_such_tool")
	w.MCP("doctor", "s").WantStdout("no_such_tool")
}

func TestEveryUnsetVariableIsNamed(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.MCP("add", "s", "--env", "ONE", "--env", "TWO", "--env", "THREE", "--", withServer(w, "PROGRAM")).OK()
	_, hint, _ := strings.Cut(w.MCP("verify", "s").WantExit(4).WantNowhere(" is unset").Stderr, "\n")
	primetest.WantContains(t, hint, "ONE", "TWO", "THREE")
}

func TestSetChangesOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.WriteFile(w.SettingsPath(), withServer(w, `{"mcpServers": {"s": {COMMAND, /* mine */ "unknown":  1.0, "env": {"A": "a", "B": "b"}}}}`))
	w.MCP("set", "s", "-e", "C=c", "--unset", "env.A", "--json").OK().WantStdout(`"connectionId":"s"`)
	wantEnv(t, w, "s", map[string]string{"A": "", "B": "b", "C": "c"})
	saved := w.ReadFile(w.SettingsPath())
	primetest.WantContains(t, saved, `/* mine */ "unknown":  1.0`)

	w.MCP("set", "s", "--url", "https://a.test/mcp").WantExit(2).WantStderr("not both")
	w.MCP("set", "s", "--unset", "evn").WantExit(2).WantStderr("env")
	w.MCP("set", "absent", "--read-only").WantExit(3)
	primetest.WantEqual(t, "the settings after refusals", w.ReadFile(w.SettingsPath()), saved)
	w.MCP("add", "s", "--force", "--", "other").OK().WantStderr("drops", "env")
}

func TestSetReplacesAHeaderHoweverItWasGiven(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["TEAM"] = "from-variable"
	w.MCP("add", "api", w.HTTP(testserver.Script{}).URL, "--header-env", "X-Team=TEAM").OK()

	w.MCP("set", "api", "--header", "x-team: written").OK()
	w.MCP("export", "api").OK().WantStdout("written").WantNowhere("X-Team")
	w.MCP("set", "api", "--header-env", "X-Team=TEAM").OK()
	w.MCP("export", "api").OK().WantStdout("X-Team").WantNowhere("written")
}

func TestAnAssignmentBeforeTheProgramIsAPlainValue(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"--env TEAM", "--env-optional TEAM", "--env=TEAM", "--env TEAM=TEAM --read-only"} {
		w := primetest.New(t)
		w.MCP(strings.Fields("add s " + flags + " DEBUG=1 serve")...).OK()
		w.MCP("export", "s").OK().WantStdout(`"DEBUG": "1"`)
	}
}

func TestAddOffersToStoreAServicesKey(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.HTTP(testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer " + planted}}})
	w.WriteFile("birch.json", `{"id": "birch", "label": "Birch",
		"transport": {"plugin": "streamable-http", "options": {"url": "`+server.URL+`"}},
		"auth": {"plugin": "bearer-env", "options": {"variable": "{token}"}},
		"setup": {"kind": "api-key", "reason": "It needs a key.", "fields": [{"id": "token", "label": "Key", "secret": true}]}}`)
	w.MCP("catalog", "--add", "birch.json").OK().WantStdout("birch", "--service birch")

	term := w.Terminal("mcp", "add", "birch", "--service", "birch", "--set", "token=BIRCH_KEY").Answer("Enter to skip", planted).WantExit(0)
	primetest.WantNone(t, term.Transcript(), planted)
	w.MCP("verify", "birch").OK()
}

func TestASharedServiceSaysWhichPluginToInstall(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	sum := strings.Repeat("ab", 32)
	w.WriteFile("bad.json", `{"id": "birch"}`)
	w.MCP("catalog", "--add", "bad.json").WantExit(2).WantStderr("label")
	if _, err := os.Stat(w.SettingsPath()); err == nil {
		t.Error("a bad file was listed in the settings")
	}

	w.WriteFile("birch.json", `{"id": "birch", "label": "Birch", "transport": {"plugin": "timber", "source": "https://birch.test/timber", "sha256": "`+sum+`"}}`)
	w.MCP("catalog", "--add", "birch.json").OK()
	w.MCP("catalog", "birch", "--json").OK().WantStdout(`"setup_required"`, "https://birch.test/timber", "plugin install", sum)
	w.MCP("catalog", "--remove", "birch.json").OK()
	w.MCP("catalog", "birch", "--json").OK().WantNowhere("timber")
}
