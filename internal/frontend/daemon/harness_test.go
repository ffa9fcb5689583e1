package daemon_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/frontend/daemon"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// A world has one stdio server, db.
type world struct {
	*primetest.World
	t  *testing.T
	db *primetest.Server
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := primetest.New(t)
	return &world{w, t, w.AddStdio("db", testserver.Script{})}
}

// start starts a session, which is stopped when the test ends.
func (w *world) start(flags ...string) daemon.Status {
	w.t.Helper()
	w.stopLater()
	return decodeStatus(w.Run(append([]string{"mcp", "session", "start", "--json"}, flags...)...))
}

func (w *world) stopLater() {
	stop := w.Command("mcp", "session", "stop")
	w.t.Cleanup(func() { w.StartCommand(stop).Wait().OK() })
}

func (w *world) status() daemon.Status {
	w.t.Helper()
	return decodeStatus(w.Run("mcp", "session", "status", "--json"))
}

func decodeStatus(r primetest.Result) (status daemon.Status) {
	r.OK().Decode(&status)
	return status
}

// wantCount makes a call that tells how many its connection has had.
func (w *world) wantCount(n int) primetest.Result {
	w.t.Helper()
	var got struct{ Count int }
	r := w.Run("mcp", "call", "db", "count").OK()
	if r.Decode(&got); got.Count != n {
		w.t.Fatalf("this was call %d on its connection, want %d\n%s", got.Count, n, r)
	}
	return r
}

// installCopy puts a new copy of prime in one place, as an upgrade does, and returns its path.
func (w *world) installCopy() string {
	program := filepath.Join(w.Home, "prime")
	// Another process writes it, so that no child of this one can be holding it open.
	w.runProgram("/bin/cp", primetest.Binary(w.t), program+".new")
	primetest.Check(w.t, os.Rename(program+".new", program))
	return program
}

func (w *world) runProgram(program string, args ...string) primetest.Result {
	w.t.Helper()
	return w.StartCommand(w.Program(program, args...)).Wait().OK()
}

func (w *world) signal(pid int, signal syscall.Signal) {
	w.t.Helper()
	if pid <= 0 {
		w.t.Fatal("the session has no pid")
	}
	if err := syscall.Kill(pid, signal); err != nil {
		w.t.Fatal(err)
	}
}
