package importer_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/prime-mcp/prime/internal/frontend/importer"
)

func commandsFile(namesAndCommands ...string) string {
	servers := map[string]any{}
	for i := 0; i < len(namesAndCommands); i += 2 {
		servers[namesAndCommands[i]] = map[string]string{"command": namesAndCommands[i+1]}
	}
	return asJSON(map[string]any{"mcpServers": servers})
}

// wantAdded compares the name and endpoint of everything that was saved.
func (a *account) wantAdded(plan *importer.Plan, want map[string]string) {
	a.Helper()
	got := map[string]string{}
	for _, e := range plan.Entries(importer.Added) {
		saved, err := a.host.Server(e.Name)
		if err != nil {
			a.Fatal(err)
		}
		got[e.Name] = saved.Command
	}
	if diff := cmp.Diff(want, got); diff != "" {
		a.Errorf("added (-want +got):\n%s", diff)
	}
}

func TestEveryClientIsFoundAndNoProject(t *testing.T) {
	a := newAccount(t)
	config, _ := os.UserConfigDir()
	here, _ := os.Getwd()
	a.write(".claude.json", `{"mcpServers": {"code": {"command": "a"}}, "projects": {"`+here+`": {"mcpServers": {"local": {"command": "x"}}}}}`)
	a.write(config+"/Claude/claude_desktop_config.json", commandsFile("desktop", "b"))
	a.write(cursorFile, commandsFile("cursor", "c"))
	a.write(config+"/Code/User/mcp.json", `{"inputs": [], "servers": {"vscode": {"type": "stdio", "command": "d"}}}`)
	a.write(codexFile, "model = 'm'\n[mcp_servers.codex]\ncommand = 'e'\n")
	a.write(geminiFile, commandsFile("gemini", "f"))
	a.write(".codeium/windsurf/mcp_config.json", commandsFile("windsurf", "g"))
	a.write(config+"/Code/User/profiles/-5f3a/mcp.json", `{"servers": {"profile": {"command": "h"}}}`)
	a.write(".copilot/mcp-config.json", `{"mcpServers": {"copilot": {"type": "local", "command": "i", "tools": ["*"]}}}`)
	a.write(".config/opencode/opencode.jsonc", `{"mcp": {"opencode": {"type": "local", "command": ["j"]}}}`)
	a.write(".config/zed/settings.json", `{"theme": "One", "context_servers": {"zed": {"source": "custom", "command": "k"}}}`)
	for _, project := range []string{".mcp.json", cursorFile, ".vscode/mcp.json", geminiFile} {
		a.write(filepath.Join(here, project), commandsFile("project", "x"))
	}

	plan := a.run("")
	a.wantAdded(plan, map[string]string{
		"code": "a", "desktop": "b", "cursor": "c", "vscode": "d", "codex": "e", "gemini": "f", "windsurf": "g",
		"profile": "h", "copilot": "i", "opencode": "j", "zed": "k",
	})
	a.wantIn(plan.Files[0].Note, here, "prime mcp import ~/.claude.json")

	t.Chdir(filepath.Join(here, ".cursor"))
	a.wantIn(a.run("~/.claude.json").Entries(importer.Added), `"name":"local"`, `"project":"`+here)
}

func TestAClientsOwnDirectoryIsFollowedUnlessRelative(t *testing.T) {
	a := newAccount(t)
	here, _ := os.Getwd()
	t.Setenv("CODEX_HOME", filepath.Dir(a.write("elsewhere/config.toml", "[mcp_servers.codex]\ncommand = 'a'")))
	t.Setenv("GEMINI_CLI_HOME", filepath.Join(a.home, "other"))
	a.write("other/"+geminiFile, commandsFile("gemini", "b"))
	t.Setenv("CLAUDE_CONFIG_DIR", ".")
	a.write(here+"/.claude.json", commandsFile("project", "x"))
	a.wantAdded(a.run(""), map[string]string{"codex": "a", "gemini": "b"})
}

