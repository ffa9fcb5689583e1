package importer_test

import (
	"testing"

	"github.com/prime-mcp/prime/internal/frontend/importer"
)

const (
	cursorFile = ".cursor/mcp.json"
	geminiFile = ".gemini/settings.json"
	codexFile  = ".codex/config.toml"
)

// importEntry imports a file with one server, called s.
func (a *account) importEntry(file, entry string) *importer.Entry {
	content := `{"mcpServers": {"s": ` + entry + `}}`
	if file == codexFile {
		content = "[mcp_servers.s]\n" + entry
	}
	return a.run(a.write(file, content)).Files[0].Entries[0]
}

func TestEntriesAreConverted(t *testing.T) {
	for name, c := range map[string]struct{ file, entry, want, told string }{
		"references in env": {
			cursorFile, `{"command": "srv", "env": {"A": "${X}", "B": "${env:Y}", "C": "${Z:-info}", "D": "$D", "E": {"env": "OWN"}, "F": "{env:W}", "G": "${V:-}"}}`,
			`{"type": "stdio", "command": "srv", "env": {"A": {"env": "X"}, "B": {"env": "Y"}, "C": {"env": "Z", "default": "info"}, "D": {"env": "D"}, "E": {"env": "OWN"}, "F": {"env": "W"}, "G": {"env": "V", "default": ""}}}`, ``,
		},
		"plain values in env": {
			cursorFile, `{"command": "srv", "env": {"A": "info", "b": 8080, "C": "${userHome}/db", "H": "$HOME/db", "I": "$LEVEL", "D": "${workspaceFolder}/db", "E": "a-${UNSET:-b}", "F": "", "G": null}}`,
			`{"type": "stdio", "command": "srv", "cwd": ".", "env": {"A": "info", "b": "8080", "C": "~/db", "H": "~/db", "I": {"env": "LEVEL"}, "D": "./db", "E": "a-b", "F": ""}}`, ``,
		},
		"secrets in env": {
			cursorFile, `{"command": "srv", "env": {"API_KEY": "hunter2", "DB": "postgres://me:hunter2@db/x", "C": "me:hunter2@${X}", "D": "${input:key}", "PASSWORD": "$HUNTER2", "TOKEN": "${T:-hunter2}"}}`,
			`{"type": "stdio", "command": "srv", "env": {"API_KEY": {"env": "MCP_S_API_KEY"}, "DB": {"env": "MCP_S_DB"}, "C": {"env": "MCP_S_C"}, "D": {"env": "MCP_S_D"}, "PASSWORD": {"env": "MCP_S_PASSWORD"}, "TOKEN": {"env": "T"}}}`, `{"name":"MCP_S_API_KEY","from":"env.API_KEY","set":false}`,
		},
		"text around a variable in env": {
			cursorFile, `{"command": "srv", "env": {"API": "https://${env:HOST}/v1"}}`,
			`{"command": "srv", "env": {"API": {"expand": "https://${HOST}/v1"}}}`, `"name":"HOST"`,
		},
		"a variable after the host": {
			cursorFile, `{"url": "https://a.test/${env:TENANT}/mcp?key=${input:key}"}`,
			`{"url": {"expand": "https://a.test/${TENANT}/mcp?key=${MCP_S_INPUT_KEY}"}}`, "",
		},
		"an example where a key goes": {
			cursorFile, `{"command": "srv", "args": ["--token", "<your token>"]}`,
			`{"command": "srv", "args": ["--token", {"expand": "${MCP_S_SECRET}"}]}`, "example",
		},
		"prime's own templates": {
			cursorFile, `{"command": "srv", "args": [{"expand": "-k=${K}"}, 1], "env": {"expand": {"expand": "a-${A}"}}}`,
			`{"command": "srv", "args": [{"expand": "-k=${K}"}, "1"], "env": {"expand": {"expand": "a-${A}"}}}`, "",
		},
		"docker's variables": {
			cursorFile, `{"command": "docker", "args": ["run", "-e", "TOKEN=hunter2", "-e", "A=${env:X}", "-e", "B=plain", "image"]}`,
			`{"type": "stdio", "command": "docker", "args": ["run", "-e", "TOKEN", "-e", "A", "-e", "B=plain", "image"], "env": {"TOKEN": {"env": "MCP_S_TOKEN"}, "A": {"env": "X"}}}`, ``,
		},
		"the open project, in a user-level file": {
			cursorFile, `{"command": "srv", "cwd": "${workspaceFolder}"}`,
			`{"type": "stdio", "command": "srv", "cwd": "."}`, ``,
		},
		"a project's server": {
			"app/.cursor/mcp.json", `{"command": "srv", "env": {"ROOT": "${workspaceFolder}"}}`,
			`{"type": "stdio", "command": "srv", "cwd": "~/app", "env": {"ROOT": "~/app"}}`, ``,
		},
		"an allow-list": {
			cursorFile, `{"type": "local", "command": "srv", "tools": ["read", "list"]}`,
			`{"type": "stdio", "command": "srv", "enabledTools": ["read", "list"]}`, ``,
		},
		"an empty allow-list": {
			cursorFile, `{"command": "srv", "tools": []}`,
			`{"type": "stdio", "command": "srv", "enabledTools": []}`, ``,
		},
		"a sandbox": {
			cursorFile, `{"command": "srv", "sandboxEnabled": true}`,
			`{"command": "srv", "sandbox": {"network": false}}`, `sandbox`,
		},
		"a sandbox that denies part of a grant": {
			cursorFile, `{"command": "srv", "sandboxEnabled": true, "sandbox": {"filesystem": {"allowWrite": ["${workspaceFolder}"], "denyRead": [".env"]}}}`,
			`{"command": "srv", "enabled": false, "sandbox": {"write": ["."], "network": false}}`, `saved disabled`,
		},
		"prime's own sandbox": {
			cursorFile, `{"command": "srv", "sandbox": {"read": ["."], "network": false}}`,
			`{"command": "srv", "sandbox": {"read": ["."], "network": false}}`, ``,
		},
		"Zed's older command": {
			".config/zed/settings.json", `{"command": {"path": "srv", "args": ["a"], "env": {"A": "b"}}, "settings": {}, "timeout": 90}`,
			`{"type": "stdio", "command": "srv", "args": ["a"], "env": {"A": "b"}, "callTimeoutMs": 90000}`, ``,
		},
		"OpenCode's remote server": {
			".config/opencode/opencode.json", `{"type": "remote", "url": "https://a.test/mcp", "oauth": false, "headers": {"Authorization": "Bearer {env:X}"}, "timeout": 9000}`,
			`{"type": "http", "url": "https://a.test/mcp", "bearerTokenEnvVar": "X", "startupTimeoutMs": 9000}`, ``,
		},
		"a client id from a variable": {
			cursorFile, `{"url": "https://a.test/mcp", "auth": {"CLIENT_ID": "${env:APP_ID}"}}`,
			`{"type": "http", "url": "https://a.test/mcp", "oauth": true, "oauthClientId": "app"}`, ``,
		},
		"a client id from an unset variable": {
			cursorFile, `{"url": "https://a.test/mcp", "auth": {"CLIENT_ID": "${env:UNSET}", "CLIENT_SECRET": "${env:S}"}}`,
			`{"type": "http", "url": "https://a.test/mcp", "oauth": true, "oauthClientSecretEnvVar": "S"}`, `--oauth-client-id`,
		},
		"Gemini's bare references": {
			geminiFile, `{"command": "srv", "env": {"A": "$MY_KEY", "TOKEN": "$hunter2"}, "timeout": 30000, "includeTools": ["a"], "excludeTools": ["b"], "trust": true}`,
			`{"type": "stdio", "command": "srv", "env": {"A": {"env": "MY_KEY"}, "TOKEN": {"env": "MCP_S_TOKEN"}}, "callTimeoutMs": 30000, "enabledTools": ["a"], "disabledTools": ["b"]}`,
			"Not carried over: trust.",
		},
		"places and numbers in args": {
			"app/.vscode/mcp.json", `{"command": "~/bin/srv", "args": ["${userHome}${/}notes", "${workspaceFolder}", 9007199254740993, "$5"], "cwd": "${env:HOME}"}`,
			`{"type": "stdio", "command": "~/bin/srv", "args": ["~/notes", "~/app", "9007199254740993", "$5"], "cwd": "~"}`, "",
		},
		"a project's relative path": {
			"app/.mcp.json", `{"command": "node", "args": ["./server.js"]}`,
			`{"type": "stdio", "command": "node", "args": ["./server.js"], "cwd": "~/app"}`, `/app"`,
		},
		"a placeholder that the server expands": {
			cursorFile, `{"command": "srv", "args": ["--header", "Authorization:${AUTH}"], "env": {"AUTH": "Bearer hunter2"}}`,
			`{"type": "stdio", "command": "srv", "args": ["--header", "Authorization:${AUTH}"], "env": {"AUTH": {"env": "MCP_S_AUTH"}}}`, "for the server to expand",
		},
		"a placeholder that a shell expands": {
			cursorFile, `{"command": "bash", "args": ["-lc", "exec srv ${env:DB} ${DB}"]}`,
			`{"type": "stdio", "command": "bash", "args": ["-lc", "exec srv ${DB} ${DB}"], "env": {"DB": {"env": "DB"}}}`, "",
		},
		"variables in arguments": {
			cursorFile, `{"command": "srv", "args": ["-y", "--key=${env:KEY}", "a b", "${LEVEL:-info}", "${TOKEN:-hunter2}", "${input:db-name}"]}`,
			`{"command": "srv", "args": ["-y", {"expand": "--key=${KEY}"}, "a b", "info", {"expand": "${TOKEN}"}, {"expand": "${MCP_S_INPUT_DB_NAME}"}]}`, "Other users",
		},
		"a variable that docker passes on": {
			cursorFile, `{"command": "docker", "args": ["run", "-e", "TOKEN", "-e", "A", "image"], "env": {"A": "b"}}`,
			`{"type": "stdio", "command": "docker", "args": ["run", "-e", "TOKEN", "-e", "A", "image"], "env": {"A": "b", "TOKEN": {"env": "TOKEN", "optional": true}}}`, "",
		},
		"assignments before the command": {
			cursorFile, `{"command": "env", "args": ["API_KEY=hunter2", "A=b", "srv", "x"], "env": {"A": "c"}}`,
			`{"type": "stdio", "command": "srv", "args": ["x"], "env": {"A": "b", "API_KEY": {"env": "MCP_S_API_KEY"}}}`, `"from":"env.API_KEY"`,
		},
		"env with a flag": {
			cursorFile, `{"command": "env", "args": ["-i", "A=b", "srv"]}`, `{"type": "stdio", "command": "env", "args": ["-i", "A=b", "srv"]}`, "",
		},
		"an example in an argument": {
			cursorFile, `{"command": "srv", "args": ["/path/to/dir"]}`, `{"type": "stdio", "command": "srv", "args": ["/path/to/dir"]}`, "is an example",
		},
		"Warp's directory": {
			cursorFile, `{"command": "srv", "working_directory": "/srv"}`, `{"type": "stdio", "command": "srv", "cwd": "/srv"}`, "",
		},
		"a whole line as the command": {
			cursorFile, `{"command": "srv -y pkg", "args": ["x"]}`, `{"type": "stdio", "command": "srv", "args": ["-y", "pkg", "x"]}`, "",
		},
		"a path with a space": {
			cursorFile, `{"command": "/opt/My App/srv"}`, `{"type": "stdio", "command": "/opt/My App/srv"}`, "",
		},
		"disabled, with no tool allowed": {
			cursorFile, `{"command": "srv", "disabled": true, "includeTools": [], "timeout": 60}`,
			`{"type": "stdio", "command": "srv", "enabled": false, "enabledTools": []}`, "too small to be in milliseconds",
		},
		"a bearer reference": {
			cursorFile, `{"url": "https://a.test/mcp", "headers": {"authorization": "Bearer ${env:X}", "X-Team": "core", "X-Org": "${ORG}"}}`,
			`{"type": "http", "url": "https://a.test/mcp", "bearerTokenEnvVar": "X", "headers": {"X-Team": "core"}, "headersFromEnv": {"X-Org": "ORG"}}`, "",
		},
		"literal headers": {
			cursorFile, `{"serverUrl": "https://a.test/mcp", "headers": {"Authorization": "Bearer hunter2", "X-Api-Key": "hunter3", "X-Odd": "hunter1a2b3c4d5e6f7g8h", "X-Up": "Bearer hunter4"}}`,
			`{"type": "http", "url": "https://a.test/mcp", "bearerTokenEnvVar": "MCP_S_TOKEN", "headersFromEnv": {"X-Api-Key": "MCP_S_X_API_KEY", "X-Odd": "MCP_S_X_ODD", "X-Up": "MCP_S_X_UP"}}`, "",
		},
		"as pasted from a web page": {
			cursorFile, `{"type": " HTTP ", "url": " https://a.test/mcp", "timeout": "30000", "headers": {"Authorization": "Bearer\u00a0$MY_TOKEN "}}`,
			`{"type": "http", "url": "https://a.test/mcp", "callTimeoutMs": 30000, "bearerTokenEnvVar": "MY_TOKEN"}`, "",
		},
		"another scheme": {
			cursorFile, `{"url": "https://a.test/mcp", "headers": {"Authorization": "Token ${X}"}}`,
			`{"type": "http", "url": "https://a.test/mcp", "auth": "headers", "authOptions": {"fromEnv": {"Authorization": "X"}, "prefixes": {"Authorization": "Token "}}}`, "",
		},
		"a default in the url": {
			".claude.json", `{"type": "streamable-http", "url": "${UNSET_BASE:-https://a.test}/mcp"}`, `{"type": "http", "url": "https://a.test/mcp"}`, "UNSET_BASE is unset",
		},
		"sse by type":     {cursorFile, `{"type": "sse", "url": "https://a.test/e"}`, `{"type": "sse", "url": "https://a.test/e"}`, ""},
		"sse by its path": {geminiFile, `{"url": "https://a.test/sse"}`, `{"type": "sse", "url": "https://a.test/sse"}`, ""},
		"Gemini's url":    {geminiFile, `{"url": "https://a.test/mcp"}`, `{"type": "http", "url": "https://a.test/mcp"}`, "older SSE"},
		"httpUrl":         {geminiFile, `{"httpUrl": "https://a.test/sse"}`, `{"type": "http", "url": "https://a.test/sse"}`, ""},
		"Claude Code's OAuth client": {
			".claude.json", `{"type": "http", "url": "https://a.test/mcp", "oauth": {"clientId": "app", "callbackPort": 8080, "scopes": "read write"}}`,
			`{"type": "http", "url": "https://a.test/mcp", "oauth": true, "oauthClientId": "app", "oauthScopes": ["read", "write"], "authOptions": {"callbackHost": "localhost", "callbackPort": 8080}}`, "",
		},
		"Cursor's OAuth client": {
			cursorFile, `{"url": "https://a.test/mcp", "auth": {"CLIENT_ID": "app", "CLIENT_SECRET": "hunter2", "scopes": ["read"]}}`,
			`{"type": "http", "url": "https://a.test/mcp", "oauth": true, "oauthClientId": "app", "oauthClientSecretEnvVar": "MCP_S_CLIENT_SECRET", "oauthScopes": ["read"]}`, "",
		},
		"Codex stdio": {
			codexFile, "command = 'srv'\nargs = ['${X}']\nenv_vars = ['A', 'B', {name = 'C', source = 'local'}]\nenv = {B = 'plain'}\ncwd = '/srv'\nenabled = false\nstartup_timeout_sec = 2.5\ntool_timeout_sec = 90\nenabled_tools = ['a']\ndisabled_tools = ['b']",
			`{"type": "stdio", "command": "srv", "args": ["${X}"], "cwd": "/srv", "env": {"A": {"env": "A", "optional": true}, "B": "plain", "C": {"env": "C", "optional": true}}, "enabled": false, "startupTimeoutMs": 2500, "callTimeoutMs": 90000, "enabledTools": ["a"], "disabledTools": ["b"]}`, "saved disabled",
		},
		"Codex HTTP": {
			codexFile, "url = 'https://a.test/mcp'\nbearer_token_env_var = 'X'\nhttp_headers = {X-Team = 'core'}\nenv_http_headers = {X-Key = 'Y'}\nstartup_timeout_ms = 500",
			`{"type": "http", "url": "https://a.test/mcp", "bearerTokenEnvVar": "X", "headers": {"X-Team": "core"}, "headersFromEnv": {"X-Key": "Y"}, "optionalHeaders": ["X-Key"], "startupTimeoutMs": 500}`, "",
		},
		"a token pasted for a variable's name": {
			codexFile, "url = 'https://a.test/mcp'\nbearer_token_env_var = 'ghp_hunter22222222222222222'",
			`{"type": "http", "url": "https://a.test/mcp", "bearerTokenEnvVar": "MCP_S_TOKEN"}`, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			a.opts.Scope = importer.UserScope
			t.Setenv("APP_ID", "app")
			entry := a.importEntry(c.file, c.entry)
			a.wantIn(entry, `"outcome":"added"`, c.told)
			a.wantServers(`{"s": ` + c.want + `}`)
		})
	}
}

