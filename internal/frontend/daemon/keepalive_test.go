package daemon_test

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/frontend/daemon"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// newKeepAliveWorld is a world whose server db has keepAlive.
func newKeepAliveWorld(t *testing.T) *world {
	w := newWorld(t)
	w.SetServer("db", w.db.Fields(), primetest.Fields{"keepAlive": true, "cwd": w.Home})
	w.stopLater()
	return w
}

func TestKeepAliveStartsASessionForSuchServersOnly(t *testing.T) {
	w := newKeepAliveWorld(t)
	w.AddStdio("plain", testserver.Script{})
	w.MCP("call", "plain", "count").OK()
	primetest.WantEqual(t, "running", w.status().Running, false)

	primetest.WantEqual(t, "stderr", w.wantCount(1).Stderr, "")
	w.Dir, w.Env["TERM"], w.Env["LANG"] = w.TempDir, "vt100", "C"
	primetest.WantEqual(t, "stderr", w.wantCount(2).Stderr, "")
	for range 2 {
		w.MCP("call", "plain", "count").OK().WantStdout(`"count":1`)
	}
	w.MCP("session", "status").OK().WantStdout("for keepAlive servers", "2h", "db", w.Home).WantNowhere("plain")
}

func TestStartAdoptsASessionThatStartedByItself(t *testing.T) {
	w := newKeepAliveWorld(t)
	w.AddStdio("plain", testserver.Script{})
	w.wantCount(1)
	pid := w.status().PID

	status := w.start("--idle", "8h")
	if status.PID != pid || status.Automatic || status.IdleTimeoutMs != 8*3600*1000 {
		t.Errorf("session %d became %+v", pid, status)
	}
	w.wantCount(2)
	w.MCP("call", "plain", "count").OK()
	w.MCP("call", "plain", "count").OK().WantStdout(`"count":2`)
}

func TestRacingFirstCommandsShareOneServer(t *testing.T) {
	w := newKeepAliveWorld(t)
	var racers []*primetest.Process
	for range 8 {
		racers = append(racers, w.Start("mcp", "call", "db", "barrier", "n:=8"))
	}
	for _, racer := range racers {
		racer.Wait().OK().WantNowhere("warning")
	}
	w.db.WantCount(testserver.Started, 1)
}

func TestASessionThatStartedByItselfEndsWhenIdle(t *testing.T) {
	w := newKeepAliveWorld(t)
	w.Env[daemon.IdleVariable] = "1s"
	w.wantCount(1)
	w.WantNoProcesses()

	w.Env[daemon.IdleVariable] = "soon"
	w.wantCount(1).WantStderr(daemon.IdleVariable, "90s")
	w.wantCount(2)
}

func TestKeepAliveStartsAgainAfterTheSessionIsKilled(t *testing.T) {
	w := newKeepAliveWorld(t)
	w.wantCount(1)
	call := w.Start("mcp", "call", "db", "write", "then=hang")
	w.db.Await(testserver.Write, 1)
	w.signal(w.status().PID, syscall.SIGKILL)
	call.Wait().WantExit(primetest.ExitUnknown)

	w.wantCount(1)
	w.wantCount(2)
	w.db.WantCount(testserver.Write, 1)
}

func TestKeepAliveWarnsIfNoSessionCanStart(t *testing.T) {
	w := newKeepAliveWorld(t)
	// A file in the way stops root too, as a read-only mode would not.
	w.WriteFile(filepath.Join(w.AgentDir, "mcp-host", "sessions"), "")
	for range 2 {
		w.wantCount(1).WantStderr("db has keepAlive", "will end with this command", "not a directory")
	}
	w.WantNoProcesses()
}

func TestKeepAliveWorksInARemovedDirectory(t *testing.T) {
	w := newKeepAliveWorld(t)
	w.wantCount(1)
	const script = `mkdir gone && cd gone && rmdir ../gone && exec "$0" mcp call db count`
	w.StartCommand(w.Program("/bin/sh", "-c", script, primetest.Binary(t))).Wait().OK().WantStdout(`"count":2`)
}

func TestASessionHoldsNoneOfItsStartersDescriptors(t *testing.T) {
	w := newKeepAliveWorld(t)
	reader, writer, err := os.Pipe()
	primetest.Check(t, err)
	defer reader.Close()
	cmd := w.Command("mcp", "call", "db", "count")
	cmd.ExtraFiles = []*os.File{writer, writer, writer, writer}
	w.StartCommand(cmd).Wait().OK()
	writer.Close()

	ended := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, reader)
		close(ended)
	}()
	primetest.Receive(t, "the end of the pipe", ended)
	w.wantCount(2)
}

func TestRestartClosesOneConnection(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("other", testserver.Script{})
	w.MCP("session", "restart", "db").OK().WantStdout("is not running")
	w.start()
	w.MCP("session", "restart", "db").OK().WantStdout("not open")
	w.MCP("session", "restart", "dv").WantExit(primetest.ExitNotFound)
	w.wantCount(1)
	w.MCP("call", "other", "count").OK()
	primetest.WantEqual(t, "open connections", len(w.status().Connections), 2)

	w.MCP("session", "restart", "db").OK().WantStdout("Closed db")
	w.db.WantCount(testserver.CleanExit, 1)
	w.wantCount(1)
	w.MCP("call", "other", "count").OK().WantStdout(`"count":2`)
}
