package windows

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
	"github.com/prime-mcp/prime/sdk"
)

func TestServe(t *testing.T) {
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{})
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: w.Command("mcp", "serve", "db")}, nil)
	primetest.Check(t, err)
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "db__say", Arguments: map[string]string{"text": "hello"}})
	primetest.Check(t, err)
	primetest.WantEqual(t, "the result", result.Content[0].(*mcp.TextContent).Text, "hello")
	primetest.Check(t, session.Close())
}

func TestPython(t *testing.T) {
	w := primetest.New(t)
	w.AddStdio("db", stubborn)
	w.Env["PYTHONPATH"] = filepath.Join(primetest.Root(t), "sdk", "python", "src")
	w.Env["PYTHONDONTWRITEBYTECODE"] = "1"
	w.Env["PRIME_MCP_BIN"] = primetest.Binary(t)
	script, err := filepath.Abs(`testdata\calls.py`)
	primetest.Check(t, err)
	w.StartCommand(w.Program("python", "-W", "error", script)).Wait().OK().WantStdout("done")
}

// badge is an auth plugin that adds one header.
type badge struct{}

func (badge) Info() sdk.Info {
	return sdk.Info{Name: "badge", Version: "1.0.0", Description: "Shows a badge"}
}

func (badge) Resolve(context.Context, *sdk.AuthRequest) (*sdk.Credential, error) {
	return &sdk.Credential{Headers: map[string]string{"X-Badge": "visitor-1234"}}, nil
}

func TestAnInstalledPlugin(t *testing.T) {
	w := primetest.New(t)
	server := w.HTTP(testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"X-Badge": "visitor-1234"}}})
	w.MCP("plugin", "check", testBinary(t)).OK()
	w.MCP("plugin", "install", testBinary(t)).OK()
	w.MCP("add", "db", "--url", server.URL, "--auth", "badge").OK()
	w.StartSession()
	w.MCP("call", "db", "say", "text=hello").OK().WantStdout("hello")
	w.MCP("plugin", "install", testBinary(t)).OK() // The session may still be running the old file.
}

func TestAStoredCommand(t *testing.T) {
	w := primetest.New(t)
	server := w.HTTP(testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer from-the-vault"}}})
	w.WriteFile(`tools\vault.cmd`, "@echo from-the-vault\r\n")
	w.MCP("secret", "set", "TOKEN", "--", `tools\vault`).OK()
	w.SetServer("db", server.Fields(), primetest.Fields{"bearerTokenEnvVar": "TOKEN"})
	w.MCP("call", "db", "say", "text=hello").OK()
}

func TestImportKeepsCmd(t *testing.T) {
	w := primetest.New(t)
	withBatchFile(w)
	w.WriteFile(filepath.Join(w.Env["APPDATA"], "Claude", "claude_desktop_config.json"),
		`{"mcpServers": {"db": {"command": "cmd", "args": ["/c", "server", "C:\\my data"]}}}`)
	w.MCP("import", "--yes").OK()
	var settings struct {
		MCPServers map[string]struct{ Command string }
	}
	primetest.Check(t, json.Unmarshal([]byte(w.ReadFile(w.SettingsPath())), &settings))
	primetest.WantEqual(t, "the command", settings.MCPServers["db"].Command, "cmd")
	wantArgs(t, w.Report("db"), []string{`C:\my data`})
}

func TestAOneOffCommandKeepsItsBackslashes(t *testing.T) {
	w := primetest.New(t)
	line := fmt.Sprintf(`'%s' C:\data`, withBatchFile(w))
	var report testserver.Report
	w.MCP("call", "--stdio", line, "report").OK().Decode(&report)
	wantArgs(t, report, []string{`C:\data`})
}

func TestHintsAreForPowerShell(t *testing.T) {
	w := primetest.New(t)
	w.MCP("plugin", "new", "auth", "badge", "--dir", "Ann's plugin").OK().WantStdout(`cd 'Ann''s plugin'`, "go build -o badge.exe", "install ./badge.exe")
	_, err := os.Stat(filepath.Join(w.Dir, "Ann's plugin", "main.go"))
	primetest.Check(t, err)
}

func TestAdoptAndSetupKnowTheWindowsPaths(t *testing.T) {
	w := primetest.New(t)
	withBatchFile(w)
	const before = "{\r\n  \"mcpServers\": {\"db\": {\"command\": \"server\"}}\r\n}\r\n"
	config := w.WriteFile(filepath.Join(w.Env["APPDATA"], "Claude", "claude_desktop_config.json"), before)
	w.MCP("serve", "--setup", "claude-desktop").OK().WantStderr(`~\AppData\Roaming\Claude\claude_desktop_config.json`)

	w.MCP("adopt", "claude-desktop", "--yes").OK()
	primetest.WantContains(t, w.ReadFile(config), `prime.exe"`, `"serve"`)
	w.MCP("call", "db", "say", "text=hello").OK()
	w.MCP("adopt", "claude-desktop", "--undo", "--yes").OK()
	primetest.WantEqual(t, "the restored file", w.ReadFile(config), before)
}

// Prime Agent locks a file by making a directory beside it.
func TestALockOfPrimeAgentIsHonoured(t *testing.T) {
	w := primetest.New(t)
	lock := w.SettingsPath() + ".lock"
	primetest.Check(t, os.Mkdir(lock, 0o700))
	add := w.Start("mcp", "add", "db", "--", "server")
	primetest.Eventually(t, "prime to say that it waits", func() bool {
		primetest.Check(t, os.Chtimes(lock, time.Now(), time.Now()))
		return strings.Contains(strings.ToLower(add.Stderr()), "waiting")
	})
	if _, err := os.Stat(w.SettingsPath()); err == nil {
		t.Error("the settings were written under another program's lock")
	}
	primetest.Check(t, os.Remove(lock))
	add.Wait().OK()
	primetest.WantContains(t, w.ReadFile(w.SettingsPath()), `"db"`)
}
