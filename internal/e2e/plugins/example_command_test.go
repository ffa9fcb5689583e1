package plugins

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestCommandExample(t *testing.T) {
	primetest.Slow(t)
	w := newWorld(t)
	vault := w.WriteFile("vault", apiKey+"\nsecond line\n")
	program := w.WriteScript("password-manager", `echo ran >>"$HOME/runs"; cat `+vault)
	command := fmt.Sprintf(`command:=[%q]`, program)
	runsIn := func(f func()) int {
		before := len(w.recorded("runs"))
		f()
		return len(w.recorded("runs")) - before
	}
	w.installExample("command", "--option", command)
	w.StartSession()

	// As a header, which is kept for a time.
	bearer := w.HTTP(testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer " + apiKey}}})
	w.MCP("add", "api", "--url", bearer.URL, "--auth", "command", "--auth-option", command).OK()
	if runs := runsIn(func() { w.Report("api"); w.Report("api") }); runs != 1 {
		t.Errorf("two calls ran the program %d times, want once", runs)
	}
	w.MCP("add", "fresh", "--url", w.keyedServer().URL, "--auth", "command", "--auth-option", command,
		"--auth-option", "header=X-Api-Key", "--auth-option", "cacheSeconds=0").OK()
	w.Report("fresh")
	if runs := runsIn(func() { w.Report("fresh") }); runs == 0 {
		t.Error("an expired secret was used again")
	}

	// As a variable, whose change restarts the server.
	w.MCP(append([]string{"add", "local", "--auth", "command", "--auth-option", command, "--auth-option", "variable=DB_PASSWORD",
		"--auth-option", "cacheSeconds=0", "--"}, w.Stdio(testserver.Script{}).Command...)...).OK()
	for _, secret := range []string{apiKey, "rotated-secret"} {
		w.WriteFile(vault, secret)
		if got := w.Report("local").Env["DB_PASSWORD"]; got != secret {
			t.Errorf("the server's variable is %q, want %q", got, secret)
		}
	}

	w.MCP("call", "fresh", "echo").WantExit(4).WantStderr("rejected").WantNowhere("rotated-secret")
	w.WriteScript("password-manager", "echo 'the vault is locked' >&2; exit 1")
	w.MCP("verify", "api").WantExit(4).WantStderr("the vault is locked")

	primetest.Check(w.t, filepath.WalkDir(w.AgentDir, func(path string, entry fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); err == nil && entry.Type().IsRegular() && strings.Contains(string(data), apiKey) {
			t.Errorf("the secret is in %s", path)
		}
		return err
	}))
}
