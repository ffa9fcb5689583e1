package faults

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func process(behaviour testserver.Stdio) script { return script{Stdio: behaviour} }

// reference passes the variable source to the server as child.
func reference(child, source string) fields {
	return fields{"env": map[string]host.EnvRef{child: {Env: source}}}
}

func TestNoiseOnStdoutIsSkipped(t *testing.T) {
	each(t, map[string]string{
		"banner":           "demo server v1.2 🚀\n[dotenv] injecting env (3)\n",
		"blank lines":      "\n\r\n  \n",
		"JSON log":         `{"level":"info","id":1,"msg":"ready"}` + "\n",
		"pretty JSON":      "{\n  \"config\": [\n    1\n  ]\n}\n",
		"other JSON":       "42\nnull\n[]\n\"text\"\n",
		"cut-off JSON-RPC": `{"jsonrpc":"2.0","id":` + "\n",
		"reply to nothing": `{"jsonrpc":"2.0","id":987654,"result":{}}` + "\n",
		"unknown notice":   `{"jsonrpc":"2.0","method":"made/up"}` + "\n",
		"long line":        strings.Repeat("log ", 50_000) + "\n",
	}, func(t *testing.T, noise string) {
		s := newScene(t, stdio2025)
		s.serve(process(testserver.Stdio{Banner: noise, Noise: noise}))
		h := s.live()
		h.wantCount(1)
		h.wantCount(2)
	})
}

func TestFloodOnStderrBlocksNothingAndIsNotShown(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(process(testserver.Stdio{StderrFlood: 1 << 20}))
	result := s.call("say", "text=hello").OK()
	primetest.WantEqual(t, "stdout", result.Stdout, "hello\n")
	primetest.WantEqual(t, "stderr", result.Stderr, "")

	result = s.call("crash", "stderr=fatal: the real reason").WantExit(primetest.ExitUnknown).WantStderr("the real reason")
	if len(result.Stderr) > 16<<10 {
		t.Errorf("the error is %d bytes long", len(result.Stderr))
	}
}

func TestDeathAtStartShowsStderrWithoutSecrets(t *testing.T) {
	s := newScene(t, stdio2025)
	s.Env["MY_DATABASE"] = secretValue
	s.serve(process(testserver.Stdio{Stderr: "\x1b]0;title\a\x1b[31mcannot open $DATABASE: denied\n", ExitCode: 42}), reference("DATABASE", "MY_DATABASE"))
	s.call("echo").WantExit(primetest.ExitUnreachable).WantStderr("cannot open", "denied", "42").WantNowhere(secretValue, "\x1b", "\a")

	s.Env["PRIME_MCP_LOG"] = "trace"
	s.call("echo").WantExit(primetest.ExitUnreachable).WantNowhere(secretValue, "\x1b", "\a")
	delete(s.Env, "PRIME_MCP_LOG")

	var report struct{ Error host.Error }
	primetest.Decode(t, []byte(s.call("echo", "--json").WantExit(primetest.ExitUnreachable).WantNowhere(secretValue).Stderr), &report)
	primetest.WantEqual(t, "code", report.Error.Code, host.CodeStartup)
	s.wantNoSecretOnDisk()
}

func TestSecretCutByTheEdgeOfTheTailIsStillHidden(t *testing.T) {
	s := newScene(t, stdio2025)
	s.Env["MY_DATABASE"] = secretValue
	s.serve(process(testserver.Stdio{Stderr: strings.Repeat("$DATABASE", 5000) + " failed\n", ExitCode: 1}), reference("DATABASE", "MY_DATABASE"))
	s.call("echo").WantExit(primetest.ExitUnreachable).WantNowhere("quiet", "otter", "teapot")
}

func TestDeathAtStartShowsWhatWentToStdout(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(process(testserver.Stdio{Banner: "Usage: server DIRECTORY\n", ExitCode: 2}))
	wantError(t, s.live().try("echo", "{}"), host.CodeStartup, "Usage: server DIRECTORY")
}

func TestCrashFailsEveryPendingCallAndTheNextCallRespawns(t *testing.T) {
	each(t, map[string]bool{"alone": false, "with a child that holds the pipes": true}, func(t *testing.T, child bool) {
		s := newScene(t, stdio2025)
		server := s.serve(process(testserver.Stdio{StubbornChild: child}))
		h := s.live()
		pending := h.start("write", `{"then":"hang"}`)
		server.Await(testserver.Waiting, 1)
		for _, err := range []error{h.try("crash", `{"code":42,"stderr":"out of memory"}`), <-pending} {
			wantError(t, err, host.CodeOutcomeUnknown, "42", "out of memory")
		}
		h.wantCount(1)
		server.WantCount(testserver.Started, 2)
		server.WantCount(testserver.Write, 1)
	})
}

func TestFailedStartIsNotRemembered(t *testing.T) {
	s := newScene(t, stdio2025)
	server := s.serve(script{})
	s.set(fields{"command": "sh", "args": append([]string{"-c", `test -e ready && exec "$@"`, "sh"}, server.Command...)})
	h := s.live()
	wantError(t, h.try("echo", "{}"), host.CodeStartup)
	s.WriteFile("ready", "")
	h.call("echo", "{}")
}

