package faults

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// launcher returns a line of shell that becomes a test server.
func (s *scene) launcher() string { return "exec " + shellquote.Join(s.Stdio(script{}).Command...) }

func TestCommandIsFoundInTheEntrysOwnPath(t *testing.T) {
	s := newScene(t, stdio2025)
	s.WriteScript("ours/serve", "exit 9")
	s.Env["PATH"] = filepath.Join(s.Dir, "ours") + ":" + s.Env["PATH"]
	s.Env["SERVER_PATH"] = filepath.Dir(s.WriteScript("theirs/serve", s.launcher()))
	s.SetServer(name, fields{"command": "serve"}, reference("PATH", "SERVER_PATH"))
	primetest.WantEqual(t, "PATH", s.Report(name).Env["PATH"], s.Env["SERVER_PATH"])

	s.SetServer(name, fields{"command": "serve", "env": fields{"PATH": s.Env["SERVER_PATH"]}})
	s.call("echo").OK()
}

func TestCommandIsFoundWithoutItsOwnPathOrAny(t *testing.T) {
	s := newScene(t, stdio2025)
	viaShell := fields{"command": "sh", "args": []string{"-c", s.launcher()}}
	s.SetServer(name, viaShell, reference("PATH", "TMPDIR"))
	s.call("echo").OK()

	delete(s.Env, "PATH")
	s.SetServer(name, viaShell)
	s.call("echo").OK()
}

func TestScriptFindsTheInterpreterBesideIt(t *testing.T) {
	s := newScene(t, stdio2025)
	// This is how nvm lays out node and npx.
	s.WriteScript("nvm/bin/some-node", s.launcher())
	s.WriteProgram("nvm/lib/npx-cli.js", "#!/usr/bin/env some-node\n")
	primetest.Check(t, os.Symlink("../lib/npx-cli.js", filepath.Join(s.Dir, "nvm/bin/npx")))
	primetest.Check(t, os.Symlink(filepath.Join(s.Dir, "nvm/bin/npx"), filepath.Join(s.Home, "npx")))
	for _, command := range []string{filepath.Join(s.Dir, "nvm/bin/npx"), "nvm/bin/npx", filepath.Join(s.Home, "npx")} {
		s.SetServer(name, fields{"command": command})
		primetest.WantEqual(t, "PATH", s.Report(name).Env["PATH"], s.Env["PATH"]+":"+filepath.Join(s.Dir, "nvm/bin"))
	}
}

func TestScriptWithNoInterpreterLineIsRunByTheShell(t *testing.T) {
	s := newScene(t, stdio2025)
	s.SetServer(name, fields{"command": s.WriteProgram("serve", s.launcher()+` "$@"`), "args": []string{"last"}})
	args := s.Report(name).Args
	primetest.WantEqual(t, "the last argument", args[len(args)-1], "last")
}

func TestProgramThatCannotBeLoadedIsExplained(t *testing.T) {
	type program struct{ content, cause string }
	each(t, map[string]program{
		"CRLF":                {"#!/bin/sh\r\nexit\r\n", "CRLF, which hides the interpreter /bin/sh"},
		"CRLF after env":      {"#!/usr/bin/env sh\r\nexit\r\n", "CRLF, which hides the interpreter sh"},
		"missing interpreter": {"#!/opt/old-venv/bin/python -u\n", "interpreter /opt/old-venv/bin/python, which does not exist"},
		"missing from PATH":   {"#!/usr/bin/env no-such-node\n", "interpreter no-such-node, which is not in PATH"},
		"byte-order mark":     {"\ufeff#!/bin/sh\n", "byte-order mark"},
		"for another system":  {"MZ\x90\x00\x03\x00", "built for another processor"},
	}, func(t *testing.T, c program) {
		s := newScene(t, stdio2025)
		s.SetServer(name, fields{"command": s.WriteProgram("serve", c.content)})
		s.call("echo").WantExit(primetest.ExitUnreachable).WantStderr(c.cause)
	})
}

