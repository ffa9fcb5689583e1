package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/frontend/importer"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func writeCursorFile(t *testing.T, w *primetest.World, servers map[string]primetest.Fields) {
	t.Helper()
	content, err := json.Marshal(map[string]any{"mcpServers": servers})
	if err != nil {
		t.Fatal(err)
	}
	w.WriteFile(filepath.Join(w.Home, ".cursor", "mcp.json"), string(content))
}

func hasSettings(w *primetest.World) bool {
	_, err := os.Stat(w.SettingsPath())
	return err == nil
}

func TestImportedServersWorkOnceTheirVariablesAreSet(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	local := w.Stdio(testserver.Script{})
	remote := w.HTTP(testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer hunter-remote"}}})
	scheme := w.HTTP(testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Token hunter-scheme", "X-Team": "core"}}})
	writeCursorFile(t, w, map[string]primetest.Fields{
		"local":        {"command": local.Command[0], "args": local.Command[1:], "env": map[string]string{"API_KEY": "hunter-local"}},
		"remote":       {"url": remote.URL, "headers": map[string]string{"Authorization": "Bearer hunter-remote"}},
		"scheme":       {"url": scheme.SSEURL, "headers": map[string]string{"Authorization": "Token ${env:SCHEME}", "X-Team": "core"}},
		"leaky\x1b[2J": {"command": "srv", "args": []string{"--token", "hunter-argument"}},
	})

	w.Run("mcp", "import").OK().WantStdout("$MCP_LOCAL_API_KEY", "srv --token [REDACTED]").
		WantStderr(`Run "prime mcp import --yes" to add 3 servers`).WantNowhere("hunter", "\x1b")
	var plan importer.Plan
	w.Run("mcp", "import", "--json").OK().WantNowhere("hunter").Decode(&plan)
	if n := len(plan.Entries(importer.New)); n != 3 || hasSettings(w) {
		t.Fatalf("a preview has %d new servers; settings were written: %v", n, hasSettings(w))
	}

	w.Run("mcp", "import", "--yes").OK().WantStdout("Added 3 servers", "env.API_KEY", "headers.Authorization").WantNowhere("hunter")
	saved := w.ReadFile(w.SettingsPath())
	w.Run("mcp", "import", "--yes").OK().WantStderr("Nothing to import")
	if again := w.ReadFile(w.SettingsPath()); again != saved || strings.Contains(saved, "hunter") {
		t.Errorf("saved %s\nand then %s", saved, again)
	}
	local.WantCount(testserver.Started, 0)
	remote.WantCount("POST", 0)

	w.Env["MCP_LOCAL_API_KEY"], w.Env["MCP_REMOTE_TOKEN"], w.Env["SCHEME"] = "hunter-local", "hunter-remote", "hunter-scheme"
	w.Run("mcp", "call", "local", "report").OK().WantStdout(`"API_KEY":"hunter-local"`)
	w.Run("mcp", "doctor").OK().WantStdout("3 connections: 3 ok")
}

func TestImportOfANamedFile(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.WriteFile(".mcp.json", `{"mcpServers": {"a": {"command": "srv", "args": ["\u001b]0;unseen\u0007"]}}}`)
	w.WriteFile("bad.json", "{\n  \"key\": hunter2\n}")
	w.Run("mcp", "import", "--yes").OK().WantStderr("Found no file")
	w.Run("mcp", "import", "bad.json").WantExit(2).WantStderr("bad.json: line 2, column 10").WantNowhere("hunter")
	w.Run("mcp", "import", "missing.json", "--json").WantExit(2).WantStderr(`"code":"invalid_settings"`, "no such file")
	w.Run("mcp", "import", ".mcp.json").OK().WantStdout("unseen").WantNowhere("\x1b")
	w.Run("mcp", "import", ".mcp.json", "--yes", "--json").OK().WantStdout(`"outcome":"added"`)
	w.Run("mcp", "get", "a").OK()
}

func TestImportAsksOnATerminal(t *testing.T) {
	t.Parallel()
	for reply, exit := range map[string]int{"y": 0, "": 1} {
		w := primetest.New(t)
		writeCursorFile(t, w, map[string]primetest.Fields{"a": {"command": "the-program"}})
		term := w.Terminal("mcp", "import").Expect("the-program")
		primetest.WantEqual(t, "settings before the reply", hasSettings(w), false)
		term.Answer("Add 1 server?", reply).WantExit(exit)
		primetest.WantEqual(t, "settings after the reply", hasSettings(w), exit == 0)
	}
}

func TestImportAsksAboutSecretsSeparately(t *testing.T) {
	t.Parallel()
	for reply, question := range map[string]string{"y": "Add 2 servers and store 2 secrets?", "n": "Add 1 server?"} {
		w := primetest.New(t)
		writeCursorFile(t, w, map[string]primetest.Fields{
			"a": {"command": "srv", "env": map[string]string{"API_KEY": "hunter2"}},
			"b": {"command": "srv", "args": []string{"postgres://me:hunter3@db/x"}},
		})
		term := w.Terminal("mcp", "import").Expect("a: env.API_KEY", "b: its command line")
		term.Answer("Copy 2 secrets?", reply).Answer(question, "y").WantExit(0)
		primetest.WantNone(t, term.Transcript(), "hunter")
		primetest.WantEqual(t, "the key is stored", strings.Contains(w.MCP("secret", "list").OK().Stdout, "MCP_A_API_KEY"), reply == "y")
	}
}

func TestImportShowsTheCommandThatItWouldSave(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	writeCursorFile(t, w, map[string]primetest.Fields{"spaced": {"command": "sh", "args": []string{"-c", "echo  a    b"}}})
	w.Run("mcp", "import").OK().WantStdout(`sh -c "echo  a    b"`)
}