func TestNames(t *testing.T) {
	a := newAccount(t)
	long := strings.Repeat("n", 64)
	a.write(".claude.json", commandsFile("db", "a", "same", "b", "my db", "c", "linear", "d", "Café Señor", "e", "数据", "f", long+"x", "g", "io.example/wiki", "h", "sound", ""))
	a.write(cursorFile, commandsFile("db", "i", "same", "b", "my-db", "j", "linear", "k", long+"y", "l", "sound", "m"))
	plan := a.run("")
	a.wantAdded(plan, map[string]string{
		"db": "a", "db-cursor": "i", "same": "b", "my-db": "j", "my-db-claude-code": "c", "Cafe-Senor": "e", "server": "f",
		long: "g", long[:57] + "-cursor": "l", "io-example-wiki": "h", "sound": "m",
		"linear-claude-code": "d", "linear-cursor": "k",
	})
	a.wantIn(plan.Entries(importer.Duplicate), `"name":"same"`, "the same as in ~/.claude.json")
	for _, file := range plan.Files {
		a.wantIn(file, "linear is a reserved name")
	}
	service := a.paste(`"linear": {"command": "npx", "args": ["mcp-remote", "https://mcp.linear.app/sse"]}`)
	a.wantIn(service.Entries(importer.Skipped), "prime mcp login linear")
}

func TestNothingIsOverwritten(t *testing.T) {
	a := newAccount(t)
	const mine = "{\n  // mine\n  \"mcpServers\": {\"db\": {\"command\": \"mine\"}}\n}\n"
	a.write("agent/settings.json", mine)
	a.write("agent/auth.json", `{"mcp:sentry": {"type": "oauth", "access": "hunter2", "endpoint": "https://a.test/mcp"}}`)
	a.write(cursorFile, commandsFile("db", "theirs", "sentry", "theirs"))
	a.wantAdded(a.run(""), map[string]string{})
	if got := a.settings(); got != mine {
		t.Errorf("the settings became %s", got)
	}
}

func TestVariablesNeverCollide(t *testing.T) {
	a := newAccount(t)
	a.write(".claude.json", `{"mcpServers": {
		"a":   {"command": "srv", "env": {"B_KEY": "hunter1", "b_key": "hunter2"}},
		"a-b": {"command": "srv", "env": {"KEY": "hunter3"}},
		"z":   {"command": "srv", "env": {"KEY": "${MCP_A_B_KEY}"}}}}`)
	// The same but for its token, so perhaps another account.
	a.write(cursorFile, `{"mcpServers": {"a-b": {"command": "srv", "env": {"KEY": "hunter4"}}}}`)
	first := a.run("")
	later := a.run(a.write("later.json", `{"mcpServers": {"a_b": {"command": "srv", "env": {"KEY": "hunter5"}}}}`))

	var got []string
	for _, e := range append(first.Entries(importer.Added), later.Entries(importer.Added)...) {
		for _, v := range e.Variables {
			got = append(got, v.Name)
		}
	}
	want := []string{"MCP_A_B_KEY_2", "MCP_A_B_KEY_3", "MCP_A_B_KEY_4", "MCP_A_B_KEY", "MCP_A_B_CURSOR_KEY", "MCP_A_B_KEY_5"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("variables (-want +got):\n%s", diff)
	}
}

func TestGeminisListsDisable(t *testing.T) {
	a := newAccount(t)
	a.write(geminiFile, `{"mcp": {"allowed": ["a", "b"], "excluded": ["b"]}, "mcpServers": {"a": {"command": "x"}, "b": {"command": "x"}, "c": {"command": "x"}}}`)
	a.run("")
	a.wantServers(`{"a": {"type": "stdio", "command": "x"}, "b": {"type": "stdio", "command": "x", "enabled": false}, "c": {"type": "stdio", "command": "x", "enabled": false}}`)
}

