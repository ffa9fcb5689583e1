// Package clients is what prime knows of other MCP clients: where they keep
// their servers, how they write an entry, and what they can take.
package clients

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// The clients' names, as people know them.
const (
	ClaudeCode = "Claude Code"
	Cline      = "Cline"
	Codex      = "Codex"
	Copilot    = "Copilot CLI"
	Gemini     = "Gemini CLI"
	Goose      = "Goose"
	OpenCode   = "OpenCode"
	Zed        = "Zed"
)

// GeminiEnablement is the file in which "gemini mcp disable" records its work.
const GeminiEnablement = "mcp-server-enablement.json"

// A Client is a program that uses MCP servers.
type Client struct {
	// ID is its name on prime's command line.
	ID, Name string
	// Files hold the servers that it has in every project. A new entry goes in the first.
	Files []string
	// ProjectNames are the names of its files and folders at the top of a project.
	ProjectNames []string
	// RuleFiles may restrict its servers from outside their entries. So may
	// ProjectRuleFiles, which are relative to a project.
	RuleFiles, ProjectRuleFiles []string
	Shape
	Environment Environment
	// MaxTools is how many tools it takes. Zero is any number.
	MaxTools int
	// RefusesCombinedSchemas is set if its model's API refuses a request in which
	// a tool's schema has oneOf, anyOf or allOf at the top.
	RefusesCombinedSchemas bool
}

// An Environment is what a client passes on to the servers that it starts.
type Environment int

const (
	// WholeShell is everything, from the shell that started the client.
	WholeShell Environment = iota
	// Desktop may have none of the shell's variables, not even its PATH.
	Desktop
	// NamedOnly is a few basic variables, and those that the entry names.
	NamedOnly
	// WithoutSecrets leaves out what looks like a secret, unless the entry names it.
	WithoutSecrets
)

// All returns the clients. Of two servers with one name, the earlier client's keeps it.
func All() []Client {
	home, _ := os.UserHomeDir()
	config, _ := os.UserConfigDir()
	return table(runtime.GOOS, home, config)
}

// Find returns the client with that ID or name.
func Find(name string) (Client, bool) {
	for _, c := range All() {
		if c.ID == name || c.Name == name {
			return c, true
		}
	}
	return Client{}, false
}

