package plugins

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// newPlugin does all that plugin new says to do next.
func (w world) newPlugin(kind string, checkFlags ...string) (source string) {
	w.t.Helper()
	dir := filepath.Join(w.Dir, "src", "mine")
	w.MCP("plugin", "new", kind, "acme", "--dir", dir, "--sdk", primetest.Root(w.t)).OK().WantStdout("go test", "plugin check ./acme")

	primetest.WantNone(w.t, w.ReadFile(filepath.Join(dir, "go.mod")), "bubbletea", "urfave", "go-toml", "creack/pty")
	if output := w.run(dir, "go", "test", "-mod=readonly", "-v"); !strings.Contains(output, "round trip: passed") {
		w.t.Errorf("its test made no round trip:\n%s", output)
	}
	w.run(dir, "go", "build", "-buildvcs=false", "-mod=readonly", "-o", "acme")
	program := filepath.Join(dir, "acme")
	w.MCP("plugin", "check", program).OK()
	w.wantAllPass(program, checkFlags...)
	w.MCP("plugin", "install", program).OK()
	return w.ReadFile(filepath.Join(dir, "main.go"))
}

func TestNewAuthPluginWorksAndIsShort(t *testing.T) {
	primetest.Slow(t)
	w := newWorld(t)
	if lines := strings.Count(w.newPlugin("auth", "--option", "key=ACME_KEY"), "\n"); lines >= 40 {
		t.Errorf("a simple auth plugin has %d lines, want under 40", lines)
	}
	w.addKeyed("api")
	w.MCP("call", "api", "echo").OK()
	w.MCP("add", "bare", "--url", w.keyedServer().URL, "--auth", "acme").OK()
	w.MCP("call", "bare", "echo").WantExit(4)
}

func TestNewTransportPluginWorks(t *testing.T) {
	primetest.Slow(t)
	w := newWorld(t)
	url, _ := w.tcpServer()
	w.newPlugin("transport", "--option", "url="+url)
	w.MCP("add", "db", "--transport", "acme", "--option", "url="+url).OK()
	w.MCP("call", "db", "say", "text=hello").OK().WantStdout("hello")
}

func TestNewTakesARelativeCloneWithASpace(t *testing.T) {
	primetest.Slow(t)
	w := newWorld(t)
	clone := filepath.Join(w.Dir, "my clone")
	primetest.Check(w.t, os.Symlink(primetest.Root(t), clone))
	w.MCP("plugin", "new", "auth", "acme", "--sdk", "my clone").OK()
	got := w.run(filepath.Join(w.Dir, "acme"), "go", "list", "-f", "{{.Dir}}", "github.com/prime-mcp/prime/sdk")
	if want := filepath.Join(clone, "sdk"); strings.TrimSpace(got) != want {
		t.Errorf("the sdk is taken from %s, want %s", got, want)
	}
}

func TestNewWithoutACloneSaysWhatIsMissing(t *testing.T) {
	w := newWorld(t)
	w.MCP("plugin", "new", "auth", "acme").OK().WantStderr("--sdk").WantStdout("cd acme", "go mod edit -replace")
	if mod := w.ReadFile("acme/go.mod"); strings.Contains(mod, "replace") {
		t.Errorf("go.mod: %s", mod)
	}
}

func TestNewRefusesBadInputAndWritesNothing(t *testing.T) {
	w := newWorld(t)
	w.WriteFile("taken/main.go", "mine")
	w.MCP("plugin", "new", "auth", "taken").WantExit(2).WantStderr("not empty")
	w.MCP("plugin", "new", "storage", "acme").WantExit(2).WantStderr("auth or transport")
	w.MCP("plugin", "new", "auth", "../Acme").WantExit(2).WantStderr("cannot name a plugin")
	w.MCP("plugin", "new", "auth", "oauth").WantExit(2).WantStderr("built-in")
	w.MCP("plugin", "new", "auth", "acme", "--sdk", "taken").WantExit(2).WantStderr("not the top of a clone")
	if entries, _ := os.ReadDir(w.Dir); len(entries) != 1 || w.ReadFile("taken/main.go") != "mine" {
		t.Errorf("the directory holds %v", entries)
	}
}