func TestCommandThatIsNoProgramIsExplained(t *testing.T) {
	s := newScene(t, stdio2025)
	s.Env["PATH"] = filepath.Dir(s.WriteFile("bin/unmarked", "#!/bin/sh\n"))
	primetest.Check(t, os.Symlink("/opt/uninstalled", filepath.Join(s.Dir, "dangling")))
	for command, cause := range map[string]string{
		"unmarked":      "bin/unmarked is not executable",
		"./bin":         "it is a directory",
		"./dangling":    "it links to /opt/uninstalled",
		"npx -y server": `its arguments as "args"`,
	} {
		s.SetServer(name, fields{"command": command})
		s.call("echo").WantExit(primetest.ExitUnreachable).WantStderr(cause)
	}
}

func TestServerGetsTheDesktopAndMirrorsButNoCredential(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	passed := []string{"DISPLAY", "XDG_RUNTIME_DIR", "DOCKER_HOST", "npm_config_registry", "UV_INDEX_URL", "SSH_AUTH_SOCK", "JAVA_HOME"}
	for _, variable := range passed {
		s.Env[variable] = "/of/" + variable
	}
	s.Env["npm_config__authToken"], s.Env["UV_PUBLISH_TOKEN"] = secretValue, secretValue
	s.Env["PIP_INDEX_URL"] = "https://me:" + secretValue + "@mirror.invalid/simple"

	env := s.Report(name).Env
	for _, variable := range passed {
		primetest.WantEqual(t, variable, env[variable], s.Env[variable])
	}
	primetest.WantEqual(t, "PIP_INDEX_URL", env["PIP_INDEX_URL"], "https://mirror.invalid/simple")
	for variable, value := range env {
		primetest.WantNone(t, variable+"="+value, secretValue)
	}
}

func TestStderrShowsOnATerminalWhileAServerWaits(t *testing.T) {
	s := newScene(t, stdio2025)
	s.Env["TERM"] = "xterm"
	approval := filepath.Join(s.Dir, "approved")
	s.SetServer(name, fields{"command": s.WriteScript("serve", strings.Join([]string{
		`echo "Sign in at https://idp.invalid/device" >&2`,
		`printf "Waiting for approval: " >&2`,
		`until test -e approved; do sleep 0.05; done`,
		s.launcher(),
	}, "\n"))})
	term := s.Terminal("mcp", "call", name, "say", "text=hello").Expect("https://idp.invalid/device", "Waiting for approval:")
	s.WriteFile(approval, "")
	term.Expect("hello").WantExit(0)
}

func TestCallTimeoutShowsTheEndOfStderr(t *testing.T) {
	primetest.Slow(t)
	s := newScene(t, stdio2025)
	// The server answers all but a call, for which it wants a sign-in.
	s.SetServer(name, fields{"callTimeoutMs": 3000, "command": s.WriteScript("serve", `
while read -r message; do
  case $message in
    *tools/call*) echo "Sign in at https://idp.invalid/device" >&2 ;;
    *) printf '%s\n' "$message" ;;
  esac
done | `+s.launcher())})
	s.call("echo").WantExit(primetest.ExitUnknown).WantStderr("https://idp.invalid/device")
}

func TestServerStartsAfterItsCallersDirectoryIsDeleted(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{}, fields{"cwd": s.Home})
	s.AddStdio("anywhere", script{})
	s.SetServer("needy", fields{"command": "sh", "args": []string{"-c", "touch here"}})
	h := s.live()
	primetest.Check(t, os.Remove(s.Dir))

	primetest.WantEqual(t, "directory", h.report().Cwd, s.Home)
	_, err := h.Call(h.ctx, "anywhere", "echo", json.RawMessage("{}"), nil)
	primetest.Check(t, err)
	_, err = h.Call(h.ctx, "needy", "echo", json.RawMessage("{}"), nil)
	wantError(t, err, host.CodeStartup, "working directory that has been deleted")
}
