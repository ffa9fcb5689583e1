package setup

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

// planted is a secret that only its role gives away.
const planted = "hunter-two-words"

func storePath(w *primetest.World) string {
	return filepath.Join(w.AgentDir, "mcp-host", "secrets.json")
}

func store(w *primetest.World, name, value string) primetest.Result {
	return w.RunInput(value, "mcp", "secret", "set", name)
}

// addUser saves a server that gets each variable under its own name.
func addUser(w *primetest.World, variables ...string) *primetest.Server {
	env := primetest.Fields{}
	for _, name := range variables {
		env[name] = primetest.Fields{"env": name}
	}
	return w.AddStdio("s", testserver.Script{}, primetest.Fields{"env": env})
}

// filesHolding returns the files in the world's home and temporary directories that hold text.
func filesHolding(t *testing.T, w *primetest.World, text string) (paths []string) {
	t.Helper()
	for _, dir := range []string{w.Home, w.TempDir} {
		primetest.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.Contains(w.ReadFile(path), text) {
				paths = append(paths, path)
			}
			return err
		}))
	}
	return paths
}

func TestAStoredSecretAppearsNowhereElse(t *testing.T) {
	t.Parallel()
	primetest.Slow(t)
	w := primetest.New(t)
	w.Env["PRIME_MCP_LOG"] = "trace"
	local := addUser(w, "PLAIN_NAME")
	w.AddHTTP("web", testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer " + planted}}},
		primetest.Fields{"bearerTokenEnvVar": "PLAIN_NAME"})
	store(w, "PLAIN_NAME", planted+"\n").OK().WantNowhere(planted)
	wantEnv(t, w, "s", map[string]string{"PLAIN_NAME": planted})

	w.MCP("verify", "web", "--trace").OK().WantNowhere(planted)
	w.MCP("secret", "list").OK().WantStdout("PLAIN_NAME", "s, web")
	w.MCP("call", "s", "rpc_error", "message=bad $PLAIN_NAME", "--trace").WantStderr("bad [REDACTED]").WantNowhere(planted)
	for _, line := range []string{"secret list --json", "list --json", "get s", "get web --json", "doctor", "export", "call s crash stderr=$PLAIN_NAME"} {
		w.MCP(strings.Fields(line)...).WantNowhere(planted)
	}

	call := w.Start("mcp", "call", "s", "slow")
	local.Await(testserver.Waiting, 1)
	for _, p := range w.Processes() {
		primetest.WantNone(t, p.Command, planted)
	}
	call.Kill()
	w.WantNoProcesses()

	primetest.WantEqual(t, "the files that hold it", fmt.Sprint(filesHolding(t, w, planted)), fmt.Sprint([]string{storePath(w)}))
	info, err := os.Stat(storePath(w))
	primetest.Check(t, err)
	primetest.WantEqual(t, "the store's mode", info.Mode().Perm(), 0o600)
}

func TestTheEnvironmentWinsAndRemovalForgets(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	addUser(w, "KEY")
	store(w, "KEY", "two\nlines\n\n").OK()
	wantEnv(t, w, "s", map[string]string{"KEY": "two\nlines\n"})
	w.Env["KEY"] = "exported"
	wantEnv(t, w, "s", map[string]string{"KEY": "exported"})
	delete(w.Env, "KEY")
	w.MCP("secret", "remove", "KEY").OK()
	w.MCP("verify", "s").WantExit(4).WantStderr("secret set")
	w.MCP("secret", "list", "--json").OK().WantStdout("[]")
}

func TestAPromptHidesTheValue(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	addUser(w, "KEY")
	term := w.Terminal("mcp", "secret", "set", "KEY").Answer("Value of KEY:", planted).WantExit(0)
	primetest.WantNone(t, term.Raw(), planted)
	wantEnv(t, w, "s", map[string]string{"KEY": planted})
}

func TestSixteenWritersLoseNothing(t *testing.T) {
	t.Parallel()
	primetest.Slow(t)
	w := primetest.New(t)
	want := map[string]string{}
	var names []string
	var writers []*primetest.Process
	for i := range 16 {
		name := fmt.Sprint("KEY_", i)
		names, want[name] = append(names, name), fmt.Sprint(planted, i)
		cmd := w.Command("mcp", "secret", "set", name)
		cmd.Stdin = strings.NewReader(want[name])
		writers = append(writers, w.StartCommand(cmd))
	}
	for _, writer := range writers {
		writer.Wait().OK()
	}
	addUser(w, names...)
	wantEnv(t, w, "s", want)
}

func TestABadValueIsRefusedAndTheOldOneKept(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	store(w, "KEY", strings.Repeat("k", 64<<10)+"\n").OK()
	before := w.ReadFile(storePath(w))
	store(w, "KEY", strings.Repeat("k", 64<<10+1)).WantExit(2).WantStderr("64 KiB")
	store(w, "KEY", "\n").WantExit(2).WantStderr("empty")
	store(w, "KEY", "a\x00b").WantExit(2)
	w.MCP("secret", "set", "KEY", planted).WantExit(2).WantStderr("never the value").WantNowhere(planted)
	w.MCP("secret", "set", "KEY="+planted).WantExit(2).WantNowhere(planted)
	primetest.WantEqual(t, "the store is unchanged", w.ReadFile(storePath(w)) == before, true)
}

func TestACommandRunsOnlyWhenItsValueIsNeeded(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	addUser(w, "KEY")
	vault, runs := w.WriteFile("vault", planted+"\n"), w.WriteFile("runs", "")
	w.MCP("secret", "set", "KEY", "--", w.WriteScript("print", "echo run >>"+runs+"; cat "+vault)).OK()
	for _, line := range []string{"secret list", "list", "get s", "export"} {
		w.MCP(strings.Fields(line)...).OK()
	}
	primetest.WantEqual(t, "runs while listing", w.ReadFile(runs), "")
	wantEnv(t, w, "s", map[string]string{"KEY": planted})
	primetest.WantEqual(t, "the files that hold it", len(filesHolding(t, w, planted)), 0)
}

func TestAFailingCommandIsNamedAndKept(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := addUser(w, "KEY")
	w.MCP("secret", "set", "KEY", "--", w.WriteScript("print", "echo "+planted+"; echo the vault is locked >&2; exit 3")).OK()
	w.MCP("verify", "s").WantExit(4).WantStderr("KEY", "the vault is locked").WantNowhere(planted)
	server.WantCount(testserver.Started, 0)
	w.WriteScript("print", "echo "+planted)
	wantEnv(t, w, "s", map[string]string{"KEY": planted})
}

func TestADamagedStoreIsNamedAndNotOverwritten(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	addUser(w, "KEY")
	w.AddStdio("other", testserver.Script{})
	store(w, "KEY", planted).OK()
	whole := w.ReadFile(storePath(w))
	damaged := whole[:strings.Index(whole, planted)+len(planted)]
	w.WriteFile(storePath(w), damaged)

	for _, result := range []primetest.Result{
		store(w, "NEW", "value"),
		w.MCP("secret", "list"),
		w.MCP("secret", "remove", "KEY"),
		w.MCP("verify", "s"),
		w.RunInput(`"n": {"command": "srv", "env": {"TOKEN": "value"}}`, "mcp", "import", "-", "--yes", "--store-secrets"),
	} {
		result.WantStderr("secrets.json").WantNowhere(planted)
		primetest.WantEqual(t, "it failed", result.Exit != 0, true)
	}
	primetest.WantEqual(t, "the store", w.ReadFile(storePath(w)), damaged)
	w.MCP("verify", "other").OK()
}