func TestServerGetsAmbientVariablesAndItsReferencesAlone(t *testing.T) {
	s := newScene(t, stdio2025)
	want := map[string]string{
		"HOME": s.Home, "PATH": s.Env["PATH"], "TMPDIR": s.TempDir, "LANG": "C.UTF-8", "LC_ALL": "C",
		"HTTPS_PROXY": "http://proxy.invalid", "https_proxy": "http://proxy.invalid", "NO_PROXY": "localhost",
		"NODE_EXTRA_CA_CERTS": "/ca.pem", "SSL_CERT_FILE": "/ca.pem", "REQUESTS_CA_BUNDLE": "/ca.pem",
	}
	maps.Copy(s.Env, want)
	s.Env["UNRELATED_TOKEN"], s.Env["OTHER_LANG"] = secretValue, "fr_FR"
	want["LANG"] = "fr_FR"
	s.serve(script{}, reference("LANG", "OTHER_LANG"))

	report := s.report()
	primetest.WantEqual(t, "difference", cmp.Diff(want, report.Env), "")
	primetest.WantEqual(t, "directory", report.Cwd, s.Dir)
}

func TestUnsetReferenceFailsBeforeTheServerStarts(t *testing.T) {
	s := newScene(t, stdio2025)
	server := s.serve(script{}, reference("TOKEN", "NOT_SET_ANYWHERE"))
	s.call("echo").WantExit(primetest.ExitCredentials).WantStderr("NOT_SET_ANYWHERE")
	server.WantCount(testserver.Started, 0)
}

func TestArgumentsReachTheServerWithoutAShell(t *testing.T) {
	s := newScene(t, stdio2025)
	odd := []string{"two words", "a,b", "$HOME", "*", "; touch pwned", "", "--json", "--help", "--"}
	s.Run(slices.Concat([]string{"mcp", "add", name, "--"}, s.Stdio(script{}).Command, odd)...).OK()
	primetest.WantEqual(t, "difference", cmp.Diff(odd, s.report().Args[2:]), "")
}

func TestCommandThatCannotRunIsExplained(t *testing.T) {
	s := newScene(t, stdio2025)
	s.Env["PATH"] = s.TempDir
	s.SetServer(name, fields{"command": "no-such-launcher"})
	h := s.live()
	wantError(t, h.try("echo", "{}"), host.CodeStartup, "no-such-launcher", s.TempDir)

	s.SetServer(name, fields{"command": s.WriteFile("plain.txt", "")})
	wantError(t, h.try("echo", "{}"), host.CodeStartup, "plain.txt", "permission denied")

	s.serve(script{}, fields{"cwd": filepath.Join(s.Home, "gone")})
	wantError(t, h.try("echo", "{}"), host.CodeStartup, filepath.Join(s.Home, "gone"))
}

func TestCommandIsNotFoundThroughTheWorkingDirectory(t *testing.T) {
	s := newScene(t, stdio2025)
	planted := s.WriteFile("launcher", "#!/bin/sh\necho ran > ran\n")
	primetest.Check(t, os.Chmod(planted, 0o700))
	s.Env["PATH"] = ".:" + s.Env["PATH"]
	s.SetServer(name, fields{"command": "launcher"})
	s.call("echo").WantExit(primetest.ExitUnreachable)
	if _, err := os.Stat(filepath.Join(s.Dir, "ran")); err == nil {
		t.Error("the repository's program ran")
	}
}

func TestSlowStartIsNotChargedToTheCall(t *testing.T) {
	primetest.Slow(t)
	s := newScene(t, stdio2025)
	s.serve(process(testserver.Stdio{StartDelayMs: 3500}), fields{"callTimeoutMs": 3000})
	s.live().call("echo", "{}")
}

func TestStartupTimeoutNamesItsSettingAndShowsStderr(t *testing.T) {
	primetest.Slow(t)
	s := newScene(t, stdio2025)
	s.serve(process(testserver.Stdio{Stderr: "downloading packages\n", StartDelayMs: 100_000}), fields{"startupTimeoutMs": 5000})
	s.call("echo").WantExit(primetest.ExitUnreachable).WantStderr("startupTimeoutMs", "downloading packages")
}

func TestSlowServerDoesNotHoldUpAnother(t *testing.T) {
	s := newScene(t, stdio2025)
	slow := s.serve(process(testserver.Stdio{StartDelayMs: 100_000}))
	s.AddStdio("quick", script{})
	h := s.live()
	stuck := h.start("echo", "{}")
	slow.Await(testserver.Started, 1)
	_, err := h.Call(h.ctx, "quick", "echo", json.RawMessage("{}"), nil)
	primetest.Check(t, err)
	h.Close()
	if <-stuck == nil {
		t.Error("a call to a server that never started succeeded")
	}
}

func TestServerThatDiedWhileIdleIsRestarted(t *testing.T) {
	s := newScene(t, stdio2025)
	server := s.serve(script{})
	h := s.live()
	s.signal(h.report().PID, syscall.SIGKILL)
	s.WantNoProcesses()
	h.call("write", "{}")
	server.WantCount(testserver.Write, 1)
}

func TestServerThatStopsReadingCannotHoldACallPastItsDeadline(t *testing.T) {
	primetest.Slow(t)
	s := newScene(t, stdio2025)
	s.serve(script{}, fields{"callTimeoutMs": 2000})
	h := s.live()
	s.signal(h.report().PID, syscall.SIGSTOP)
	overflowsThePipe := `{"message":"` + strings.Repeat("x", 1<<20) + `"}`
	wantError(t, h.try("echo", overflowsThePipe), host.CodeOutcomeUnknown, "callTimeoutMs")
	h.Close()
	s.wantNothingLeft()
}
