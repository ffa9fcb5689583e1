//go:build unix

package shared

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// abandon starts a call that outlasts its caller, and the 5 seconds of a probe.
func (w *world) abandon(tool string, ms int) {
	w.wantCount(1)
	w.MCP("call", "db", tool, fmt.Sprint("ms:=", ms), "--timeout", "1s").WantExit(primetest.ExitUnknown)
}

func TestACallerWaitsForAnAbandonedWrite(t *testing.T) {
	primetest.Slow(t)
	w := newWorld(t)
	w.abandon("save", 12_000)
	w.MCP("call", "db", "save", "--timeout", "1s").WantExit(primetest.ExitUnreachable).WantStderr("nothing was sent", "session restart db")
	w.wantQuiet(3)
	w.wantEvents("saved", 1)
	w.wantEvents("started", 1)
}

func TestNothingButARestartCutsAnAbandonedWriteShort(t *testing.T) {
	primetest.Slow(t)
	t.Run("new settings", func(t *testing.T) {
		w := newWorld(t)
		w.abandon("save", 6000)
		w.MCP("set", "db", "-e", "MODE=new").OK()
		w.wantCount(1).WantStderr(lostState)
		w.wantEvents("saved", 1)
	})
	t.Run("the idle time", func(t *testing.T) {
		w := newWorld(t)
		w.Env["PRIME_MCP_KEEP_ALIVE"] = "2s"
		w.abandon("save", 8000)
		w.WantNoProcesses()
		w.wantEvents("saved", 1)
	})
	t.Run("a restart", func(t *testing.T) {
		w := newWorld(t)
		w.abandon("save", 600_000)
		w.MCP("session", "restart", "db").OK()
		w.wantCount(1).WantStderr(lostState)
	})
}

func TestAServerThatHangsInAReadIsReplaced(t *testing.T) {
	primetest.Slow(t)
	w := newWorld(t)
	w.abandon("peek", 600_000)
	w.wantCount(1).WantStderr(lostState, "stopped answering")
	w.wantEvents("locked-out", 0)
}

func TestTheNextCallerIsToldOfEachLoss(t *testing.T) {
	kill := func(w *world, pid int) {
		primetest.Check(w.t, syscall.Kill(pid, syscall.SIGKILL))
		primetest.Eventually(w.t, "the process to end", func() bool {
			return !slices.ContainsFunc(w.Processes(), func(p primetest.Running) bool { return strings.HasPrefix(p.Command, w.command[0]) })
		})
	}
	for name, lose := range map[string]func(w *world, server int){
		"a crash":      kill,
		"new settings": func(w *world, _ int) { w.MCP("set", "db", "-e", "MODE=new").OK() },
		"a new key":    func(w *world, _ int) { w.RunInput("second-key", "mcp", "secret", "set", "DB_KEY").OK() },
		"a restart":    func(w *world, _ int) { w.MCP("session", "restart", "db").OK() },
		"a stop":       func(w *world, _ int) { w.MCP("session", "stop").OK() },
		"SIGKILL":      func(w *world, _ int) { kill(w, w.sessionPID()) },
		"a ninth copy": func(w *world, _ int) {
			home := w.Dir
			for i := range 8 {
				w.Dir = w.project(fmt.Sprint("other", i))
				w.wantQuiet(1)
			}
			w.Dir = home
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.RunInput("first-key", "mcp", "secret", "set", "DB_KEY").OK()
			w.set(fields{"keepAlive": true, "env": fields{"KEY": fields{"env": "DB_KEY"}}})
			w.Dir = w.project("work")
			lose(w, w.wantQuiet(1).PID)
			w.MCP("tools", "db").OK() // A listing does not use the notice up.
			w.wantCount(1).WantStderr(lostState)
			w.wantQuiet(2)
			w.wantEvents("locked-out", 0)
		})
	}
}

func TestACommandIsToldThatItsSessionHasExpired(t *testing.T) {
	w := newWorld(t)
	w.set()
	w.MCP("session", "start", "--idle", "3s").OK()
	w.wantQuiet(1)
	w.WantNoProcesses()
	w.wantCount(1).WantStderr(lostState, "session")
	w.wantQuiet(1)

	w.MCP("session", "start").OK()
	w.wantQuiet(1)
	w.MCP("session", "stop").OK()
	w.wantQuiet(1)
}

