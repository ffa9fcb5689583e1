package serve

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A client is a program that can use this server, and how it is told to.
type client struct {
	id, label string
	// file is where the entry goes. It is empty if the entry is a command to run.
	file string
	// maxTools is how many tools the client takes. Zero is any number.
	maxTools    int
	environment environment
	// refusesCombinedSchemas is set if its model's API refuses a request in which
	// a tool's schema has oneOf, anyOf or allOf at the top.
	refusesCombinedSchemas bool

	stdio func(stdioEntry) string
	// http is nil if the client cannot send a token.
	http func(url, tokenVariable string) string
}

// An environment is what a client passes on to the servers that it starts.
type environment int

const (
	// wholeShell is everything, from the shell that started the client.
	wholeShell environment = iota
	// desktop may have none of the shell's variables, not even its PATH.
	desktop
	// namedOnly is a few basic variables, and those that the entry names.
	namedOnly
	// withoutSecrets leaves out what looks like a secret, unless the entry names it.
	withoutSecrets
)

// A stdioEntry is how a client starts the server.
type stdioEntry struct {
	command string
	args    []string
	// env holds plain values, and forward names variables of the client's own environment.
	env     map[string]string
	forward []string
}

func (e stdioEntry) words() []string { return append([]string{e.command}, e.args...) }

// ClientIDs are the clients that [Server.Setup] knows.
func ClientIDs() []string {
	var ids []string
	for _, c := range clients() {
		ids = append(ids, c.id)
	}
	return ids
}

func clients() []client {
	config, _ := os.UserConfigDir()
	xdg := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config") // Two clients use it on macOS too.
	return []client{{
		id: "claude-code", label: "Claude Code", environment: wholeShell, refusesCombinedSchemas: true,
		stdio: claudeCommand,
		http: func(url, variable string) string {
			return termtext.ShellJoin("claude", "mcp", "add", "--scope", "user", "--transport", "http", serverName, url,
				"--header", "Authorization: Bearer ${"+variable+"}")
		},
	}, {
		id: "claude-desktop", label: "Claude Desktop", environment: desktop, refusesCombinedSchemas: true,
		file:  filepath.Join(config, "Claude", "claude_desktop_config.json"),
		stdio: stdioJSON("mcpServers", ""),
	}, {
		id: "codex", label: "Codex", environment: namedOnly,
		file:  filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), "~/.codex"), "config.toml"),
		stdio: codexTable,
		http: func(url, variable string) string {
			return codexHeader + "\nurl = " + quote(url) + "\nbearer_token_env_var = " + quote(variable)
		},
	}, {
		id: "cursor", label: "Cursor", environment: desktop, maxTools: 40,
		file:  "~/.cursor/mcp.json",
		stdio: stdioJSON("mcpServers", ""),
		http: func(url, variable string) string {
			return entryJSON("mcpServers", jsonEntry{URL: url, Headers: bearer("${env:" + variable + "}")})
		},
	}, {
		id: "gemini", label: "Gemini CLI", environment: withoutSecrets, maxTools: 512,
		file:  filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), "~"), ".gemini", "settings.json"),
		stdio: stdioJSON("mcpServers", ""),
		http: func(url, variable string) string {
			return entryJSON("mcpServers", jsonEntry{HTTPURL: url, Headers: bearer("${" + variable + "}")})
		},
	}, {
		id: "opencode", label: "OpenCode", environment: wholeShell,
		file: filepath.Join(xdg, "opencode", "opencode.json"),
		stdio: func(e stdioEntry) string {
			return entryJSON("mcp", jsonEntry{Type: "local", Command: e.words(), Environment: e.env, Enabled: true})
		},
		http: func(url, variable string) string {
			return entryJSON("mcp", jsonEntry{Type: "remote", URL: url, Headers: bearer("{env:" + variable + "}"), Enabled: true})
		},
	}, {
		id: "vscode", label: "VS Code", environment: desktop, maxTools: 128,
		file:  filepath.Join(config, "Code", "User", "mcp.json"),
		stdio: stdioJSON("servers", "stdio"),
		http: func(url, variable string) string {
			return entryJSON("servers", jsonEntry{Type: "http", URL: url, Headers: bearer("${env:" + variable + "}")})
		},
	}, {
		id: "windsurf", label: "Windsurf", environment: desktop, maxTools: 100,
		file:  "~/.codeium/windsurf/mcp_config.json",
		stdio: stdioJSON("mcpServers", ""),
		http: func(url, variable string) string {
			return entryJSON("mcpServers", jsonEntry{ServerURL: url, Headers: bearer("${env:" + variable + "}")})
		},
	}, {
		id: "zed", label: "Zed", environment: desktop,
		file:  filepath.Join(xdg, "zed", "settings.json"),
		stdio: stdioJSON("context_servers", ""),
		http: func(url, variable string) string {
			// Zed does not expand variables in its settings.
			return entryJSON("context_servers", jsonEntry{URL: url, Headers: bearer("<paste the value of " + variable + " here>")})
		},
	}}
}

func claudeCommand(e stdioEntry) string {
	words := []string{"claude", "mcp", "add", "--scope", "user", serverName}
	for _, name := range slices.Sorted(maps.Keys(e.env)) {
		words = append(words, "--env", name+"="+e.env[name])
	}
	return termtext.ShellJoin(slices.Concat(words, []string{"--"}, e.words())...)
}

const codexHeader = "[mcp_servers." + serverName + "]"

// codexTable writes TOML, whose strings and arrays can be written as in JSON.
func codexTable(e stdioEntry) string {
	array := func(values []string) string {
		text, _ := plainjson.Marshal(values)
		return string(text)
	}
	lines := []string{codexHeader, "command = " + quote(e.command), "args = " + array(e.args)}
	if len(e.forward) > 0 {
		lines = append(lines, "env_vars = "+array(e.forward))
	}
	for _, name := range slices.Sorted(maps.Keys(e.env)) {
		lines = append(lines, "env."+name+" = "+quote(e.env[name]))
	}
	return strings.Join(lines, "\n")
}

// A jsonEntry has the fields of every client whose settings are JSON.
type jsonEntry struct {
	Type        string            `json:"type,omitempty"`
	Command     any               `json:"command,omitempty"`
	Args        []string          `json:"args,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
	Environment map[string]string `json:"environment,omitempty"`
	URL         string            `json:"url,omitempty"`
	HTTPURL     string            `json:"httpUrl,omitempty"`
	ServerURL   string            `json:"serverUrl,omitempty"`
	Headers     map[string]string `json:"headers,omitempty"`
	Enabled     bool              `json:"enabled,omitempty"`
}

func stdioJSON(section, entryType string) func(stdioEntry) string {
	return func(e stdioEntry) string {
		env := maps.Clone(e.env)
		for _, name := range e.forward {
			env[name] = "${" + name + "}"
		}
		return entryJSON(section, jsonEntry{Type: entryType, Command: e.command, Args: e.args, Env: env})
	}
}

func entryJSON(section string, entry jsonEntry) string {
	compact, _ := plainjson.Marshal(map[string]any{section: map[string]any{serverName: entry}})
	var text bytes.Buffer
	_ = json.Indent(&text, compact, "", "  ")
	return text.String()
}

func bearer(token string) map[string]string {
	return map[string]string{"Authorization": "Bearer " + token}
}
