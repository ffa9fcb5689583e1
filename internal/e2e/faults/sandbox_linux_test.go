package faults

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// sandboxedServers are the connections that addSandboxedServers saves.
var sandboxedServers = []string{"local", "remote", "signed-in"}

func addSandboxedServers(s *scene) {
	s.AddStdio("local", script{})
	s.AddHTTP("remote", script{})
	server := testserver.New(script{})
	provider := testidp.Start(s.t, server, testidp.Config{Clients: map[string]testidp.Client{"app": {Method: "none"}}})
	s.t.Cleanup(server.Close)
	s.SetServer("signed-in", fields{"type": "http", "url": provider.Endpoint, "oauth": true})
	s.WriteFile(filepath.Join(s.AgentDir, "auth.json"), fmt.Sprintf(`{"mcp:signed-in": %s}`, provider.Grant("app")))
}

// makeReadOnly takes the right to write from a directory and all that it holds.
func makeReadOnly(t *testing.T, dir string) {
	setModes := func(mode fs.FileMode) {
		primetest.Check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return os.Chmod(path, mode)
		}))
	}
	setModes(0o500)
	t.Cleanup(func() { setModes(0o700) })
}

// inEachSandbox runs a test with each set of restrictions. flags are the sandbox's.
func inEachSandbox(t *testing.T, test func(s *scene, flags ...string)) {
	each(t, map[string]bool{"writable": false, "read-only": true}, func(t *testing.T, readOnly bool) {
		s := newScene(t, stdio2025)
		addSandboxedServers(s)
		if !readOnly {
			test(s, "-no-socketpair")
			return
		}
		makeReadOnly(t, s.AgentDir)
		makeReadOnly(t, s.TempDir)
		test(s, "-no-socketpair", "-no-mkdir")
	})
}

func TestSandboxDeniesWhatItClaims(t *testing.T) {
	s := newScene(t, stdio2025)
	makeReadOnly(t, s.AgentDir)
	for code, want := range map[string]string{
		"socket.socket(socket.AF_UNIX)":                        "not permitted",
		"socket.socketpair()":                                  "not permitted",
		fmt.Sprintf("open(%q, 'w')", s.SettingsPath()):         "Permission denied",
		"os.mkdir('new', dir_fd=os.open('.', os.O_DIRECTORY))": "Read-only",
	} {
		python := s.Program("python3", "-c", "import os, socket; "+code)
		s.StartCommand(s.Sandboxed(python, "-no-socketpair", "-no-mkdir")).Wait().WantExit(1).WantStderr(want)
	}
}

func TestCallsFromAShellWorkInASandbox(t *testing.T) {
	inEachSandbox(t, func(s *scene, flags ...string) {
		for _, id := range sandboxedServers {
			call := s.Sandboxed(s.Command("mcp", "call", id, "say", "text=hello"), flags...)
			s.StartCommand(call).Wait().OK().WantStdout("hello")
		}
		s.wantNothingLeft()
	})
}

// sandboxedPython calls each of the connections from Python. asyncio cannot run
// without a socketpair, so only prime is under flags.
func sandboxedPython(s *scene, ids []string, flags ...string) primetest.Result {
	s.t.Helper()
	const program = `
import asyncio, sys
from prime_bridge import mcp

async def main() -> None:
    for name in sys.argv[1:]:
        print(await mcp.call_tool(name, "say", {"text": "hello from " + name}))

asyncio.run(main())
`
	prime := s.Sandboxed(s.Command(), flags...)
	s.Env["PRIME_MCP_BIN"] = s.WriteScript("prime", "exec "+shellquote.Join(append([]string{prime.Path}, prime.Args[1:]...)...)+` "$@"`)
	s.Env["PYTHONPATH"] = filepath.Join(primetest.Root(s.t), "sdk", "python", "src")
	python := s.Program("python3", append([]string{"-B", "-c", program}, ids...)...)
	return s.StartCommand(s.Sandboxed(python)).Wait()
}

func TestCallsFromPythonWorkInASandbox(t *testing.T) {
	inEachSandbox(t, func(s *scene, flags ...string) {
		sandboxedPython(s, sandboxedServers, flags...).OK().WantStdout("hello from local", "hello from remote", "hello from signed-in")
	})
}

func TestSessionOutOfASandboxsReachIsAWarning(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	s.StartSession()
	call := s.Sandboxed(s.Command("mcp", "call", name, "say", "text=hello"))
	s.StartCommand(call).Wait().OK().WantStdout("hello").WantStderr("warning", "session")
	sandboxedPython(s, []string{name}).OK().WantStdout("hello")
}

func TestKeepAliveServerIsCalledDirectlyInASandbox(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{}, fields{"keepAlive": true})
	call := s.Sandboxed(s.Command("mcp", "call", name, "say", "text=hello"))
	s.StartCommand(call).Wait().OK().WantStdout("hello").WantStderr("warning", "keepAlive")
}
