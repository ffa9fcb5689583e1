package faults

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// stubborn ignores the end of input and SIGTERM, and so does its child.
var stubborn = process(testserver.Stdio{IgnoreEOF: true, IgnoreTERM: true, StubbornChild: true})

// midCall starts prime, and returns once a write is hanging in the server.
func (s *scene) midCall() *primetest.Process {
	s.t.Helper()
	prime := s.startCall("write", "then=hang")
	s.server.Await(testserver.Waiting, 1)
	return prime
}

// plugins returns the children of a prime process.
func (s *scene) plugins(prime *primetest.Process) (children []primetest.Running) {
	s.t.Helper()
	for _, p := range s.Processes() {
		if p.ParentPID == prime.PID {
			children = append(children, p)
		}
	}
	if len(children) == 0 {
		s.t.Fatal("prime has no plugin process")
	}
	return children
}

func (s *scene) signal(pid int, signal syscall.Signal) {
	s.t.Helper()
	primetest.Check(s.t, syscall.Kill(pid, signal))
}

// wantNothingLeft checks for processes, and for sockets and their directories.
func (s *scene) wantNothingLeft() {
	s.t.Helper()
	s.WantNoProcesses()
	err := filepath.WalkDir(s.TempDir, func(path string, _ fs.DirEntry, err error) error {
		if path != s.TempDir {
			s.t.Errorf("left behind: %s", path)
		}
		return err
	})
	primetest.Check(s.t, err)
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	each(t, map[string]func(*scene, *primetest.Process){
		"SIGKILL":              func(_ *scene, p *primetest.Process) { p.Signal(syscall.SIGKILL) },
		"SIGKILL of its group": func(_ *scene, p *primetest.Process) { p.SignalGroup(syscall.SIGKILL) },
		"SIGTERM":              func(_ *scene, p *primetest.Process) { p.Signal(syscall.SIGTERM) },
		"SIGHUP of its group":  func(_ *scene, p *primetest.Process) { p.SignalGroup(syscall.SIGHUP) },
		"SIGINT of its group":  func(_ *scene, p *primetest.Process) { p.SignalGroup(syscall.SIGINT) },
	}, func(t *testing.T, kill func(*scene, *primetest.Process)) {
		s := newScene(t, stdio2025)
		server := s.serve(stubborn)
		prime := s.midCall()
		server.Await(testserver.ChildStarted, 1)
		primetest.WantEqual(t, "host, plugin, server and child", len(s.Processes()), 4)
		kill(s, prime)
		prime.Wait()
		s.wantNothingLeft()
	})
}

func TestNothingOutlivesAHostKilledDuringStartup(t *testing.T) {
	s := newScene(t, stdio2025)
	deaf := stubborn
	deaf.Ignore = []string{"initialize"}
	server := s.serve(deaf)
	prime := s.startCall("echo")
	server.Await(testserver.ChildStarted, 1)
	prime.Signal(syscall.SIGKILL)
	s.wantNothingLeft()
}

func TestAuthPluginsDoNotOutliveAKilledHost(t *testing.T) {
	s := newScene(t, json2025)
	s.serve(script{}, s.withCredentials())
	s.midCall().Signal(syscall.SIGKILL)
	s.wantNothingLeft()
}

func TestKilledPluginLeavesNothingAndTheWriteRanOnce(t *testing.T) {
	signals := map[string]syscall.Signal{"SIGKILL": syscall.SIGKILL, "SIGTERM": syscall.SIGTERM, "SIGHUP": syscall.SIGHUP}
	each(t, signals, func(t *testing.T, signal syscall.Signal) {
		s := newScene(t, stdio2025)
		server := s.serve(stubborn)
		prime := s.midCall()
		server.Await(testserver.ChildStarted, 1)
		s.signal(s.plugins(prime)[0].PID, signal)
		prime.Wait().WantExit(primetest.ExitUnknown)
		server.WantCount(testserver.Write, 1)
		s.wantNothingLeft()
	})
}

func TestNextCallWorksAfterAPluginIsKilled(t *testing.T) {
	s := newScene(t, stdio2025)
	server := s.serve(script{})
	h := s.live()
	plugin := h.report().ParentPID
	pending := h.start("write", `{"then":"hang"}`)
	server.Await(testserver.Waiting, 1)
	s.signal(plugin, syscall.SIGKILL)
	wantError(t, <-pending, host.CodeOutcomeUnknown)
	h.wantCount(1)
	server.WantCount(testserver.Write, 1)
}

func TestFrozenPluginCannotHoldUpShutdown(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(stubborn)
	prime := s.midCall()
	s.signal(s.plugins(prime)[0].PID, syscall.SIGSTOP)
	prime.Signal(syscall.SIGINT)
	prime.Wait().WantExit(primetest.ExitInterrupted)
	s.wantNothingLeft()
}

func TestLauncherAndItsDescendantsEndWithTheCommand(t *testing.T) {
	s := newScene(t, stdio2025)
	server := s.serve(stubborn)
	s.set(fields{"command": "sh", "args": append([]string{"-c", `"$@"; exit`, "sh"}, server.Command...)})
	s.call("echo").OK()
	s.wantNothingLeft()
}

