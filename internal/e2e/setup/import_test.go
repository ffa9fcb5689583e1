package setup

import (
	"encoding/json"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// withServer puts a test server's path where text has PROGRAM, and the
// JSON member for it where it has COMMAND.
func withServer(w *primetest.World, text string) string {
	program := w.WriteScript(filepath.Join(w.Home, "bin", "serve"), "exec "+termtext.ShellJoin(w.Stdio(testserver.Script{}).Command...)+` "$@"`)
	quoted, _ := json.Marshal(program)
	return strings.NewReplacer("PROGRAM", program, "COMMAND", `"command": `+string(quoted)).Replace(text)
}

// vsCodeDir is relative to the home directory.
func vsCodeDir() string {
	if runtime.GOOS == "darwin" {
		return "Library/Application Support/Code"
	}
	return ".config/Code"
}

func wantEnv(t *testing.T, w *primetest.World, id string, want map[string]string) {
	t.Helper()
	env := w.Report(id).Env
	for name, value := range want {
		primetest.WantEqual(t, id+"'s "+name, env[name], value)
	}
}

func TestValuesInEnvWorkAsWritten(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	project := filepath.Join(w.Home, "app")
	file := w.WriteFile(filepath.Join(project, ".vscode", "mcp.json"), withServer(w,
		`{"servers": {"s": {COMMAND, "env": {"LOG_LEVEL": "info", "MODE": "${X:-fallback}", "ROOT": "${workspaceFolder}"}}}}`))
	w.MCP("import", file, "--yes", "--json").OK().WantStdout(`"cwd":"` + project + `"`)
	w.Dir = project

	wantEnv(t, w, "s", map[string]string{"LOG_LEVEL": "info", "MODE": "fallback", "ROOT": project})
	primetest.WantEqual(t, "the directory", w.Report("s").Cwd, project)
	w.Env["X"] = "mine"
	wantEnv(t, w, "s", map[string]string{"MODE": "mine"})
}

func TestEveryClientsFileGivesAServerThatWorks(t *testing.T) {
	t.Parallel()
	primetest.Slow(t)
	w := primetest.New(t)
	w.Env["GEMINI_CLI_HOME"], w.Env["A"] = filepath.Join(w.Home, "elsewhere"), "passed"
	for path, text := range map[string]string{
		".copilot/mcp-config.json":                     `{"mcpServers": {"copilot": {"type": "local", COMMAND, "tools": ["report"]}}}`,
		vsCodeDir() + "/User/profiles/4f2/mcp.json":    `{"servers": {"profile": {COMMAND}, "boxed": {COMMAND, "sandboxEnabled": true}}}`,
		"elsewhere/.gemini/settings.json":              `{"mcpServers": {"gemini": {COMMAND}, "off": {COMMAND}}}`,
		"elsewhere/.gemini/mcp-server-enablement.json": `{"off": {"enabled": false}}`,
		".config/opencode/opencode.json":               `{"mcp": {"opencode": {"type": "local", "command": ["PROGRAM"], "environment": {"B": "{env:A}"}}}}`,
		".config/zed/settings.json":                    `{"context_servers": {"zed": {"command": "~/bin/serve"}}}`,
		".codex/config.toml":                           "[mcp_servers.codex]\ncommand = 'PROGRAM'\nenv_vars = ['UNSET', {name = 'A'}]",
	} {
		w.WriteFile(filepath.Join(w.Home, path), withServer(w, text))
	}
	w.MCP("import", "--yes").OK().WantStdout("Added 8 servers")

	for _, id := range []string{"copilot", "profile", "gemini", "zed"} {
		w.MCP("call", id, "report").OK()
	}
	wantEnv(t, w, "opencode", map[string]string{"B": "passed"})
	wantEnv(t, w, "codex", map[string]string{"A": "passed"})
	w.MCP("call", "copilot", "write").WantExit(5)
	primetest.WantContains(t, w.ReadFile(w.SettingsPath()), `"sandbox"`)
	w.WantStatus("off", "disabled")
}

func TestPastedTextGivesAServerThatWorks(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"bare":       `{"s": {COMMAND, "env": {"A": "b"}}}`,
		"no braces":  `"s": {COMMAND, "env": {"A": "b"}}`,
		"claude add": `claude mcp add s -e A=b -- PROGRAM`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := primetest.New(t)
			w.RunInput(withServer(w, text), "mcp", "import", "-", "--yes").OK()
			wantEnv(t, w, "s", map[string]string{"A": "b"})
		})
	}
}

func TestAVariableInAnArgumentArrivesWhole(t *testing.T) {
	t.Parallel()
	const value = `a b "$(exit 1)" *`
	w := primetest.New(t)
	program := w.WriteScript(filepath.Join(w.Home, "bin", "record"), `printf '%s|' "$@" > "$HOME/args"; exec `+withServer(w, "PROGRAM"))
	w.RunInput(`"s": {"command": "`+program+`", "args": ["", "--name=${NAME}", "it's; $5", ""]}`, "mcp", "import", "-", "--yes").OK()
	w.MCP("verify", "s").WantExit(4)

	w.Env["NAME"] = value
	w.MCP("verify", "s").OK()
	primetest.WantEqual(t, "arguments", w.ReadFile(filepath.Join(w.Home, "args")), "|--name="+value+"|it's; $5||")
}

func TestAClientIDFromAVariableIsImported(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["X"] = "my-app"
	w.RunInput(`"s": {"url": "https://a.test/mcp", "auth": {"CLIENT_ID": "${env:X}"}}`, "mcp", "import", "-", "--yes").OK()
	primetest.WantContains(t, w.ReadFile(w.SettingsPath()), "oauthClientId", "my-app")
}

func TestADatabaseURLNeedsConsent(t *testing.T) {
	t.Parallel()
	const url = "postgres://app:hunter2pw@localhost/x"
	w := primetest.New(t)
	w.WriteFile("db.json", withServer(w, `{"mcpServers": {"db": {COMMAND, "args": ["`+url+`"]}}}`))
	w.MCP("import", "db.json", "--yes").OK().WantStdout("--store-secrets").WantNowhere("hunter")
	w.MCP("get", "db").WantExit(3)

	w.MCP("import", "db.json", "--store-secrets", "--json").OK().WantNowhere("hunter")
	w.MCP("import", "db.json", "--yes", "--store-secrets").OK().WantStdout("MCP_DB_SECRET").WantNowhere("hunter")
	primetest.WantNone(t, w.ReadFile(w.SettingsPath()), "hunter")
	primetest.WantEqual(t, "the argument", lastArgs(w, "db", 1), `["`+url+`"]`)
}

func TestAnExportWorksInAnotherHome(t *testing.T) {
	t.Parallel()
	from, to := primetest.New(t), primetest.New(t)
	withServer(to, "")
	from.MCP("add", "s", "-e", "NOTES="+from.Home+"/notes", "--env-default", "MODE=fast", "--", withServer(from, "PROGRAM")).OK()
	file := from.MCP("export").OK().WantNowhere(from.Home).Stdout
	to.RunInput(file, "mcp", "import", "-", "--yes").OK()
	wantEnv(t, to, "s", map[string]string{"NOTES": to.Home + "/notes", "MODE": "fast"})
	primetest.WantEqual(t, "the second export", to.MCP("export", "s").OK().Stdout, file)
	from.MCP("export", "absent").WantExit(3)
}
