package daemon_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/frontend/daemon"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func wantGone(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !os.IsNotExist(err) {
		t.Errorf("%s was left behind", path)
	}
}

func TestCommandsShareASessionUntilItStops(t *testing.T) {
	w := newWorld(t)
	w.Run("mcp", "session", "status").OK().WantStdout("is not running")
	w.Run("mcp", "session", "stop").OK().WantStdout("is not running")
	w.wantCount(1)
	w.wantCount(1)

	status := w.start()
	w.wantCount(1)
	w.wantCount(2)
	w.Run("mcp", "session", "start", "--idle", "8h").OK().WantStdout("already running", fmt.Sprint(status.PID)).WantStderr("session stop")
	w.Run("mcp", "session", "status").OK().WantStdout(`"default" is running`, "30m")

	w.Run("mcp", "session", "stop").OK().WantStdout("has stopped")
	w.db.WantCount(testserver.CleanExit, 3)
	wantGone(t, filepath.Dir(status.Socket))
	w.wantCount(1)
}

func TestBadUsage(t *testing.T) {
	w := newWorld(t)
	for _, idle := range []string{"10", "0s", "-1m", "soon"} {
		w.Run("mcp", "session", "start", "--idle="+idle).WantExit(2).WantStderr("--idle")
	}
	w.Run("mcp", "session", "serve").WantExit(2).WantStderr("prime mcp session start")
}

func TestNamesKeepSessionsApart(t *testing.T) {
	w := newWorld(t)
	names := []string{"", "agent", "../" + strings.Repeat("long ", 100)}
	for _, name := range names {
		w.Env[daemon.NameVariable] = name
		if w.status().Running {
			t.Fatalf("%q found another session", name)
		}
		w.start()
		w.wantCount(1)
	}
	for _, name := range names {
		w.Env[daemon.NameVariable] = name
		w.wantCount(2)
	}
}

func TestLongAndDifferingPaths(t *testing.T) {
	w := newWorld(t)
	long := strings.Repeat("d", 120)
	settings := w.WriteFile(long+"/agent/settings.json", w.ReadFile(w.SettingsPath()))
	w.Env["PRIME_AGENT_CODING_AGENT_DIR"] = filepath.Dir(settings)
	w.Env["TMPDIR"] = filepath.Join(w.Dir, long)
	pid := w.start().PID
	w.wantCount(1)

	w.Env["PRIME_AGENT_CODING_AGENT_DIR"] = long + "/agent"
	w.wantCount(2)
	w.Env["TMPDIR"] = w.TempDir
	if got := w.status().PID; got != pid {
		t.Errorf("with another TMPDIR the session is %d, want %d", got, pid)
	}
	delete(w.Env, "PRIME_AGENT_CODING_AGENT_DIR")
	if w.status().Running {
		t.Error("another agent directory found the session")
	}
}

func TestRacingStartsMakeOneSession(t *testing.T) {
	w := newWorld(t)
	w.stopLater()
	var racers []*primetest.Process
	for range 6 {
		racers = append(racers, w.Start("mcp", "session", "start", "--json"))
	}
	pids := map[int]bool{}
	for _, racer := range racers {
		pids[decodeStatus(racer.Wait()).PID] = true
	}
	if len(pids) != 1 || !pids[w.status().PID] {
		t.Errorf("the sessions are %v", pids)
	}
}

func TestAnIdleSessionEnds(t *testing.T) {
	w := newWorld(t)
	status := w.start("--idle", "1s")
	// Asking does not keep it alive.
	primetest.Eventually(t, "the session to end", func() bool { return !w.status().Running })
	w.WantNoProcesses()
	wantGone(t, filepath.Dir(status.Socket))
}

func TestACallOutlastsTheIdleTime(t *testing.T) {
	w := newWorld(t)
	w.start("--idle", "1s")
	w.Run("mcp", "call", "db", "slow", "ms:=1500").OK()
	w.WantNoProcesses()
}

func TestAKilledSessionLeavesNothingInTheWay(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("stubborn", testserver.Script{Stdio: testserver.Stdio{IgnoreEOF: true, IgnoreTERM: true, StubbornChild: true}})
	killed := w.start()
	w.Run("mcp", "tools", "stubborn").OK()
	w.signal(killed.PID, syscall.SIGKILL)
	w.WantNoProcesses()

	if r := w.wantCount(1); r.Stderr != "" || w.status().Running {
		t.Errorf("the stale socket was noticed: %s", r)
	}
	w.start()
	w.wantCount(1)
	w.wantCount(2)
	wantGone(t, filepath.Dir(killed.Socket))
}

func TestEachBuildHasItsOwnSession(t *testing.T) {
	w := newKeepAliveWorld(t)
	other := w.installCopy()
	w.runProgram(other, "mcp", "call", "db", "count")
	w.wantCount(1)
	w.runProgram(other, "mcp", "call", "db", "count").WantStdout(`"count":2`)
	w.MCP("session", "stop").OK()

	w.installCopy()
	w.WantNoProcesses() // Nobody can reach the session of a program that was replaced.
}

func TestOnlyAPrivateSocketIsUsed(t *testing.T) {
	w := newWorld(t)
	dir := filepath.Dir(w.start().Socket)
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Fatalf("the directory is %v, %v", info, err)
	}
	w.wantCount(1)

	chmod := func(mode os.FileMode) {
		if err := os.Chmod(dir, mode); err != nil {
			t.Fatal(err)
		}
	}
	chmod(0o770)
	w.wantCount(1).WantStderr("open to other users")
	w.Run("mcp", "session", "status").WantExit(1).WantStderr("open to other users")
	chmod(0o700)
	w.wantCount(2)
}

func TestKernelsNeverJoin(t *testing.T) {
	w := newWorld(t)
	w.start()
	w.wantCount(1)

	cmd := w.Command("mcp", "bridge")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	bridge := w.StartCommand(cmd)
	fmt.Fprintln(in, `{"id":1,"method":"call","params":{"connection":"db","tool":"count"}}`)
	if reply, _ := bufio.NewReader(out).ReadString('\n'); !strings.Contains(reply, `"count":1`) {
		t.Errorf("the bridge answered %s", reply)
	}
	in.Close()
	bridge.Wait().OK()
}