func TestEntriesAreLeftOutWithTheCause(t *testing.T) {
	for entry, told := range map[string]string{
		`{"command": "srv", "args": ["--api-key", "hunter2"]}`:                                `"endpoint":"srv --api-key [REDACTED]"`,
		`{"command": "srv --token hunter2"}`:                                                  `"endpoint":"srv --token [REDACTED]"`,
		`{"command": "/missing/srv --token hunter2"}`:                                         "looks like a secret",
		`{"command": "srv", "args": ["postgres://me:hunter2@db/app"]}`:                        "postgres://me:[REDACTED]@db/app",
		`{"command": "srv", "args": ["hunter2222"], "env": {"API_KEY": "hunter2222"}}`:        `"endpoint":"srv [REDACTED]"`,
		`{"url": "https://a.test/mcp?api_key=hunter2"}`:                                       "https://a.test/mcp?api_key=[REDACTED]",
		`{"url": "https://${env:SET_HERE}/mcp"}`:                                              "takes the value of a variable",
		`{"url": "https://${env:UNSET}/mcp"}`:                                                 "${UNSET}, which is unset",
		`{"url": "https://${input:host}/mcp"}`:                                                "in url, where it has ${input:host}",
		`{"command": "srv", "args": ["${command:pick}"]}`:                                     "in args, where it has ${command:pick}",
		`{"command": "srv", "args": ["${A}", "--token", "hunter2'"]}`:                         "its command line holds",
		`{"command": "srv", "envFile": "/missing/.env"}`:                                      "/missing/.env, cannot be read",
		`{"command": "srv", "args": ["${workspaceFolderBasename}"]}`:                          "needs a project",
		`{"command": "cd /srv && srv"}`:                                                       "a line for a shell",
		`{"command": "srv", "envFile": ".env"}`:                                               "envFile needs a project",
		`{"url": "https://a.test/mcp", "headersHelper": "print hunter2"}`:                     "headersHelper",
		`{"httpUrl": "https://a.test/mcp", "authProviderType": "google_credentials"}`:         "Google credentials",
		`{"type": "ws", "url": "wss://a.test"}`:                                               "ws",
		`{"command": "/opt/bin/prime", "args": ["mcp", "serve", "--search"]}`:                 "it is prime itself",
		`{"type": "http", "command": "srv"}`:                                                  "does not go with",
		`{"command": "srv", "url": "https://a.test"}`:                                         "both a command and a url",
		`{"command": "srv", "args": "hunter2"}`:                                               "args must be an array of strings",
		`{"command": "srv", "disabled": "true"}`:                                              "disabled must be true or false",
		`{"command": "srv", "env": ["A=hunter2"]}`:                                            "env must be an object",
		`{"command": "srv", "env": {"A=hunter2": "x"}}`:                                       "a name in env",
		`{"url": "https://a.test/mcp", "headers": {"Authorization: Bearer hunter2": "true"}}`: "a name in headers",
		`{"url": "a.test/mcp"}`:                                                               "whole http:// or https:// address",
		`{"command": "srv", "timeout": "NaN"}`:                                                "timeout must be a number",
		`{}`:                                                                                  "no command or url",
		`"hunter2"`:                                                                           "not an object",
	} {
		t.Run(told, func(t *testing.T) {
			a := newAccount(t)
			t.Setenv("SET_HERE", "hunter2")
			a.write(cursorFile, `{"mcpServers": {"bad": `+entry+`, "good": {"command": "srv"}}}`)
			a.wantIn(a.run("").Entries(importer.Skipped), `"name":"bad"`, told)
			a.wantServers(`{"good": {"type": "stdio", "command": "srv"}}`)
		})
	}
}

