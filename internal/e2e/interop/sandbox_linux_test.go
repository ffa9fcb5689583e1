//go:build interop

package interop

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/probe"
)

func TestSandboxHoldsNodeAndPython(t *testing.T) {
	t.Parallel()
	users := map[string]*syscall.SysProcAttr{"own user": nil}
	if os.Getuid() == 0 {
		// Root's runtimes may be closed to other users. This one has root's files, but not its id or its powers.
		ids := []syscall.SysProcIDMap{{ContainerID: 1000, HostID: 0, Size: 1}}
		users["ordinary user"] = &syscall.SysProcAttr{Setsid: true, Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids}
	}
	python := cmp.Or(os.Getenv("PRIME_TEST_PYTHON"), filepath.Join(primetest.Root(t), ".tools", "venv", "bin", "python"))
	for script, runtime := range map[string]string{"probe_server.mjs": "node", "probe_server.py": python} {
		for name, user := range users {
			t.Run(script+" as "+name, func(t *testing.T) {
				t.Parallel()
				path, err := filepath.Abs(filepath.Join("testdata", script))
				primetest.Check(t, err)
				testSandboxHolds(t, user, runtime, path)
			})
		}
	}
}

func testSandboxHolds(t *testing.T, user *syscall.SysProcAttr, command ...string) {
	w := primetest.New(t)
	attempts := probe.Outside(t, w.Home, nil)
	maps.DeleteFunc(attempts, func(_ string, a probe.Attempt) bool {
		return !slices.Contains([]string{"read", "list", "write", "signal", "unix"}, a.Action) || a.Target[0] == '@'
	})
	maps.Copy(attempts, probe.Network(t))
	link, granted := filepath.Join(w.Dir, "link"), w.WriteFile("granted", "")
	primetest.Check(t, os.Symlink(attempts["a file"].Target, link))
	w.MCP(append([]string{"add", "probe", "--allow-write", ".", "--no-network", "--"}, command...)...).OK()
	w.StartSession()
	attempts["a link out"] = probe.Attempt{Action: "read", Target: link}
	attempts["the agent directory"] = probe.Attempt{Action: "read", Target: w.SettingsPath()}
	attempts["the session's socket"] = probe.Attempt{Action: "unix", Target: probe.FindSocket(t, w.AgentDir, w.TempDir)}
	attempts["granted"] = probe.Attempt{Action: "write", Target: granted}

	args, err := json.Marshal(map[string]any{"attempts": attempts})
	primetest.Check(t, err)
	call := w.Command("mcp", "call", "probe", "attempt", "--args", string(args))
	call.SysProcAttr = user
	var reports map[string]map[string]string
	w.StartCommand(call).Wait().OK().Decode(&reports)
	for _, who := range []string{"server", "child"} {
		primetest.WantEqual(t, "the grant, for the "+who, reports[who]["granted"], probe.Reached)
		for name := range attempts {
			if report := reports[who][name]; name != "granted" && !probe.WasRefused(report) {
				t.Errorf("%s: the %s got %q", name, who, report)
			}
		}
	}
}

func TestSandboxRunsTheFilesystemServerThroughNpx(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	registry := npmRegistry(t)
	w.WriteFile(filepath.Join(w.Home, ".npmrc"), "registry="+registry.URL)
	key, note := w.WriteFile(filepath.Join(w.Home, ".ssh", "key"), "a planted key"), filepath.Join(w.Dir, "note.txt")
	// The server itself would give the key away.
	w.MCP("add", "files", "--allow-write", ".", "--env-value", "npm_config_audit=false", "--",
		"npx", "-y", "@modelcontextprotocol/server-filesystem", w.Dir, w.Home).OK()
	w.MCP("call", "files", "write_file", "path="+note, "content=hello").OK()
	primetest.WantEqual(t, "the note", w.ReadFile(note), "hello")

	registry.Close()
	w.MCP("set", "files", "--no-network").OK()
	w.MCP("call", "files", "read_text_file", "path="+key).WantExit(primetest.ExitToolError).WantStderr("EACCES", "--allow-read").WantNowhere("planted")
	wantNothingLeftAfterSIGKILL(t, w, "files", "bin/mcp-server-filesystem")
}

func TestSandboxRunsTheGitServerThroughUvx(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	index := pythonIndex(t)
	w.Env["UV_DEFAULT_INDEX"], w.Env["UV_PYTHON_DOWNLOADS"] = index.URL+"/simple", "never"
	w.StartCommand(w.Program("git", "init", "-q")).Wait().OK()
	w.WriteFile("note.txt", "hello")
	w.MCP("add", "git", "--service", "git", "--set", "repository="+w.Dir, "--allow-write", w.Dir, "--no-network", "--yes").OK()
	w.MCP("tools", "git").WantExit(primetest.ExitUnreachable).WantStderr("--no-network=false")
	w.MCP("set", "git", "--no-network=false").OK()
	w.MCP("doctor", "git").OK()
	w.MCP("set", "git", "--no-network").OK()

	index.Close()
	w.MCP("call", "git", "git_add", "repo_path="+w.Dir, `files:=["note.txt"]`).OK()
	w.MCP("call", "git", "git_commit", "repo_path="+w.Dir, "message=From the sandbox").OK()
	w.StartCommand(w.Program("git", "log", "--stat")).Wait().OK().WantStdout("From the sandbox", "note.txt")
	wantNothingLeftAfterSIGKILL(t, w, "git", "bin/mcp-server-git")
}

func wantNothingLeftAfterSIGKILL(t *testing.T, w *primetest.World, id, program string) {
	t.Helper()
	prime := w.Start("mcp", "doctor", id)
	primetest.Eventually(t, "the launcher to start the server", func() bool {
		return slices.ContainsFunc(w.Processes(), func(p primetest.Running) bool { return strings.Contains(p.Command, program) })
	})
	prime.Signal(syscall.SIGKILL)
	w.WantNoProcesses()
}