func TestChildOfAServerThatDiedAtStartIsEnded(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(process(testserver.Stdio{StubbornChild: true, ExitCode: 3}))
	s.call("echo").WantExit(primetest.ExitUnreachable)
	s.wantNothingLeft()
}

func TestReloadEndsAStubbornServer(t *testing.T) {
	primetest.Slow(t)
	s := newScene(t, stdio2025)
	server := s.serve(stubborn)
	h := s.live()
	h.wantCount(1)
	server.Await(testserver.ChildStarted, 1)
	h.Reload(name)
	s.WantNoProcesses()
	h.wantCount(1)
}

// A container is outside the process tree, so it stops only if its relay is
// given the end of input, or failing that a signal that it can forward.
func TestServerIsAskedToStopBeforeItIsForced(t *testing.T) {
	type ending struct {
		behaviour testserver.Stdio
		want      string
	}
	each(t, map[string]ending{
		"that needs a moment":    {testserver.Stdio{LingerMs: 50}, "eof clean-exit"},
		"that ignores its input": {testserver.Stdio{IgnoreEOF: true}, "eof terminated"},
	}, func(t *testing.T, c ending) {
		s := newScene(t, stdio2025)
		server := s.serve(process(c.behaviour))
		s.call("echo").OK()
		s.wantNothingLeft()
		var events []string
		for _, entry := range server.Entries(testserver.EOF, testserver.Terminated, testserver.CleanExit) {
			events = append(events, entry.Event)
		}
		primetest.WantEqual(t, "ending", strings.Join(events, " "), c.want)
	})
}

func TestServerIsOutOfReachOfTheTerminalsInterrupt(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	report := s.live().report()
	primetest.WantEqual(t, "the server's process group", report.Group, report.PID)
}

func TestPluginsSeeNoSecretInTheirEnvironmentOrArguments(t *testing.T) {
	on(t, []wire{stdio2025, json2026}, func(t *testing.T, s *scene) {
		s.Env["UNRELATED_TOKEN"], s.Env["API_CREDENTIAL"] = secretValue, secretValue
		if s.wire == stdio2025 {
			s.serve(script{}, reference("KEY", "API_CREDENTIAL"))
		} else {
			s.serve(script{}, s.withCredentials())
		}
		for _, plugin := range s.plugins(s.midCall()) {
			if strings.Contains(plugin.Command+plugin.Env, secretValue) {
				t.Errorf("%s can read a secret: %s", plugin.Command, plugin.Env)
			}
		}
	})
}

func TestAnonymousServerStartsOnlyItsTransport(t *testing.T) {
	s := newScene(t, json2026)
	s.serve(script{})
	primetest.WantEqual(t, "plugins", len(s.plugins(s.midCall())), 1)
}

func TestUnusableTempDirDoesNotStopPlugins(t *testing.T) {
	each(t, map[string]bool{"too long for a socket": true, "missing": false}, func(t *testing.T, long bool) {
		s := newScene(t, stdio2025)
		s.serve(script{})
		s.Env["TMPDIR"] = filepath.Join(s.TempDir, "missing")
		if long {
			s.Env["TMPDIR"] = filepath.Dir(s.WriteFile(filepath.Join(s.TempDir, strings.Repeat("deep/", 30), "file"), ""))
		}
		s.call("say", "text=hello").OK().WantStdout("hello")
	})
}

func TestPluginThatPrintsBeforeItsHandshakeIsExplainedAndEnded(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	wrapper := s.WriteFile("chatty", "#!/bin/sh\necho 'a warning' >&2\necho 'loading config'\nexec sleep 100\n")
	primetest.Check(t, os.Chmod(wrapper, 0o700))
	wantError(t, s.liveWith(wrapper).try("echo", "{}"), host.CodeStartup, "stdio", "loading config", "a warning")
	s.WantNoProcesses()
}

func TestKilledHTTPPluginDoesNotRepeatAWrite(t *testing.T) {
	s := newScene(t, json2026)
	server := s.serve(script{})
	prime := s.midCall()
	s.signal(s.plugins(prime)[0].PID, syscall.SIGKILL)
	prime.Wait().WantExit(primetest.ExitUnknown)
	server.WantCount(testserver.Write, 1)
}

func TestClosedOutputLeavesNothing(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(stubborn)
	pipeline := s.Program("sh", "-c", `"$@" | head -c 3`, "sh", primetest.Binary(t), "mcp", "call", name, "big", "bytes=1000000")
	primetest.WantEqual(t, "stdout", s.StartCommand(pipeline).Wait().OK().Stdout, "xxx")
	s.wantNothingLeft()
}

func TestHostsInputIsLeftUnread(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	sequence := s.Program("sh", "-c", `"$@" && cat`, "sh", primetest.Binary(t), "mcp", "call", name, "say", "text=first")
	sequence.Stdin = strings.NewReader("for the next command\n")
	primetest.WantEqual(t, "stdout", s.StartCommand(sequence).Wait().OK().Stdout, "first\nfor the next command\n")
}