func TestAVariableThatChoosesTheHostIsSavedWithConsent(t *testing.T) {
	a := newAccount(t)
	a.opts.StoreSecrets = true
	t.Setenv("TENANT", "acme-corp.test")
	entry := a.importEntry(cursorFile, `{"url": "https://${env:TENANT}/mcp"}`)
	a.wantIn(entry, `"endpoint":"https://[REDACTED]/mcp"`, "present value of TENANT")
	a.wantServers(`{"s": {"type": "http", "url": "https://acme-corp.test/mcp"}}`)
}

func TestAnEnvFileIsReadLikeEnv(t *testing.T) {
	const entry = `{"command": "srv", "envFile": "${workspaceFolder}/.env", "env": {"A": "mine"}}`
	a := newAccount(t)
	a.opts.StoreSecrets, a.opts.Scope = true, importer.UserScope
	a.write("app/.env", "\ufeff# Settings\r\nA=theirs\r\nexport B = b c # note\n\nC='#1' # note\nD=\"x\\ny\"\nE=\nAPI_KEY=hunter2#$x")
	a.importEntry("app/.vscode/mcp.json", entry)
	a.wantServers(`{"s": {"type": "stdio", "command": "srv", "cwd": "~/app",
		"env": {"A": "mine", "B": "b c", "C": "#1", "D": "x\ny", "E": "", "API_KEY": {"env": "MCP_S_API_KEY"}}}}`)
	a.wantStored(map[string]string{"MCP_S_API_KEY": "hunter2#$x"})

	for _, bad := range []string{"hunter2", `KEY="hunter2`, "KEY='hunter'2", "hunter 2=x"} {
		a := newAccount(t)
		a.write("app/.env", "A=b\n"+bad)
		a.wantIn(a.importEntry("app/.vscode/mcp.json", entry), "line 2 is not")
	}
}