func TestAnUpgradeIsReportedAsALoss(t *testing.T) {
	w := newWorld(t)
	old := w.installCopy()
	w.StartCommand(w.Program(old, "mcp", "call", "db", "peek")).Wait().OK()
	primetest.Check(t, os.Remove(old))
	w.WantNoProcesses()
	w.wantCount(1).WantStderr(lostState)
}

func TestTouchingTheProgramIsNoUpgrade(t *testing.T) {
	w := newWorld(t)
	program := w.installCopy()
	run := func(args ...string) primetest.Result { return w.StartCommand(w.Program(program, args...)).Wait().OK() }
	run("mcp", "call", "db", "peek")
	primetest.Check(t, os.Chtimes(program, time.Time{}, time.Now().Add(time.Hour)))
	run("mcp", "call", "db", "peek").WantStdout(`"count":2`)
	run("mcp", "session", "stop").WantStdout("has stopped")
}

func TestAModelIsToldOfALossInTheResult(t *testing.T) {
	w := newWorld(t)
	client := w.serve()
	for range 2 {
		primetest.WantNone(t, client.peek(), lostState)
		w.MCP("session", "restart", "db").OK()
		primetest.WantContains(t, client.peek(), `"count":1`, lostState)
	}
}

func (w *world) installCopy() string {
	program := filepath.Join(w.Home, "prime")
	// Another process writes it, so that no child of this one can be holding it open.
	w.StartCommand(w.Program("/bin/cp", primetest.Binary(w.t), program)).Wait().OK()
	return program
}

func TestAServerLastsAsLongAsItsServe(t *testing.T) {
	w := newWorld(t)
	w.Env["PRIME_MCP_KEEP_ALIVE"] = "1s"
	client := w.serve()
	primetest.WantContains(t, client.peek(), `"count":1`)
	time.Sleep(3 * time.Second)
	primetest.WantContains(t, client.peek(), `"count":2`)
}

func TestARunningServerIsCheckedThroughTheSession(t *testing.T) {
	w := newWorld(t)
	w.wantQuiet(1)
	w.MCP("doctor", "db").OK().WantStdout("4 tools")
	w.MCP("verify").OK()
	w.MCP("verify", "db").OK().WantStdout("4 tools")
	w.wantQuiet(2)
	w.wantEvents("locked-out", 0)
}

func TestSettingsThatAreBeingSavedCloseNothing(t *testing.T) {
	for name, begin := range map[string]func(path string) error{
		"emptied":     func(path string) error { return os.Truncate(path, 0) },
		"moved aside": func(path string) error { return os.Rename(path, path+"~") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.wantQuiet(1)
			settings := w.ReadFile(w.SettingsPath())
			primetest.Check(t, begin(w.SettingsPath()))
			time.Sleep(2500 * time.Millisecond)
			w.WriteFile(w.SettingsPath(), settings)
			w.wantQuiet(2)
		})
	}
}

func TestAServeIsToldOfALossThatACommandHeardOfFirst(t *testing.T) {
	for _, lose := range [][]string{{"session", "restart", "db"}, {"session", "stop"}, {"set", "db", "-e", "MODE=new"}} {
		t.Run(strings.Join(lose, " "), func(t *testing.T) {
			w := newWorld(t)
			user, newcomer := w.serve(), w.serve()
			primetest.WantNone(t, user.peek(), lostState)
			w.MCP(lose...).OK()
			w.wantCount(1).WantStderr(lostState)
			primetest.WantContains(t, user.peek(), lostState)
			primetest.WantNone(t, user.peek()+newcomer.peek(), lostState)
			w.wantQuiet(5)
		})
	}
}

func TestAServerThatAllowsOneCopySaysHowToShareIt(t *testing.T) {
	w := newWorld(t)
	data := w.dir("data")
	w.set(fields{"keepAlive": true, "command": "sh", "args": append([]string{"-c", `cd "$0" && exec "$@"`, data}, w.command...)})
	w.Dir = w.project("work")
	w.wantQuiet(1)
	w.Dir = w.project("personal")
	w.MCP("call", "db", "peek").WantExit(primetest.ExitUnreachable).WantStderr("could not set lock", "set db --cwd DIR")
}