// table takes the system's folder for settings: ~/.config, ~/Library/Application Support or %APPDATA%.
func table(system, home, config string) []Client {
	xdg := variableOr("XDG_CONFIG_HOME", home, ".config") // Some clients use it on every system.
	zed, goose, devin := filepath.Join(xdg, "zed"), filepath.Join(xdg, "goose"), filepath.Join(xdg, "devin")
	desktop := in(config, "Claude/claude_desktop_config.json")
	if system == "windows" {
		zed, goose, devin = filepath.Join(config, "Zed"), filepath.Join(config, "Block", "goose", "config"), filepath.Join(config, "devin")
		// Windows gives the packaged app a private copy of %APPDATA%.
		desktop = append(matching(os.Getenv("LOCALAPPDATA"), "Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json"), desktop...)
	}
	gemini := filepath.Join(variableOr("GEMINI_CLI_HOME", home), ".gemini")
	openCode := slices.Concat(matching(xdg, "opencode/opencode.jsonc"), in(xdg, "opencode/opencode.json"))
	return []Client{{
		ID: "claude-code", Name: ClaudeCode, RefusesCombinedSchemas: true,
		Files:            in(variableOr("CLAUDE_CONFIG_DIR", home), ".claude.json"),
		ProjectNames:     []string{".mcp.json"},
		RuleFiles:        in(variableOr("CLAUDE_CONFIG_DIR", home, ".claude"), "settings.json"),
		ProjectRuleFiles: []string{".claude/settings.json", ".claude/settings.local.json"},
		Shape:            Shape{Section: "mcpServers", StdioType: "stdio", HTTPType: "http", URLField: "url", Reference: "${%s}"},
	}, {
		ID: "claude-desktop", Name: "Claude Desktop", Environment: Desktop, RefusesCombinedSchemas: true,
		Files: desktop,
		Shape: Shape{Section: "mcpServers"},
	}, {
		ID: "cursor", Name: "Cursor", Environment: Desktop, MaxTools: 40,
		Files:        in(home, ".cursor/mcp.json"),
		ProjectNames: []string{".cursor"},
		Shape:        Shape{Section: "mcpServers", URLField: "url", Reference: "${env:%s}"},
	}, {
		ID: "vscode", Name: "VS Code", Environment: Desktop, MaxTools: 128,
		Files:        vsCodeFiles(config),
		ProjectNames: []string{".vscode"},
		Shape:        Shape{Section: "servers", StdioType: "stdio", HTTPType: "http", URLField: "url", Reference: "${env:%s}"},
	}, {
		ID: "codex", Name: Codex, Environment: NamedOnly,
		Files:        in(variableOr("CODEX_HOME", home, ".codex"), "config.toml"),
		ProjectNames: []string{".codex"},
		Shape:        Shape{Section: "mcp_servers", URLField: "url"},
	}, {
		ID: "gemini", Name: Gemini, Environment: WithoutSecrets, MaxTools: 512,
		Files:        in(gemini, "settings.json"),
		RuleFiles:    slices.Concat(in(gemini, "settings.json", GeminiEnablement), matching(gemini, "policies/*.toml")),
		ProjectNames: []string{".gemini"},
		Shape:        Shape{Section: "mcpServers", URLField: "httpUrl", Reference: "${%s}"},
	}, {
		ID: "windsurf", Name: "Windsurf", Environment: Desktop, MaxTools: 100,
		Files: slices.Concat(matching(devin, "mcp_config.json"), in(home, ".codeium/windsurf/mcp_config.json", ".codeium/mcp_config.json")),
		Shape: Shape{Section: "mcpServers", URLField: "serverUrl", Reference: "${env:%s}"},
	}, {
		ID: "copilot", Name: Copilot, Environment: NamedOnly,
		Files:        in(variableOr("COPILOT_HOME", home, ".copilot"), "mcp-config.json"),
		ProjectNames: []string{".copilot", ".github"},
		Shape:        Shape{Section: "mcpServers", StdioType: "local", HTTPType: "http", URLField: "url", Reference: "${%s}"},
	}, {
		ID: "opencode", Name: OpenCode,
		Files:        openCode,
		RuleFiles:    openCode,
		ProjectNames: []string{".opencode", "opencode.json", "opencode.jsonc"},
		Shape:        Shape{Section: "mcp", StdioType: "local", HTTPType: "remote", URLField: "url", Reference: "{env:%s}"},
	}, {
		ID: "zed", Name: Zed, Environment: Desktop,
		Files:        in(zed, "settings.json"),
		RuleFiles:    in(zed, "settings.json"),
		ProjectNames: []string{".zed"},
		// Zed expands no variables in its settings.
		Shape: Shape{Section: "context_servers", URLField: "url", Reference: "<paste the value of %s here>"},
	}, {
		ID: "kiro", Name: "Kiro", Environment: Desktop,
		Files:        in(home, ".kiro/settings/mcp.json"),
		ProjectNames: []string{".kiro"},
		Shape:        Shape{Section: "mcpServers", URLField: "url", Reference: "${%s}"},
	}, {
		ID: "cline", Name: Cline, Environment: Desktop,
		Files: slices.Concat(
			matching(home, ".cline/data/settings/cline_mcp_settings.json"),
			in(config, "Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json")),
		Shape: Shape{Section: "mcpServers", HTTPType: "streamableHttp", URLField: "url", Reference: "${env:%s}"},
	}, {
		ID: "goose", Name: Goose, Environment: Desktop,
		Files:     in(goose, "config.yaml"),
		RuleFiles: in(goose, "permission.yaml"),
		Shape:     Shape{Section: "extensions", StdioType: "stdio"},
	}}
}

// IDs lists the clients as the command line names them.
func IDs() (ids []string) {
	for _, c := range All() {
		ids = append(ids, c.ID)
	}
	return ids
}

func vsCodeFiles(config string) (files []string) {
	for _, edition := range []string{"Code", "Code - Insiders", "VSCodium"} {
		user := filepath.Join(config, edition, "User")
		files = slices.Concat(files, in(user, "mcp.json"), matching(user, "profiles/*/mcp.json"))
	}
	return files
}

func variableOr(name string, fallback ...string) string {
	return cmp.Or(os.Getenv(name), filepath.Join(fallback...))
}

// in returns the files of dir. A relative dir has none, as they would be a project's.
func in(dir string, names ...string) (files []string) {
	if !filepath.IsAbs(dir) {
		return nil
	}
	for _, name := range names {
		files = append(files, filepath.Join(dir, name))
	}
	return files
}

// matching is like in, for the files that exist.
func matching(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	return in(dir, names...)
}
