package importer_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/frontend/importer"
)

const (
	zedFile      = ".config/zed/settings.json"
	openCodeFile = ".config/opencode/opencode.json"
	gooseFile    = ".config/goose/config.yaml"
)

func TestARestrictionIsNeverDropped(t *testing.T) {
	const (
		plain    = `{"mcpServers": {"s": {"command": "x"}}}`
		zed      = `{"context_servers": {"s": {"command": "x"}}, "agent": `
		gemini   = `{"mcpServers": {"s": {"command": "x"}}, `
		openCode = `{"mcp": {"servers": {"s": {"type": "local", "command": ["x"]}}}, `
	)
	type files map[string]string
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"Zed's permissions": {
			files{zedFile: zed + `{"tool_permissions": {"tools": {"mcp:s:write": {"default": "deny"}, "mcp:s:send": {"default": "confirm"}, "mcp:t:read": {"default": "deny"}}}}}`},
			`{"disabledTools": ["write"], "askTools": ["send"]}`,
		},
		"Zed's denial of the rest": {
			files{zedFile: zed + `{"tool_permissions": {"default": "deny", "tools": {"mcp:s:read": {"default": "allow"}}}}}`},
			`{"enabledTools": ["read"]}`,
		},
		"Zed's own default profile": {
			files{zedFile: zed + `{"profiles": {"write": {"context_servers": {"s": {"tools": {"write": false, "read": true}}}}}}}`},
			`{"disabledTools": ["write"]}`,
		},
		"a default profile of the user's": {
			files{zedFile: zed + `{"default_profile": "mine", "profiles": {"mine": {"context_servers": {"s": {"tools": {"read": true}}}}}}}`},
			`{"enabledTools": ["read"]}`,
		},
		"a default profile with no servers": {files{zedFile: zed + `{"default_profile": "minimal"}}`}, `{"enabled": false}`},
		"Gemini's excluded tools": {
			files{geminiFile: gemini + `"tools": {"exclude": ["mcp_s_write", "s__drop", "wipe", "mcp_t_read", "run_shell_command(rm)"]}}`},
			`{"disabledTools": ["write", "drop", "wipe"]}`,
		},
		"Gemini's policies": {
			files{geminiFile: plain, ".gemini/policies/mine.toml": "[[rule]]\nmcpName = 's'\ntoolName = ['a', 'b']\ndecision = 'deny'\n[[rule]]\ntoolName = 'mcp_s_c'\ndecision = 'ask_user'"},
			`{"disabledTools": ["a", "b"], "askTools": ["c"]}`,
		},
		"OpenCode 2's permissions": {
			files{openCodeFile: openCode + `"permissions": [{"action": "s_write", "resource": "*", "effect": "deny"}, {"action": "s_send*", "resource": "*", "effect": "ask"}]}`},
			`{"disabledTools": ["write"], "askTools": ["send*"]}`,
		},
		"OpenCode's exceptions": {files{openCodeFile: openCode + `"permission": {"*": "deny", "s_read": "allow"}}`}, `{"enabledTools": ["read"]}`},
		"OpenCode asks always":  {files{openCodeFile: openCode + `"permission": "ask"}`}, `{"askTools": ["*"]}`},
		"OpenCode's policies": {
			files{openCodeFile: openCode + `"policies": [{"action": "tool.use", "resource": "s_drop:*", "effect": "deny"}]}`},
			`{"disabledTools": ["drop"]}`,
		},
		"OpenCode's other file": {
			files{openCodeFile: openCode + `"theme": "dark"}`, openCodeFile + "c": `{"policies": [{"action": "mcp.use", "resource": "s", "effect": "deny"}]}`},
			`{"enabled": false}`,
		},
		"Claude Code's permissions": {
			files{".claude.json": plain, ".claude/settings.json": `{"permissions": {"deny": ["mcp__s__write", "Bash(rm *)"], "ask": ["mcp__s__send"], "allow": ["mcp__s__write"]}}`},
			`{"disabledTools": ["write"], "askTools": ["send"]}`,
		},
		"Claude Code's whole server": {files{".claude.json": plain, ".claude/settings.json": `{"permissions": {"deny": ["mcp__s"]}}`}, `{"enabled": false}`},
		"rules that cannot be read":  {files{".claude.json": plain, ".claude/settings.json": `{"permissions": `}, `{"enabled": false}`},
		"Codex's approval modes": {
			files{codexFile: "[mcp_servers.s]\ncommand = 'x'\ndefault_tools_approval_mode = 'writes'\ntools.send.approval_mode = 'prompt'\ntools.drop.enabled = false"},
			`{"disabledTools": ["drop"], "askTools": ["send"], "askWrites": true}`,
		},
		"Goose's permissions": {
			files{gooseFile: "extensions:\n  s: {type: stdio, cmd: x, available_tools: [a, b]}", ".config/goose/permission.yaml": "user:\n  ask_before: [s__a]\n  never_allow: [s__b]"},
			`{"enabledTools": ["a", "b"], "disabledTools": ["b"], "askTools": ["a"]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			for path, content := range c.files {
				a.write(path, content)
			}
			a.run("")
			got, _ := gjson.Get(a.settings(), "mcpServers.s").Value().(map[string]any)
			delete(got, "type")
			delete(got, "command")
			if diff := cmp.Diff(gjson.Parse(c.want).Value(), any(got)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestEachClientsDialectIsRead(t *testing.T) {
	for name, c := range map[string]struct{ file, content, want string }{
		"Kiro's powers":       {".kiro/settings/mcp.json", `{"mcpServers": {}, "powers": {"mcpServers": {"s": {"command": "x"}}}}`, ``},
		"Windsurf's new file": {".config/devin/mcp_config.json", `{"mcpServers": {"s": {"command": "x"}}}`, ``},
		"Zed's seconds":       {zedFile, `{"context_servers": {"s": {"command": "x", "timeout": 1800}}}`, `, "callTimeoutMs": 1800000`},
		"Cline's seconds":     {".cline/data/settings/cline_mcp_settings.json", `{"mcpServers": {"s": {"command": "x", "timeout": 1800}}}`, `, "callTimeoutMs": 1800000`},
		"Goose": {
			gooseFile, "extensions:\n  developer: {type: builtin}\n  s:\n    type: stdio\n    cmd: x\n    args:\n    - 1.10\n    envs: {CODE: 0123}\n    env_keys: [KEY]\n    available_tools: []\n    timeout: 300\n",
			`, "args": ["1.10"], "env": {"CODE": "0123", "KEY": {"env": "KEY"}}, "callTimeoutMs": 300000`,
		},
		"Gemini's lower case": {
			geminiFile, `{"mcpServers": {"s": {"command": "x", "env": {"KEY": "$my_key", "TOKEN": "$lowercase"}}}}`,
			`, "env": {"KEY": {"env": "my_key"}, "TOKEN": {"env": "lowercase"}}`,
		},
		"a browser":            {cursorFile, `{"mcpServers": {"s": {"command": "x", "args": ["@playwright/mcp@0.0.41"]}}}`, `, "args": ["@playwright/mcp@0.0.41"], "keepAlive": true`},
		"the open project":     {cursorFile, `{"mcpServers": {"s": {"command": "x", "args": ["${workspaceFolder}"]}}}`, `, "args": ["."], "cwd": "."`},
		"the client's own dir": {".claude.json", `{"mcpServers": {"s": {"command": "x", "args": ["."]}}}`, `, "args": ["."]`},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			a.write(c.file, c.content)
			a.run("")
			a.wantServers(`{"s": {"type": "stdio", "command": "x"` + c.want + `}}`)
		})
	}
}

func TestAGeminiExtensionKnowsItsDirectory(t *testing.T) {
	a := newAccount(t)
	a.run(a.write(".gemini/extensions/e/gemini-extension.json", `{"name": "e", "mcpServers": {"s": {"command": "x", "args": ["${extensionPath}${/}s.js"], "cwd": "${extensionPath}"}}}`))
	a.wantServers(`{"s": {"type": "stdio", "command": "x", "args": ["~/.gemini/extensions/e/s.js"], "cwd": "~/.gemini/extensions/e"}}`)
}

func TestEachProjectHasItsOwnServers(t *testing.T) {
	a := newAccount(t)
	a.write("repo/.git/HEAD", "")
	for _, project := range []string{"one", "two", "repo/a", "repo/b"} {
		a.run(a.write(project+"/.mcp.json", commandsFile("db", project+"-db")))
		if saved, err := a.host.ForProject(a.home + "/" + project).Server("db"); err != nil || saved.Command != project+"-db" {
			t.Errorf("%s has %q (%v)", project, saved.Command, err)
		}
	}
	a.wantServers(`null`)
	a.opts.Scope = importer.UserScope
	a.run("~/one/.mcp.json")
	a.wantServers(`{"db": {"type": "stdio", "command": "one-db", "cwd": "~/one"}}`)
}

func TestAnEntryForPrimeIsNotImported(t *testing.T) {
	a := newAccount(t)
	a.write(cursorFile, `{"mcpServers": {
		"a": {"command": "/opt/renamed", "args": ["mcp", "serve", "a", "--bare"]},
		"b": {"command": "sh", "args": ["-c", "exec prime-mcp mcp serve"]},
		"prime": {"url": "http://127.0.0.1:8700/mcp"},
		"claude": {"command": "claude", "args": ["mcp", "serve"]}}}`)
	a.wantAdded(a.run(""), map[string]string{"claude": "claude"})
}
