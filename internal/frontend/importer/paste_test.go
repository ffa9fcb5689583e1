package importer_test

import (
	"encoding/base64"
	"net/url"
	"testing"

	"github.com/prime-mcp/prime/internal/frontend/importer"
)

func TestEveryWayToPasteAServer(t *testing.T) {
	const entry = `{"command": "srv", "args": ["-y", "a b"], "env": {"A": "1", "B": "2"}}`
	for _, text := range []string{
		`{"mcpServers": {"s": ` + entry + `}}`,
		`{"s": ` + entry + `}`,
		`"s": ` + entry,
		"// mine\n  \"s\": " + entry + ", // last",
		`"mcpServers": {"s": ` + entry + `}`,
		"```json\n{\"mcp\": {\"servers\": {\"s\": " + entry + "}}}\n```\n",
		`{"name": "s", ` + entry[1:],
		`{"mcp": {"s": {"type": "local", "command": ["srv", "-y", "a b"], "environment": {"A": "1", "B": "2"}}}}`,
		`{"inputs": [{"id": "a", "default": "1"}], "servers": {"s": {"command": "srv", "args": ["-y", "a b"], "env": {"A": "${input:a}", "B": 2}}}}`,
		"[mcp_servers.s]\ncommand = 'srv'\nargs = ['-y', 'a b']\nenv = {A = '1', B = '2'}",
		`claude mcp add s -e A=1 B=2 -- srv -y 'a b'`,
		`claude mcp add --transport stdio --env A=1 --env=B=2 s srv -y "a b" --scope user # for everyone`,
		"# Install it\r\n$ claude mcp add s \\ \r\n  -e A=1 -e B=2 \\\r\n  -- srv -y 'a b'\r\n",
		"claude\u00a0mcp add s\u00a0-e A=1 B=2 \\\r-- srv -y 'a b'",
		`codex mcp add s --env A=1 --env B=2 -- srv -y 'a b'`,
		`gemini mcp add -e A=1 -e B=2 --trust s srv -- -y 'a b'`,
		"claude mcp add-json s '\n" + entry + "\n' -s user",
		"{\n\"mcpServers\": {\n  ...,\n\"s\": " + entry + ",\n  …\n}}",
		`{"amp.mcpServers": {"s": ` + entry + `}}`,
		`{"mcp.servers": {"s": ` + entry + `}}`,
		`{"customizations": {"vscode": {"mcp": {"servers": {"s": ` + entry + `}}}}}`,
		`{"mcpServers": {"s": {"transport": {"type": "stdio", ` + entry[1:] + `}}}`,
		`"s": {"command": "cmd", "args": ["/c", "srv", "-y", "a b"], "env": {"A": "1", "B": "2"}}`,
		`"s": {"command": "A=1 B=2 srv -y 'a b'"}`,
		`claude mcp add s -- env A=1 B=2 srv -y 'a b'`,
		"cursor://anysphere.cursor-deeplink/mcp/install?name=s&config=" + base64.StdEncoding.EncodeToString([]byte(entry)),
		"https://vscode.dev/redirect/mcp/install?name=s&config=" + url.QueryEscape(entry),
		"vscode:mcp/install?" + url.PathEscape(`{"name": "s", `+entry[1:]),
		`code --add-mcp '{"name": "s", ` + entry[1:] + `'`,
	} {
		t.Run(text, func(t *testing.T) {
			a := newAccount(t)
			a.paste(text)
			a.wantServers(`{"s": {"type": "stdio", ` + entry[1:] + `}`)
			if !importer.IsSnippet(text) {
				t.Error("it is not recognised as a snippet")
			}
		})
	}
}

func TestPastedCommandsForRemoteServers(t *testing.T) {
	a := newAccount(t)
	a.paste(`claude mcp add --transport http a https://a.test/mcp --header "Authorization: Bearer $A_TOKEN" -H 'X-Team: core'
		claude mcp add -t sse b https://b.test/e -H "X-Api-Key: hunter2"
		codex mcp add c --url https://c.test/mcp --bearer-token-env-var C_TOKEN`)
	a.wantServers(`{"a": {"type": "http", "url": "https://a.test/mcp", "bearerTokenEnvVar": "A_TOKEN", "headers": {"X-Team": "core"}},
		"b": {"type": "sse", "url": "https://b.test/e", "headersFromEnv": {"X-Api-Key": "MCP_B_X_API_KEY"}},
		"c": {"type": "http", "url": "https://c.test/mcp", "bearerTokenEnvVar": "C_TOKEN"}}`)
}

func TestEveryExcludedToolStaysExcluded(t *testing.T) {
	for _, text := range []string{
		`gemini mcp add s --exclude-tools drop,erase --exclude-tools purge srv`,
		`"s": {"command": "srv", "disabledTools": ["drop", "erase"], "blockedTools": "purge"}`,
	} {
		t.Run(text, func(t *testing.T) {
			a := newAccount(t)
			a.paste(text)
			a.wantServers(`{"s": {"type": "stdio", "command": "srv", "disabledTools": ["drop", "erase", "purge"]}}`)
		})
	}
}

func TestKeepAliveGoesToLocalServersAlone(t *testing.T) {
	a := newAccount(t)
	a.opts.KeepAlive = true
	a.paste(`{"local": {"command": "srv", "cwd": "/"}, "remote": {"type": "http", "url": "https://a.test/mcp"}}`)
	a.wantServers(`{"local": {"type": "stdio", "command": "srv", "cwd": "/", "keepAlive": true}, "remote": {"type": "http", "url": "https://a.test/mcp"}}`)
}

func TestBadPastesAreRefusedUnquoted(t *testing.T) {
	for text, told := range map[string]string{
		" \n":                                       "it is empty",
		`{"command": "hunter2"}`:                    "has no name",
		`"s": {"command": hunter2}`:                 "line 1, column 18",
		`claude mcp add s -- run 'hunter2`:          "ends inside a quote",
		`claude mcp add s -e K=$(hunter2 x) -- run`: "needs a shell",
		`claude mcp add s -- run && hunter2`:        "needs a shell",
		`npx -y hunter2`:                            "prime mcp add NAME",
		`vscode:mcp/install?hunter2`:                "does not hold a server",
		`prime mcp add s -- hunter2`:                "run it as it is",
		`claude mcp add --hunter2 s run`:            "does not know",
		"claude mcp add s run\nhunter2":             "line 2",
		`claude mcp add-json s '{hunter2}'`:         "in its JSON",
	} {
		a := newAccount(t)
		_, err := importer.Paste(text)
		a.wantIn(err, told)
		a.wantUntold(err)
	}
	for _, words := range []string{"x --url https://a.test", `"my server" -- run`, "prime mcp add x -- run"} {
		if importer.IsSnippet(words) {
			t.Errorf("%s is taken for a snippet", words)
		}
	}
}
