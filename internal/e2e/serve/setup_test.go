package serve

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestSetupPrintsEachClientsEntry(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", only("one"))
	delete(w.Env, "PRIME_AGENT_CODING_AGENT_DIR")
	// A link, as a package manager makes, in a directory whose name needs quoting.
	link := filepath.Join(w.Dir, `it's "here"`, "prime")
	primetest.Check(t, os.Mkdir(filepath.Dir(link), 0o700))
	primetest.Check(t, os.Symlink(primetest.Binary(t), link))
	setup := func(client string) string {
		return w.StartCommand(w.Program(link, "mcp", "serve", "db", "--read-only", "--setup", client)).Wait().OK().Stdout
	}
	want := fmt.Sprint([]string{link, "mcp", "serve", "db", "--read-only"})

	for client, section := range map[string]string{
		"claude-desktop": "mcpServers", "cursor": "mcpServers", "gemini": "mcpServers", "windsurf": "mcpServers",
		"vscode": "servers", "zed": "context_servers", "opencode": "mcp",
	} {
		entry := gjson.Get(setup(client), section+".prime")
		primetest.WantEqual(t, client, fmt.Sprint(append(stringsOf(entry.Get("command")), stringsOf(entry.Get("args"))...)), want)
	}

	words, err := shellquote.Split(setup("claude-code"))
	primetest.Check(t, err)
	primetest.WantEqual(t, "claude-code", fmt.Sprint(words), "[claude mcp add --scope user prime -- "+want[1:])

	var codex struct {
		Servers map[string]struct {
			Command string
			Args    []string
		} `toml:"mcp_servers"`
	}
	primetest.Check(t, toml.Unmarshal([]byte(setup("codex")), &codex))
	primetest.WantEqual(t, "codex", fmt.Sprint(append([]string{codex.Servers["prime"].Command}, codex.Servers["prime"].Args...)), want)

	w.MCP("serve", "--setup", "emacs").WantExit(primetest.ExitUsage).WantStderr("claude-code", "zed")
	home, err := os.ReadDir(w.Home)
	primetest.Check(t, err)
	primetest.WantEqual(t, "the entries of the home directory, which had .prime", len(home), 1)
}

func TestSetupNamesTheFileThatImportReads(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["XDG_CONFIG_HOME"] = "/elsewhere"
	w.MCP("serve", "--setup", "zed").OK().WantStderr("/elsewhere/zed/settings.json")
	w.MCP("serve", "--setup", "opencode").OK().WantStderr("/elsewhere/opencode/opencode.json")
}

func TestSetupPicksSearchPastAClientsLimit(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("hundred", testserver.Script{NoStockTools: true, Generated: 100})
	w.AddStdio("more", only("one"))
	for client, want := range map[string]bool{"cursor": true, "windsurf": true, "vscode": false, "claude-code": false} {
		primetest.WantEqual(t, "--search for "+client, strings.Contains(w.MCP("serve", "--setup", client).OK().Stdout, "--search"), want)
	}
	w.MCP("serve", "hundred", "--setup", "windsurf").OK().WantNowhere("--search")
}

func TestSetupNamesVariablesAndPrintsNoValue(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["API_TOKEN"], w.Env["SERVE_TOKEN"] = "planted-api-token", token
	w.AddHTTP("api", only("one"), primetest.Fields{"bearerTokenEnvVar": "API_TOKEN"})
	w.AddHTTP("unset", only("one"), primetest.Fields{"bearerTokenEnvVar": "UNSET_TOKEN"})
	setup := func(args ...string) primetest.Result {
		return w.MCP(append([]string{"serve", "--setup"}, args...)...).OK().WantNowhere("planted-")
	}

	setup("codex").WantStdout(`env_vars = ["API_TOKEN", "UNSET_TOKEN"]`, w.AgentDir).WantStderr("no value: UNSET_TOKEN")
	setup("gemini").WantStdout(`"API_TOKEN": "${API_TOKEN}"`, w.AgentDir)
	setup("claude-desktop").WantStderr("API_TOKEN", "secret set")
	setup("codex", "--json").WantStdout(`"variables":`)

	listen := []string{"--listen", "localhost:8700", "--token-env-var", "SERVE_TOKEN"}
	for _, client := range []string{"claude-code", "codex", "cursor", "gemini", "opencode", "vscode", "windsurf", "zed"} {
		setup(append([]string{client}, listen...)...).WantStdout("http://127.0.0.1:8700/mcp", "SERVE_TOKEN")
	}
	w.MCP(append([]string{"serve", "--setup", "claude-desktop"}, listen...)...).WantExit(primetest.ExitUsage)

	w.RunInput("planted-stored-token", "mcp", "secret", "set", "API_TOKEN").OK()
	setup("codex").WantNowhere("API_TOKEN")
}
