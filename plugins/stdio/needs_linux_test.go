//go:build amd64 || arm64

package stdio

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// makeTree makes executable files under home. Content that begins with "->" makes a link.
func makeTree(t *testing.T, home string, files map[string]string) {
	for name, content := range files {
		path, content := filepath.Join(home, name), strings.ReplaceAll(content, "~", home)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(content, "->"); err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o700)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestAProgramMayReadItsOwnFilesAndNoOthers(t *testing.T) {
	const binary = "\x7fELF\x00"
	home := realPath(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("XDG_DATA_HOME", "")
	t.Setenv("UV_PYTHON_INSTALL_DIR", "")
	makeTree(t, home, map[string]string{
		".ssh/key": "", "package.json": "", ".prime/agent/auth.json": "",

		".nvm/v24/bin/node": binary, ".nvm/v24/include/node.h": "", ".nvm/v24/bin/npx": "->../lib/node_modules/npm/npx.js",
		".nvm/v24/lib/node_modules/npm/npx.js": "#!/usr/bin/env node", ".nvm/v24/lib/node_modules/npm/package.json": "",
		".pyenv/shims/python3": "#!/bin/sh", ".pyenv/versions/3/bin/python3": binary, ".pyenv/versions/3/lib/os.py": "", ".pyenv/libexec/pyenv": "",
		".local/bin/uvx": binary, ".local/bin/uv": binary, ".local/bin/backup": "", ".local/share/keyrings/login": "",
		".local/share/uv/python/3/bin/python3": binary, ".local/share/uv/python/3/lib/os.py": "",

		"py/.env": "", "py/pyproject.toml": "", "py/.venv/pyvenv.cfg": "home = ~/.pyenv/versions/3/bin", "py/.venv/lib/mcp.py": "",
		"py/.venv/bin/python": "->~/.pyenv/versions/3/bin/python3", "py/.venv/bin/server": "#!~/py/.venv/bin/python",
		"js/package.json": "", "js/dist/main.js": "", "js/data.json": "", "downloads/lone.js": "", "downloads/tax.pdf": "",

		"planted/package.json": "", "planted/main.js": "", "planted/node_modules": "->~/.ssh", "planted/key.js": "->~/.ssh/key",
		"planted/venv/pyvenv.cfg": "home = ~/.ssh", "planted/venv/lib": "->~/.ssh", "planted/venv/bin/python": binary,
	})
	for _, tc := range []struct{ command, open, closed string }{
		{"npx -y server ~/js/dist/main.js", ".nvm/v24/bin/node .nvm/v24/lib/node_modules/npm/package.json", "js/data.json"},
		{"sh -c npx", ".nvm/v24/bin/node", ""},
		{"node --no-warnings ~/js/dist/main.js", "js/data.json", ""},
		{"node ~/downloads/lone.js", "downloads/lone.js", "downloads/tax.pdf"},
		{"python3 -m server", ".pyenv/libexec/pyenv .pyenv/versions/3/lib/os.py", ".nvm/v24/bin/node"},
		{"~/py/.venv/bin/server", "py/.venv/lib/mcp.py py/.venv/pyvenv.cfg .pyenv/versions/3/lib/os.py", "py/.env"},
		{"uvx server", ".local/bin/uv .local/share/uv/python/3/lib/os.py .pyenv/libexec/pyenv", ".local/share/keyrings/login .local/bin/backup"},
		{"node ~/planted/main.js", "planted/package.json", ""},
		{"node ~/planted/key.js", "", ""},
		{"~/planted/venv/bin/python", "planted/venv/pyvenv.cfg", ""},
	} {
		words := strings.Fields(strings.ReplaceAll(tc.command, "~", home))
		path := strings.ReplaceAll("PATH=~/.nvm/v24/bin:~/.pyenv/shims:~/.local/bin:/bin", "~", home)
		agentDir := filepath.Join(home, ".prime", "agent")
		s := &sandbox{Private: filepath.Join(agentDir, "private"), Hidden: []string{agentDir}}
		if err := s.confine(&exec.Cmd{Path: words[0], Args: words, Env: []string{path}}); err != nil {
			t.Fatalf("%s: %v", tc.command, err)
		}
		for want, names := range map[bool]string{true: tc.open, false: tc.closed + " .ssh/key .prime/agent/auth.json"} {
			for name := range strings.FieldsSeq(names) {
				if got := s.reaches(filepath.Join(home, name)); got != want {
					t.Errorf("%s: can read %s: %v", tc.command, name, got)
				}
			}
		}
	}
}

func TestASystemDirectoryIsGrantedAroundTheAgentDirectory(t *testing.T) {
	usr := t.TempDir()
	makeTree(t, usr, map[string]string{"lib/c": "", "app/code": "", "app/agent/auth.json": "", "app/link": "->~/app/agent"})
	got := strings.ReplaceAll(strings.Join(around(usr, []string{filepath.Join(usr, "app", "agent")}), " "), usr, "")
	if want := "/app/code /lib"; got != want {
		t.Errorf("granted %q, want %q", got, want)
	}
}
