package importer

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	claudeCode    = "Claude Code"
	claudeDesktop = "Claude Desktop"
	cursor        = "Cursor"
	vsCode        = "VS Code"
	codex         = "Codex"
	gemini        = "Gemini CLI"
	windsurf      = "Windsurf"
)

// Clients names the programs whose files are found.
const Clients = claudeCode + ", " + claudeDesktop + ", " + cursor + ", " + vsCode + ", " + codex + ", " + gemini + " and " + windsurf

// A source is a file to read, and what its place says about it.
type source struct {
	// client is empty if the file could be anyone's.
	client, path string
	// project is the folder that the file belongs to, if it is a project's.
	project string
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
	var sources []source
	add := func(client string, elem ...string) {
		if filepath.IsAbs(elem[0]) {
			sources = append(sources, source{client: client, path: filepath.Join(elem...)})
		}
	}
	add(claudeCode, cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json")
	add(claudeDesktop, config, "Claude", "claude_desktop_config.json")
	add(cursor, home, ".cursor", "mcp.json")
	add(vsCode, config, "Code", "User", "mcp.json")
	add(vsCode, config, "Code - Insiders", "User", "mcp.json")
	add(codex, cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml")
	add(gemini, home, ".gemini", "settings.json")
	add(windsurf, home, ".codeium", "windsurf", "mcp_config.json")
	add(windsurf, home, ".codeium", "mcp_config.json")
	return sources
}

func (s source) exists() bool {
	_, err := os.Stat(s.path)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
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
	dir := filepath.Dir(path)
	folders := map[string]string{".cursor": cursor, ".vscode": vsCode, ".codex": codex, ".gemini": gemini}
	switch client := folders[filepath.Base(dir)]; {
	case client != "":
		s.client, s.project = client, filepath.Dir(dir)
	case filepath.Base(path) == ".mcp.json":
		s.client, s.project = claudeCode, dir
	case s.isTOML():
		s.client = codex
	}
	return s
}

func (s source) isTOML() bool { return strings.EqualFold(filepath.Ext(s.path), ".toml") }
