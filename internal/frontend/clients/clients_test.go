package clients

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestEachSystemsPaths(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", "")
	home := t.TempDir()
	for _, c := range []struct{ system, config, id, want string }{
		{"linux", ".config", "vscode", ".config/Code/User/mcp.json"},
		{"darwin", "Library/Application Support", "claude-desktop", "Library/Application Support/Claude/claude_desktop_config.json"},
		{"darwin", "Library/Application Support", "zed", ".config/zed/settings.json"},
		{"darwin", "Library/Application Support", "goose", ".config/goose/config.yaml"},
		{"windows", "AppData/Roaming", "vscode", "AppData/Roaming/Code/User/mcp.json"},
		{"windows", "AppData/Roaming", "zed", "AppData/Roaming/Zed/settings.json"},
		{"windows", "AppData/Roaming", "goose", "AppData/Roaming/Block/goose/config/config.yaml"},
		{"windows", "AppData/Roaming", "opencode", ".config/opencode/opencode.json"},
	} {
		all := table(c.system, home, filepath.Join(home, c.config))
		client := all[slices.IndexFunc(all, func(known Client) bool { return known.ID == c.id })]
		if got := client.Files[0]; got != filepath.Join(home, c.want) {
			t.Errorf("%s on %s: got %s, want %s", c.id, c.system, got, c.want)
		}
	}
}
