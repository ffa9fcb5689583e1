package plugins

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

type pluginRow struct {
	Name, Kind, Version string
	Builtin             bool
}

func (w world) installedPath(name string) string {
	return filepath.Join(w.AgentDir, "mcp-host", "plugins", name)
}

// wantInstalled checks both the list and the files.
func (w world) wantInstalled(want ...pluginRow) {
	w.t.Helper()
	var rows []pluginRow
	w.MCP("plugin", "list", "--json").OK().Decode(&rows)
	installed := slices.DeleteFunc(slices.Clone(rows), func(row pluginRow) bool { return row.Builtin })
	files, _ := os.ReadDir(w.installedPath(""))
	if !slices.Equal(installed, want) || len(rows) != 6+len(want) || len(files) != len(want) {
		w.t.Errorf("want the six built-in plugins and %+v; got %+v, with the files %v", want, rows, files)
	}
}

func TestInstallCopiesAndRemoveDeletes(t *testing.T) {
	w := newWorld(t)
	program := w.fixture("key", "acme")
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(w.ReadFile(program))))
	w.MCP("plugin", "install", "./acme", "--sha256", strings.ToUpper(sum)).OK().WantStdout(sum).WantStderr("your rights", "FIXTURE_REGION")
	primetest.Check(w.t, os.Remove(program))
	w.wantInstalled(pluginRow{"acme", "auth", "1.2.3", false})

	w.addKeyed("api")
	w.MCP("call", "api", "echo").OK()
	w.MCP("remove", "api").OK()
	w.MCP("plugin", "remove", "acme").OK()
	w.wantInstalled()
	w.MCP("plugin", "remove", "acme").WantExit(3)
}

func TestProgramWithAnotherChecksumIsNeverRun(t *testing.T) {
	w := newWorld(t)
	program := w.fixture("key", "acme")
	w.MCP("plugin", "install", program, "--sha256", strings.Repeat("0", 64)).WantExit(7).WantStderr("checksum")
	w.MCP("plugin", "install", program, "--sha256", "").WantExit(2)
	if starts := w.recorded("acme.starts"); starts != nil {
		t.Errorf("it ran %d times", len(starts))
	}
	w.wantInstalled()
}

func TestChangedProgramIsRefusedUntilInstalledAgain(t *testing.T) {
	w := newWorld(t)
	w.install("key", "acme")
	server := w.addKeyed("api")
	w.WriteScript(w.installedPath("acme"), `echo ran >"$HOME/changed"`)
	w.MCP("call", "api", "echo").WantExit(7).WantStderr("acme", "checksum", "plugin install")
	if w.recorded("changed") != nil || len(server.Entries()) > 0 {
		t.Error("the changed program ran, or the server was reached")
	}
	w.install("key", "acme")
	w.MCP("call", "api", "echo").OK()
}

func TestBuiltInNameCannotBeTakenOrRemoved(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"oauth", "stdio", "http"} {
		w.MCP("plugin", "install", w.fixture("key", name)).WantExit(2).WantStderr(name, "built-in")
	}
	w.MCP("plugin", "remove", "oauth").WantExit(2).WantStderr("built in")
	w.wantInstalled()
}

func TestInstallRefusesWhatIsNoPlugin(t *testing.T) {
	w := newWorld(t)
	w.MCP("plugin", "install", "missing").WantExit(2).WantStderr("missing")
	w.MCP("plugin", "install", w.Dir).WantExit(2).WantStderr("not a file")
	w.MCP("plugin", "install", w.WriteFile("main.go", "package main\n")).WantExit(7).WantStderr("main.go").WantNowhere(".installing")
	for fault, message := range map[string]string{"bad-name": "cannot name a plugin", "bad-schema": "bad option schema"} {
		w.setFault("acme", fault)
		w.MCP("plugin", "install", w.fixture("key", "acme")).WantExit(2).WantStderr(message)
	}
	w.wantInstalled()
}

func TestRemovalNamesTheConnectionsThatUseIt(t *testing.T) {
	w := newWorld(t)
	w.install("key", "acme")
	w.install("tcp", "wire")
	url, _ := w.tcpServer()
	w.addKeyed("billing")
	w.addKeyed("orders")
	w.MCP("disable", "orders").OK()
	w.MCP("add", "stock", "--transport", "wire", "--option", "url="+url).OK()

	w.MCP("plugin", "remove", "acme").WantExit(2).WantStderr("billing, orders", "--force").WantNowhere("stock")
	w.MCP("plugin", "remove", "wire").WantExit(2).WantStderr("stock").WantNowhere("billing")
	w.MCP("call", "billing", "echo").OK()
	w.MCP("plugin", "remove", "acme", "--force").OK().WantStderr("billing, orders")
	w.WantStatus("billing", "error")
	w.MCP("call", "billing", "echo").WantExit(2).WantStderr(`no auth plugin "acme"`)
	w.MCP("call", "stock", "echo").OK()
}

func TestPluginIsNotFoundThroughThePathOrTheDirectory(t *testing.T) {
	w := newWorld(t)
	w.fixture("key", "acme")
	w.Env["PATH"] = w.Dir + ":" + w.Env["PATH"]
	w.MCP("add", "api", "--url", w.keyedServer().URL, "--auth", "acme").WantExit(2).WantStderr("acme", "plugin install")
}

func TestOtherProtocolVersionIsExplained(t *testing.T) {
	t.Parallel()
	for fault, message := range map[string][]string{
		"too-old": {"acme", "too old", "version 0", "speaks 1", "Rebuild"},
		"too-new": {"acme", "too new", "version 2", "speaks 1", "Upgrade prime"},
	} {
		t.Run(fault, func(t *testing.T) {
			w := newWorld(t)
			w.install("tcp", "acme")
			url, _ := w.tcpServer()
			w.MCP("add", "db", "--transport", "acme", "--option", "url="+url).OK()
			w.setFault("acme", fault)
			w.MCP("tools", "db").WantExit(7).WantStderr(message...)
			w.MCP("plugin", "install", "./acme").WantExit(7).WantStderr(message...)
		})
	}
}
