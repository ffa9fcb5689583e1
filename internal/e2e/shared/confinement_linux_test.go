package shared

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// A shell is an agent's, which runs one command after another in its sandbox.
type shell struct {
	*world
	process  *primetest.Process
	in       io.WriteCloser
	commands int
	// holds reports whether a call of touch ran in the sandbox.
	holds func(report) bool
}

var sandboxes = map[string]func(w *world, guarded string) *shell{
	"mount namespace": func(w *world, guarded string) *shell {
		if exec.Command("unshare", "-Urm", "true").Run() != nil {
			w.t.Skip("this system makes no mount namespace for a user")
		}
		cmd := w.Program("unshare", "-Urm", "sh", "-c", `mount --bind -o ro "$0" "$0" && exec sh`, guarded)
		return w.startShell(cmd, func(r report) bool { return strings.Contains(r.Failure, "read-only file system") })
	},
	"seccomp": func(w *world, _ string) *shell {
		if status, _ := os.ReadFile("/proc/self/status"); strings.Contains(string(status), "Seccomp:\t2") {
			w.t.Skip("the test itself has a filter")
		}
		return w.startShell(w.Sandboxed(w.Program("sh"), "-allow-sockets"), func(r report) bool { return r.Filtered })
	},
}

// startShell gives the shell a directory of its own, so that its server gets a lock.
func (w *world) startShell(cmd *exec.Cmd, holds func(report) bool) *shell {
	cmd.Dir = w.t.TempDir()
	in, err := cmd.StdinPipe()
	primetest.Check(w.t, err)
	s := &shell{world: w, process: w.StartCommand(cmd), in: in, holds: holds}
	w.t.Cleanup(s.exit)
	return s
}

func (s *shell) exit() {
	s.in.Close()
	s.process.Wait()
}

// run returns what a command printed.
func (s *shell) run(words ...string) (stdout, stderr string) {
	s.t.Helper()
	s.commands++
	outBefore, errBefore, end := len(s.process.Stdout()), len(s.process.Stderr()), fmt.Sprintf("end %d\n", s.commands)
	fmt.Fprintf(s.in, "%s </dev/null; echo end %d; echo end %[2]d >&2\n", shellquote.Join(words...), s.commands)
	primetest.Eventually(s.t, "the shell", func() bool {
		return strings.HasSuffix(s.process.Stdout(), end) && strings.HasSuffix(s.process.Stderr(), end)
	})
	return strings.TrimSuffix(s.process.Stdout()[outBefore:], end), strings.TrimSuffix(s.process.Stderr()[errBefore:], end)
}

func (s *shell) touch(dir string) (r report) {
	s.t.Helper()
	stdout, stderr := s.run(primetest.Binary(s.t), "mcp", "call", "db", "touch", "path="+filepath.Join(dir, "touched"))
	primetest.Decode(s.t, []byte(stdout), &r)
	r.Stderr = stderr
	return r
}

func inEachSandbox(t *testing.T, test func(w *world, enter func() *shell, guarded string)) {
	for name, sandbox := range sandboxes {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			guarded := w.dir("guarded")
			test(w, func() *shell { return sandbox(w, guarded) }, guarded)
		})
	}
}

func TestTheUsersSessionRunsNothingForASandbox(t *testing.T) {
	inEachSandbox(t, func(w *world, enter func() *shell, guarded string) {
		for _, keepAlive := range []bool{false, true} {
			w.set(fields{"keepAlive": keepAlive})
			w.MCP("session", "start").OK()
			agent := enter()
			r := agent.touch(guarded)
			if !agent.holds(r) {
				w.t.Errorf("with keepAlive %v, the server ran outside the sandbox: %+v", keepAlive, r)
			}
			primetest.WantContains(w.t, r.Stderr, "separate copy", "sandbox")
			agent.run(primetest.Binary(w.t), "mcp", "session", "stop")
			w.MCP("session", "status").OK().WantStdout("is running")
		}
	})
}

func TestASandboxIsToldWhyItsCopyIsLockedOut(t *testing.T) {
	inEachSandbox(t, func(w *world, enter func() *shell, _ string) {
		w.set(fields{"keepAlive": true, "cwd": w.dir("data")})
		w.wantQuiet(1)
		_, stderr := enter().run(primetest.Binary(w.t), "mcp", "call", "db", "touch", "path=file")
		primetest.WantContains(w.t, stderr, "could not set lock", "separate copy", "sandbox")
	})
}

func TestASandboxsSessionRunsNothingForTheUser(t *testing.T) {
	inEachSandbox(t, func(w *world, enter func() *shell, guarded string) {
		agent := enter()
		agent.run(primetest.Binary(w.t), "mcp", "session", "start")
		primetest.WantEqual(w.t, "in the sandbox", agent.holds(agent.touch(guarded)), true)

		var r report
		w.MCP("call", "db", "touch", "path="+filepath.Join(guarded, "touched")).OK().WantNowhere("warning").Decode(&r)
		if agent.holds(r) || r.Count != 1 {
			w.t.Errorf("the user's call ran in the sandbox: %+v", r)
		}
		primetest.WantEqual(w.t, "the sandbox's calls", agent.touch(guarded).Count, 2)
	})
}

func TestTwoSandboxesShareNothingAndLeaveNothing(t *testing.T) {
	inEachSandbox(t, func(w *world, enter func() *shell, guarded string) {
		first, second := enter(), enter()
		first.touch(guarded)
		primetest.WantEqual(w.t, "the second sandbox's calls", second.touch(guarded).Count, 1)
		first.exit()
		second.exit()
		w.WantNoProcesses()
		primetest.WantContains(w.t, enter().touch(guarded).Stderr, lostState)
	})
}

func TestASessionChecksEachPeerItself(t *testing.T) {
	const client = `
import socket, sys
s = socket.socket(socket.AF_UNIX)
s.connect(sys.argv[1])
s.sendall(b'{"id":1,"method":"call","params":{"connection":"db","tool":"peek"}}\n')
print(s.makefile().readline())
`
	inEachSandbox(t, func(w *world, enter func() *shell, _ string) {
		var status struct{ Socket string }
		w.MCP("session", "start", "--json").OK().Decode(&status)
		stdout, _ := enter().run("python3", w.WriteFile("client.py", client), status.Socket)
		primetest.WantContains(w.t, stdout, "not in the same sandbox")
		w.wantEvents("started", 0)
	})
}
