package importer

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/prime-mcp/prime/internal/base/system"
)

const (
	claudeCode    = "Claude Code"
	claudeDesktop = "Claude Desktop"
	cursor        = "Cursor"
	vsCode        = "VS Code"
	codex         = "Codex"
	gemini        = "Gemini CLI"
	windsurf      = "Windsurf"
	copilot       = "Copilot CLI"
	openCode      = "OpenCode"
	zed           = "Zed"
)

// Clients names the programs whose files [Find] looks for.
const Clients = claudeCode + ", " + claudeDesktop + ", " + cursor + ", " + vsCode + ", " + codex + ", " + gemini + ", " +
	windsurf + ", " + copilot + ", " + openCode + " and " + zed

// A source is where entries come from, and what that says about them.
type source struct {
	// client is empty if the file could be anyone's. path is "-" for pasted text.
	client, path string
	// project is the folder that the file belongs to, if it is a project's.
	project string
	// userLevel is set if the client reads the file in every project.
	userLevel bool
	// named is set if the user asked for this file.
	named bool
}

// userFiles returns where each client keeps its user-level servers. Of two
// servers with one name, the earlier keeps it.
func userFiles() []source {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil // Relative paths would be a project's files.
	}
	config, _ := os.UserConfigDir()
	// OpenCode and Zed use ~/.config on macOS too.
	xdg := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	var sources []source
	add := func(client string, elem ...string) {
		if filepath.IsAbs(elem[0]) {
			sources = append(sources, source{client: client, path: filepath.Join(elem...), userLevel: true})
		}
	}
	add(claudeCode, cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json")
	add(claudeDesktop, config, "Claude", "claude_desktop_config.json")
	add(cursor, home, ".cursor", "mcp.json")
	for _, edition := range []string{"Code", "Code - Insiders", "VSCodium"} {
		add(vsCode, config, edition, "User", "mcp.json")
		profiles, _ := os.ReadDir(filepath.Join(config, edition, "User", "profiles")) // Most people have none.
		for _, profile := range profiles {
			add(vsCode, config, edition, "User", "profiles", profile.Name(), "mcp.json")
		}
	}
	add(codex, cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml")
	add(gemini, geminiDir(), "settings.json")
	add(windsurf, home, ".codeium", "windsurf", "mcp_config.json")
	add(windsurf, home, ".codeium", "mcp_config.json")
	add(copilot, cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(home, ".copilot")), "mcp-config.json")
	add(openCode, xdg, "opencode", "opencode.jsonc")
	add(openCode, xdg, "opencode", "opencode.json")
	add(zed, xdg, "zed", "settings.json")
	return sources
}

// geminiDir is Gemini CLI's own folder. Its variable replaces the home directory.
func geminiDir() string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
}

func (s source) exists() bool {
	_, err := os.Stat(s.path)
	return !system.IsMissing(err)
}

// namedFile tells from an absolute path whose file it is.
func namedFile(path string) source {
	for _, known := range userFiles() {
		if known.path == path {
			known.named = true
			return known
		}
	}
	s := source{path: path, named: true}
	dir, base := filepath.Dir(path), filepath.Base(path)
	folders := map[string]string{
		".cursor": cursor, ".vscode": vsCode, ".codex": codex, ".gemini": gemini,
		".copilot": copilot, ".github": copilot, ".opencode": openCode, ".zed": zed,
	}
	client := folders[filepath.Base(dir)]
	switch {
	case client != "":
		s.client, s.project = client, filepath.Dir(dir)
	case base == ".mcp.json":
		s.client, s.project = claudeCode, dir
	case base == "opencode.json" || base == "opencode.jsonc":
		s.client, s.project = openCode, dir
	case s.isTOML():
		s.client = codex
	}
	return s
}

func (s source) isTOML() bool { return strings.EqualFold(filepath.Ext(s.path), ".toml") }
