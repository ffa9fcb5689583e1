package primetest

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/renameio/v2"
)

// Patience is how long a test waits for something that should happen at once.
// It is generous, because a busy machine is not a failure.
const Patience = 45 * time.Second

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
		"HOME":                         w.Home,
		"PRIME_AGENT_CODING_AGENT_DIR": w.AgentDir,
		"TMPDIR":                       w.TempDir,
		"PATH":                         os.Getenv("PATH"),
		"LANG":                         "C.UTF-8",
		"BROWSER":                      "false",
	}
	t.Cleanup(func() {
		w.WantNoProcesses()
		w.check(os.RemoveAll(root))
	})
	for _, dir := range []string{w.AgentDir, w.TempDir, w.Dir} {
		w.check(os.MkdirAll(dir, 0o700))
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
	w.check(os.MkdirAll(filepath.Dir(path), 0o700))
	w.check(renameio.WriteFile(path, []byte(content), 0o600))
	return path
}

// ReadFile returns the content of a file. A relative path is taken from Dir.
func (w *World) ReadFile(path string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.resolve(path))
	w.check(err)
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
		w.check(err)
		w.check(json.Unmarshal(data, &settings))
	}
	var servers map[string]json.RawMessage
	w.check(json.Unmarshal(settings["mcpServers"], &servers))
	entry := Fields{}
	for _, some := range fields {
		maps.Copy(entry, some)
	}
	servers[name] = w.encode(entry)
	settings["mcpServers"] = w.encode(servers)
	w.WriteFile(w.SettingsPath(), string(w.encode(settings))+"\n")
}

// Eventually waits for a condition, and ends the test if it does not come true
// within [Patience]. what completes the sentence "gave up waiting for".
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !poll(Patience, condition) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func poll(limit time.Duration, condition func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; !condition(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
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
	w.check(err)
	return data
}

func (w *World) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// Slow marks a test that takes more than a few seconds, which -short leaves out.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow")
	}
}
