package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestAnAdoptedServerGetsTheOpenFolderAndNotTheRepositoryAroundIt(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	command, cursor := quietServer(w), fileOf("cursor")
	w.WriteFile(cursor.in(w), fmt.Sprintf(`{"mcpServers": {"db": {"command": %q, "args": %s, "env": {"ROOT": "${workspaceFolder}"}}}}`, command[0], quoted(command[1:])))
	w.WriteFile(".git/HEAD", "")
	w.MCP("adopt", "--yes").OK()
	w.Dir = filepath.Dir(w.WriteFile("site/index.html", ""))
	report := reportThrough(t, w, cursor.entry(t, w))
	primetest.WantEqual(t, "the root", filepath.Join(report.Cwd, report.Env["ROOT"]), w.Dir)
}

func TestGoosesRemoteServerKeepsTheKeysInItsEnvs(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["API_KEY"] = "the-shells-own"
	web, goose := w.HTTP(testserver.Script{}), fileOf("goose")
	w.WriteFile(goose.in(w), "extensions:\n  web:\n    type: streamable_http\n    uri: "+web.URL+"?k=${API_KEY}\n    envs: {API_KEY: planted-key}\n"+
		"    headers:\n      Authorization: Bearer ${API_KEY}\n      X-Team: team/${API_KEY}\n")
	w.MCP("adopt", "--yes").OK().WantStdout("Adopted 1 server").WantNowhere("planted-")
	primetest.WantNone(t, w.ReadFile(goose.in(w))+w.ReadFile(w.SettingsPath()), "planted-", "${API_KEY}")
	headers := w.Report("web").Headers
	primetest.WantEqual(t, "the token", headers["Authorization"], "Bearer planted-key")
	primetest.WantEqual(t, "the other header", headers["X-Team"], "team/planted-key")
}

func TestAnAdoptedEntryThatCannotStartIsNotCalledDone(t *testing.T) {
	t.Parallel()
	for _, c := range []clientsFile{fileOf("cursor"), fileOf("opencode"), fileOf("goose")} {
		w := primetest.New(t)
		c.write(w, quietServer(w))
		w.MCP("adopt", "--yes").OK()
		w.MCP("adopt").OK().WantStdout("done")
		w.MCP("remove", "db").OK()
		w.MCP("adopt").OK().WantStdout("prime no longer has its server", "adopt --undo "+c.id)

		// This is how it looks once prime has been installed elsewhere.
		prime := c.entry(t, w).Get("[command,cmd]|@flatten|0").Raw
		for _, path := range []string{c.in(w), filepath.Join(w.AgentDir, "mcp-host", "adopted.json")} {
			w.WriteFile(path, strings.ReplaceAll(w.ReadFile(path), prime, quoted(filepath.Join(w.Home, "old", "prime"))))
		}
		w.MCP("adopt").OK().WantStdout("which is gone")
		w.MCP("adopt", "--undo", c.id, "--yes").OK()
		w.MCP("adopt", "--yes").OK()
		primetest.WantEqual(t, c.id+"'s key", reportThrough(t, w, c.entry(t, w)).Env["API_KEY"], c.key())
	}
}

func TestTwoClientsMayLinkToOneFile(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	cursor, kiro := fileOf("cursor"), fileOf("kiro")
	before := cursor.write(w, quietServer(w))
	primetest.Check(t, os.MkdirAll(filepath.Dir(kiro.in(w)), 0o700))
	primetest.Check(t, os.Symlink(cursor.in(w), kiro.in(w)))
	w.MCP("adopt", "--yes").OK().WantStdout("the same file as", "Adopted 1 server")
	w.MCP("adopt", "--undo", "--yes").OK().WantStdout("Restored 1 server")
	primetest.WantEqual(t, "the file", w.ReadFile(kiro.in(w)), before)
}

func TestEntriesThatShareAnAnchorAreAdoptedInOneRun(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	command, goose := quietServer(w), fileOf("goose")
	server := fmt.Sprintf("    type: stdio\n    cmd: %q\n    args: %s\n", command[0], quoted(command[1:]))
	before := "extensions:\n  a:\n" + server + "    envs: &keys\n      API_KEY: planted-key\n  b:\n" + server + "    envs: *keys\n"
	w.WriteFile(goose.in(w), before)
	w.MCP("adopt", "--yes").OK().WantStdout("Adopted 2 servers")
	primetest.WantNone(t, w.ReadFile(goose.in(w)), "planted-")
	w.MCP("adopt", "--undo", "--yes").OK()
	primetest.WantEqual(t, "the file", w.ReadFile(goose.in(w)), before)
}