func TestGeminisEnablementFileDisables(t *testing.T) {
	for states, want := range map[string]string{
		`{"big": {"enabled": false}}`: `{"Big": {"type": "stdio", "command": "x", "enabled": false}, "b": {"type": "stdio", "command": "y"}}`,
		`{"big": `:                    `{"Big": {"type": "stdio", "command": "x", "enabled": false}, "b": {"type": "stdio", "command": "y", "enabled": false}}`,
	} {
		a := newAccount(t)
		a.write(geminiFile, commandsFile("Big", "x", "b", "y"))
		a.write(".gemini/mcp-server-enablement.json", states)
		a.run("")
		a.wantServers(want)
	}
}

func TestOpenCodesToolRulesCarryOver(t *testing.T) {
	a := newAccount(t)
	a.paste(`{"mcp": {"a": {"command": ["x"]}, "b": {"command": ["x"]}, "c": {"command": ["x"]}},
		"tools": {"a_write*": false, "b*": false, "bash": false}, "permission": {"c_drop": "deny", "c_read": "allow"}}`)
	a.wantServers(`{"a": {"command": "x", "disabledTools": ["write*"]},
		"b": {"type": "stdio", "command": "x", "enabled": false}, "c": {"type": "stdio", "command": "x", "disabledTools": ["drop"]}}`)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const (
		asJSONC = "// mine\n{\n\"mcpServers\": { /* one */\n\"s\": {\"command\": \"old\"},\n\"s\": {\"command\": \"srv\", \"args\": [\"é//x\",],},\n},\n} // end"
		asTOML  = "# mine\n[mcp_servers.\"s\"]\ncommand = \"srv\" # one\nargs = [\n  \"é//x\",\n]"
	)
	for form, save := range map[string]func(string) string{
		"plain":  func(s string) string { return s },
		"BOM":    func(s string) string { return "\ufeff" + s },
		"CRLF":   func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": littleEndian,
	} {
		for file, content := range map[string]string{cursorFile: asJSONC, codexFile: asTOML} {
			t.Run(form+filepath.Ext(file), func(t *testing.T) {
				a := newAccount(t)
				a.write(file, save(content))
				a.run("")
				a.wantServers(`{"s": {"type": "stdio", "command": "srv", "args": ["é//x"]}}`)
			})
		}
	}
}

func littleEndian(s string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestABadFileIsReportedUnquotedAndTheRestGoOn(t *testing.T) {
	for _, c := range []struct{ file, content, told string }{
		{cursorFile, "{\"mcpServers\": {\n  \"s\": hunter2}}", "line 2, column 8"},
		{cursorFile, "{\"mcpServers\": {\n  \"s\": \"hunter2", "line 2"},
		{cursorFile, `["hunter2"]`, "top level must be an object"},
		{cursorFile, `{"mcpServers": ["hunter2"]}`, "mcpServers must be an object"},
		{cursorFile, "{\n\"mcpServers\": {\"caf\xe9\": {}}}", "line 2 is not UTF-8"},
		{codexFile, "[mcp_servers.s]\ncommand = hunter2", "line 2, column 11"},
		{codexFile, "[mcp_servers.hunter2]\n[mcp_servers.hunter2]", "line 2"},
		{codexFile, "[mcp_servers.s]\ncommand\u00a0= 'srv'", "invisible character U+00A0"},
		{codexFile, "a = 1\rb = 2", "invisible character U+000D"},
		{cursorFile + "/inside", "", "is a directory"},
	} {
		t.Run(c.told, func(t *testing.T) {
			a := newAccount(t)
			a.write(c.file, c.content)
			a.write(geminiFile, commandsFile("good", "srv"))
			plan := a.run("")
			a.wantIn(plan.Files[0].Error, c.told)
			a.wantAdded(plan, map[string]string{"good": "srv"})

			_, err := importer.Open(plan.Files[0].Path)
			a.wantIn(err, "invalid_settings", plan.Files[0].Path, c.told)
		})
	}
}

func TestAFileWithNoServersIsAnErrorOnlyIfNamed(t *testing.T) {
	a := newAccount(t)
	a.write(cursorFile, "")
	path := a.write(geminiFile, `{"theme": "dark"}`)
	if got := asJSON(a.run("")); strings.Contains(got, "error") {
		t.Errorf("got %s", got)
	}
	_, err := importer.Open(path)
	a.wantIn(err, "no mcpServers")
}
