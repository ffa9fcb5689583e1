package daemon_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestOutputIsTheSameWithAndWithoutASession(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("odd", testserver.Script{}, primetest.Fields{"colour": "red", "disabledTools": []string{"say"}, "callTimeoutMs": 200})
	w.AddStdio("broken", testserver.Script{Stdio: testserver.Stdio{Stderr: "no database", ExitCode: 3}})
	w.AddHTTP("pretty", testserver.Script{Era: testserver.Legacy, HTTP: testserver.HTTP{Faults: []testserver.Fault{{
		On: "tools/call", Response: testserver.Response{
			Status: 200, Header: map[string]string{"Content-Type": "application/json"},
			Body: `{"jsonrpc":"2.0","id":${id},"result":` + "{\r\n\t\"content\": [],\n \"structuredContent\": {\n\"n\": 1.10}}}",
		},
	}}}})
	var commands [][]string
	for _, line := range []string{
		"tools db", "tools db --json", "describe db echo --json", "search barrier --connection db --json",
		`call db echo n:=12345678901234567890.0 text=<é>`, "call db big bytes:=300000", "call pretty echo --json", "call pretty echo",
		"call db fail message=no", "call db rpc_error code:=-7 data:=[1.0] --json", "call db ecko", "call dv echo", "call linear search",
		"call odd say", "call odd slow --json", "call broken echo", "call db write then=crash",
		"resources db --json", "read db test://text", "prompts db", "prompt db greeting name=x --json",
	} {
		commands = append(commands, append([]string{"mcp"}, strings.Fields(line)...))
	}
	commands = append(commands, []string{"mcp", "tools", ""}, []string{"mcp", "call", "", "echo"})
	var alone []primetest.Result
	for _, args := range commands {
		alone = append(alone, w.Run(args...))
		alone[len(alone)-1].WantNowhere("has no command")
	}
	w.start()
	before := w.db.Count(testserver.Started)
	for i, args := range commands {
		if got, want := w.Run(args...), alone[i]; got.Stdout != want.Stdout || got.Stderr != want.Stderr || got.Exit != want.Exit {
			t.Errorf("with a session: %s\nwithout: %s", got, want)
		}
	}
	w.db.WantCount(testserver.Started, before+2) // Once, and again after the crash.
}

func TestEachCallerKeepsItsDirectoryAndVariables(t *testing.T) {
	w := newWorld(t)
	w.SetServer("db", w.db.Fields(), primetest.Fields{"env": map[string]any{"TEAM": map[string]string{"env": "MY_TEAM"}}})
	w.Env["MY_TEAM"] = "starter"
	w.start()

	type caller struct{ dir, team string }
	first, second := w.Dir, filepath.Dir(w.WriteFile("second/file", ""))
	pids := map[caller]int{}
	for range 2 {
		for _, c := range []caller{{first, "red"}, {second, "red"}, {second, "blue"}} {
			w.Dir, w.Env["MY_TEAM"] = c.dir, c.team
			var report testserver.Report
			w.Run("mcp", "call", "db", "report").OK().Decode(&report)
			if got := (caller{report.Cwd, report.Env["TEAM"]}); got != c || pids[c] != 0 && pids[c] != report.PID {
				t.Errorf("%v got the server %d of %v; earlier ones were %v", c, report.PID, got, pids)
			}
			pids[c] = report.PID
		}
	}
	delete(w.Env, "MY_TEAM")
	w.Run("mcp", "call", "db", "report").WantExit(4).WantStderr("MY_TEAM")
}

func TestACommandInARemovedDirectoryRunsAlone(t *testing.T) {
	w := newWorld(t)
	w.start()
	const script = `mkdir gone && cd gone && rmdir ../gone && exec "$0" mcp call db say text=alone`
	w.StartCommand(w.Program("/bin/sh", "-c", script, primetest.Binary(t))).Wait().OK().
		WantStdout("alone").WantStderr("the working directory is gone").WantNowhere("session start")
}

func TestACallIsNotReplayedWhenTheSessionEnds(t *testing.T) {
	for name, end := range map[string]func(*world, int){
		"SIGKILL": func(w *world, pid int) { w.signal(pid, syscall.SIGKILL) },
		"SIGTERM": func(w *world, pid int) { w.signal(pid, syscall.SIGTERM) },
		"stop":    func(w *world, _ int) { w.Run("mcp", "session", "stop").OK() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			pid := w.start().PID
			call := w.Start("mcp", "call", "db", "write", "then=hang")
			w.db.Await(testserver.Write, 1)
			end(w, pid)
			call.Wait().WantExit(8).WantStderr("outcome is unknown", "may have run")
			w.WantNoProcesses()
			w.db.WantCount(testserver.Write, 1)
		})
	}
}

func TestACallThatWasNotSentRunsWithoutTheSession(t *testing.T) {
	w := newWorld(t)
	// The session is killed while the command waits for the tool's schema.
	slow := w.AddStdio("slow", testserver.Script{Stdio: testserver.Stdio{StartDelayMs: 1500}})
	pid := w.start().PID
	call := w.Start("mcp", "call", "slow", "write")
	slow.Await(testserver.Started, 1)
	w.signal(pid, syscall.SIGKILL)
	call.Wait().OK()
	slow.WantCount(testserver.Started, 2)
	slow.WantCount(testserver.Write, 1)
}

func TestACommandThatEndsCancelsItsCall(t *testing.T) {
	w := newWorld(t)
	w.start()
	w.wantCount(1)
	for i, c := range []struct {
		signal syscall.Signal
		exit   int
	}{{syscall.SIGINT, 130}, {syscall.SIGKILL, -1}} {
		call := w.Start("mcp", "call", "db", "slow")
		w.db.Await(testserver.Waiting, i+1)
		w.Run("mcp", "session", "status").OK().WantStdout("in use by 1 command")
		call.SignalGroup(c.signal)
		call.Wait().WantExit(c.exit)
		w.db.Await(testserver.Cancelled, i+1)
		w.wantCount(i + 2)
	}
}

func TestAFrozenSessionCannotHoldACommand(t *testing.T) {
	w := newWorld(t)
	pid := w.start().PID
	call := w.Start("mcp", "call", "db", "slow")
	w.db.Await(testserver.Waiting, 1)
	w.signal(pid, syscall.SIGSTOP)
	defer w.signal(pid, syscall.SIGCONT)
	call.Signal(syscall.SIGINT)
	call.Wait().WantExit(130)
}

func TestAQuestionReachesTheTerminal(t *testing.T) {
	w := newWorld(t)
	w.start()
	w.Terminal("mcp", "call", "db", "elicit").Expect("/n]").Press("y\nAda\ny\n").Expect("accept", "Ada").WantExit(0)
	w.db.WantCount(testserver.EOF, 0) // The server is the session's, and so still runs.
}
