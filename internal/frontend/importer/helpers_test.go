package importer_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/importer"
	"github.com/prime-mcp/prime/plugins/builtin"
)

// planted is in every literal that must be neither shown nor saved.
const planted = "hunter"

// An account is a scratch home, with a host whose plugins cannot be started.
type account struct {
	*testing.T
	home string
	host *host.Host
	opts importer.Options
}

func newAccount(t *testing.T) *account {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "COPILOT_HOME"} {
		t.Setenv(name, "")
	}
	t.Chdir(t.TempDir())
	h, err := host.New(&host.Options{AgentDir: filepath.Join(home, "agent"), Builtins: builtin.Infos(), Executable: os.DevNull})
	if err != nil {
		t.Fatal(err)
	}
	return &account{T: t, home: home, host: h}
}

// write takes a relative path from the home directory.
func (a *account) write(path, content string) string {
	a.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.home, path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		a.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		a.Fatal(err)
	}
	return path
}

func (a *account) settings() string {
	data, _ := os.ReadFile(filepath.Join(a.host.AgentDir(), "settings.json")) // Missing is empty.
	return string(data)
}

// run imports the file at path, or if that is empty every client's.
func (a *account) run(path string) *importer.Plan {
	a.Helper()
	if path == "" {
		return a.take(importer.Find())
	}
	input, err := importer.Open(path)
	if err != nil {
		a.Fatal(err)
	}
	return a.take(input)
}

func (a *account) paste(text string) *importer.Plan {
	a.Helper()
	input, err := importer.Paste(text)
	if err != nil {
		a.Fatal(err)
	}
	return a.take(input)
}

// take plans and saves, and checks what must hold of every import.
func (a *account) take(input *importer.Input) *importer.Plan {
	a.Helper()
	before := a.settings()
	plan, err := input.Plan(a.Context(), a.host, a.opts)
	if err != nil {
		a.Fatal(err)
	}
	if a.settings() != before {
		a.Error("the preview changed the settings")
	}
	if err := plan.Save(a.Context()); err != nil {
		a.Fatal(err)
	}
	if stored := plan.ToStore(); len(stored) > 0 && !a.opts.StoreSecrets {
		a.Errorf("stored without consent: %v", stored)
	}
	after := a.settings()
	if shown := asJSON(plan) + after; strings.Contains(strings.ToLower(shown), planted) {
		a.Errorf("a literal value was shown or saved:\n%s", shown)
	}

	again, err := input.Plan(a.Context(), a.host, a.opts)
	if err != nil {
		a.Fatal(err)
	}
	if fresh := again.Entries(importer.New); len(fresh) > 0 {
		a.Errorf("a second import would add %s", asJSON(fresh))
	}
	return plan
}

// wantServers compares all of mcpServers, with the home directory as ~.
func (a *account) wantServers(want string) {
	a.Helper()
	got := gjson.Get(strings.ReplaceAll(a.settings(), a.home, "~"), "mcpServers").Value()
	if diff := cmp.Diff(gjson.Parse(want).Value(), got); diff != "" {
		a.Errorf("mcpServers (-want +got):\n%s", diff)
	}
}

// wantStored compares the whole secret store.
func (a *account) wantStored(want map[string]string) {
	a.Helper()
	secrets, err := a.host.Secrets()
	if err != nil {
		a.Fatal(err)
	}
	got := map[string]string{}
	for _, s := range secrets {
		got[s.Name], _ = a.host.Variable(a.Context(), s.Name)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		a.Errorf("stored (-want +got):\n%s", diff)
	}
}

func (a *account) wantIn(value any, parts ...string) {
	a.Helper()
	for _, part := range parts {
		if !strings.Contains(asJSON(value), part) {
			a.Errorf("no %q in %s", part, asJSON(value))
		}
	}
}

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
