package daemon_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestACommandThatLacksAVariableClosesNothing(t *testing.T) {
	w := newWorld(t)
	w.SetServer("db", w.db.Fields(), primetest.Fields{"env": map[string]any{"TEAM": map[string]string{"env": "MY_TEAM"}}})
	w.Env["MY_TEAM"] = "red"
	w.start()
	w.wantCount(1)
	w.wantCount(2)

	delete(w.Env, "MY_TEAM")
	w.MCP("call", "db", "count").WantExit(primetest.ExitCredentials).WantStderr("MY_TEAM")
	w.Env["MY_TEAM"] = "red"
	w.wantCount(3)
}

func TestACommandThatCausesASecondCopyIsToldWhy(t *testing.T) {
	w := newWorld(t)
	w.start()
	first := w.Dir
	w.wantCount(1)
	w.Dir = w.Home
	w.wantCount(1).WantStderr("warning", "directory")
	w.Dir = first
	primetest.WantEqual(t, "the first caller's stderr", w.wantCount(2).Stderr, "")
}

func TestAServerThatStopsReadingIsReplaced(t *testing.T) {
	primetest.Slow(t)
	w := newWorld(t)
	w.SetServer("db", w.db.Fields(), primetest.Fields{"callTimeoutMs": 2000})
	w.start()
	frozen := w.Report("db").PID
	w.signal(frozen, syscall.SIGSTOP)
	w.MCP("read", "db", "test://text").WantExit(primetest.ExitUnreachable) // After a write, it would have ten minutes.

	primetest.Eventually(t, "a call to succeed", func() bool { return w.MCP("call", "db", "say").Exit == 0 })
	primetest.Eventually(t, "the frozen server to end", func() bool { return syscall.Kill(frozen, 0) != nil })
	w.db.WantCount(testserver.Started, 2)
}

func TestASessionEndsWhenItsSocketIsDeleted(t *testing.T) {
	w := newWorld(t)
	primetest.Check(t, os.RemoveAll(filepath.Dir(w.start().Socket)))
	w.WantNoProcesses()
}

func TestASessionEndsWhenItsFilesAreDeleted(t *testing.T) {
	w := newWorld(t)
	socket := w.start().Socket
	w.wantCount(1)
	primetest.Check(t, os.Rename(filepath.Join(w.AgentDir, "mcp-host"), filepath.Join(w.Home, "trash")))
	w.WantNoProcesses()
	wantGone(t, filepath.Dir(socket))
}

func TestAServersWarningsCrossTheSession(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("chatty", testserver.Script{Logging: true})
	w.start()
	w.MCP("call", "chatty", "log", "text=disk").OK().WantStderr("disk at warning").WantNowhere("disk at info")
}

func TestATraceReachesOnlyTheCommandThatAskedForIt(t *testing.T) {
	w := newWorld(t)
	w.start()
	waiting := w.Start("mcp", "call", "db", "barrier", "n:=2", "--trace")
	w.db.Await(testserver.Waiting, 1)
	w.MCP("call", "db", "say", "text=private", "--trace").OK().WantStderr("tools/call", "private").WantNowhere("barrier\",\"arguments")
	primetest.WantEqual(t, "stderr with no --trace", w.MCP("call", "db", "barrier", "n:=2").OK().Stderr, "")
	waiting.Wait().OK().WantStderr("tools/call", "met").WantNowhere("private")
}
