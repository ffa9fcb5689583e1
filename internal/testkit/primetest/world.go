package primetest

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/base/system"
)

// A World is a scratch user account.
type World struct {
	Home     string
	AgentDir string // Home/.prime/agent
	TempDir  string
	// Dir is where commands run. It starts as an empty directory outside Home.
	Dir string
	// Env is the whole environment of commands. Tests may change it.
	Env map[string]string

	t    testing.TB
	root string
}

// New returns an empty world that lasts until the test ends.
func New(t testing.TB) *World {
	t.Helper()
	// t.TempDir holds the test's name, which can be too long for a socket path.
	root, err := os.MkdirTemp("", "world")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		t.Fatal(err)
	}
	w := &World{
		Home:     filepath.Join(root, "home"),
		AgentDir: filepath.Join(root, "home", ".prime", "agent"),
		TempDir:  filepath.Join(root, "tmp"),
		Dir:      filepath.Join(root, "project"),
		t:        t,
		root:     root,
	}
	w.Env = map[string]string{
		"PRIME_AGENT_CODING_AGENT_DIR": w.AgentDir,
		"PATH":                         os.Getenv("PATH"),
		"LANG":                         "C.UTF-8",
		"BROWSER":                      "false",
	}
	maps.Copy(w.Env, w.accountVariables())
	t.Cleanup(func() {
		w.WantNoProcesses()
		Check(w.t, os.RemoveAll(root))
	})
	for _, dir := range []string{w.AgentDir, w.TempDir, w.Dir} {
		Check(w.t, os.MkdirAll(dir, 0o700))
	}
	return w
}

// Environ returns Env in the form that os/exec takes.
func (w *World) Environ() []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(w.Env)) {
		pairs = append(pairs, name+"="+w.Env[name])
	}
	return pairs
}

// SettingsPath returns the path of settings.json.
func (w *World) SettingsPath() string { return filepath.Join(w.AgentDir, "settings.json") }

// WriteFile writes a file and its directories, and returns its full path. A
// relative path is taken from Dir.
func (w *World) WriteFile(path, content string) string {
	w.t.Helper()
	path = w.resolve(path)
	Check(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	Check(w.t, system.Replace(path, []byte(content), 0o600))
	return path
}

// WriteProgram is like [World.WriteFile] for a file that can be run.
func (w *World) WriteProgram(path, content string) string {
	w.t.Helper()
	// A file cannot be run while a child forked by another test holds it open.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	path = w.WriteFile(path, content)
	Check(w.t, os.Chmod(path, 0o700))
	return path
}

// WriteScript writes a program that sh runs.
func (w *World) WriteScript(path, body string) string {
	w.t.Helper()
	return w.WriteProgram(path, "#!/bin/sh\n"+body+"\n")
}

// ReadFile returns the content of a file. A relative path is taken from Dir.
func (w *World) ReadFile(path string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.resolve(path))
	Check(w.t, err)
	return string(data)
}

// Fields are members of a server's entry in settings.json.
type Fields map[string]any

// SetServer writes one entry, merged from fields, straight into settings.json,
// which must be plain JSON if it exists.
func (w *World) SetServer(name string, fields ...Fields) {
	w.t.Helper()
	settings := map[string]json.RawMessage{"mcpServers": json.RawMessage("{}")}
	if data, err := os.ReadFile(w.SettingsPath()); !errors.Is(err, fs.ErrNotExist) {
		Check(w.t, err)
		Check(w.t, json.Unmarshal(data, &settings))
	}
	var servers map[string]json.RawMessage
	Check(w.t, json.Unmarshal(settings["mcpServers"], &servers))
	entry := Fields{}
	for _, some := range fields {
		maps.Copy(entry, some)
	}
	servers[name] = w.encode(entry)
	settings["mcpServers"] = w.encode(servers)
	w.WriteFile(w.SettingsPath(), string(w.encode(settings))+"\n")
}

func (w *World) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.Dir, path)
}

func (w *World) encode(value any) json.RawMessage {
	w.t.Helper()
	data, err := json.MarshalIndent(value, "", "  ")
	Check(w.t, err)
	return data
}
