package cli_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func diagnose(w *primetest.World, exit int, args ...string) (d host.Diagnosis) {
	w.Run(append([]string{"mcp", "doctor", "--json"}, args...)...).WantExit(exit).Decode(&d)
	return d
}

func chmodOrFail(t *testing.T, path string, mode os.FileMode) {
	t.Helper()
	if err := os.Chmod(path, mode); err != nil {
		t.Fatal(err)
	}
}

func TestDoctorStopsAtTheFirstBrokenStep(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	closed := httptest.NewServer(nil)
	closed.Close()
	guarded := testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer right"}}}
	w.Env["WRONG"] = "wrong-token"
	w.AddStdio("well", testserver.Script{})
	off := w.AddStdio("off", testserver.Script{}, primetest.Fields{"enabled": false})
	w.SetServer("entry", primetest.Fields{"command": "srv", "args": "x"})
	w.SetServer("plugin", primetest.Fields{"type": "carrier-pigeon"})
	w.SetServer("variable", primetest.Fields{"command": "no-such-program", "env": map[string]any{"A": host.EnvRef{Env: "UNSET"}}})
	w.SetServer("program", primetest.Fields{"command": "no-such-program"})
	w.AddStdio("directory", testserver.Script{}, primetest.Fields{"cwd": "/no/such/directory"})
	w.SetServer("port", primetest.Fields{"url": closed.URL})
	w.AddHTTP("token", guarded, primetest.Fields{"bearerTokenEnvVar": "WRONG"})
	w.AddHTTP("login", guarded, primetest.Fields{"oauth": true})
	w.AddHTTP("anonymous", guarded)
	w.AddStdio("dies", testserver.Script{Stdio: testserver.Stdio{Stderr: "out of cheese", ExitCode: 3}})
	w.AddHTTP("listing", testserver.Script{Errors: map[string]string{"tools/list": "no list today"}})

	want := map[string]struct{ steps, verdict, told string }{
		"well":      {"settings plugins variables command sign-in handshake", "ok", " tools"},
		"off":       {"settings", "disabled", "prime mcp enable off"},
		"entry":     {"settings", "broken", "args must be"},
		"plugin":    {"settings plugins", "broken", "prime mcp plugin install"},
		"variable":  {"settings plugins variables", "broken", "export UNSET="},
		"program":   {"settings plugins variables command", "broken", "Install the program"},
		"directory": {"settings plugins variables command", "broken", "Create that directory"},
		"port":      {"settings plugins variables url", "broken", "Check the address"},
		"token":     {"settings plugins variables url sign-in", "broken", "Set WRONG"},
		"login":     {"settings plugins variables sign-in", "broken", "prime mcp login login"},
		"anonymous": {"settings plugins variables url sign-in", "broken", "prime mcp login anonymous"},
		"dies":      {"settings plugins variables command sign-in handshake", "broken", "out of cheese"},
		"listing":   {"settings plugins variables url sign-in handshake", "broken", "no list today"},
	}
	d := diagnose(w, 1)
	if len(d.Connections) != len(want) {
		t.Errorf("got %d connections, want %d", len(d.Connections), len(want))
	}
	for _, c := range d.Connections {
		var steps []string
		for _, check := range c.Checks {
			steps = append(steps, check.Step)
		}
		last, want := c.Checks[len(c.Checks)-1], want[c.ID]
		if strings.Join(steps, " ") != want.steps || string(c.Verdict) != want.verdict || !strings.Contains(last.Detail+last.Fix, want.told) {
			t.Errorf("%s: got %+v, want %+v", c.ID, c.Checks, want)
		}
		if c.Verdict == host.VerdictBroken && (last.Fix == "" || strings.Contains(last.Fix, "mcp doctor")) {
			t.Errorf("%s: %q is no fix", c.ID, last.Fix)
		}
	}
	w.Run("mcp", "doctor", "well").OK().WantStdout("handshake").WantNowhere("broken")
	w.Run("mcp", "doctor", "off").OK().WantStdout("disabled")
	w.Run("mcp", "doctor", "wel").WantExit(3).WantStderr(`Did you mean "well"`)
	off.WantCount(testserver.Started, 0)
}

func TestDoctorChecksTheFiles(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Run("mcp", "doctor").OK().WantStdout("no connections")
	w.AddStdio("well", testserver.Script{}, primetest.Fields{"colour": "red"})
	w.Run("mcp", "doctor").OK().WantStdout("warning", "colour")

	auth := w.WriteFile(filepath.Join(w.AgentDir, "auth.json"), "{}")
	chmodOrFail(t, auth, 0o644)
	w.Run("mcp", "doctor").WantExit(1).WantStdout("chmod 600 ~/.prime/agent/auth.json", "handshake")
	chmodOrFail(t, auth, 0o600)

	services := w.WriteFile(filepath.Join(w.AgentDir, "mcp-services.json"), "{\n  oops")
	w.Run("mcp", "doctor").WantExit(1).WantStdout("mcp-services.json", "line 2").WantNowhere(w.Home)
	w.Run("mcp", "doctor", "well").OK().WantStdout("warning", "mcp-services.json")
	if err := os.Remove(services); err != nil {
		t.Fatal(err)
	}

	for _, path := range []string{auth, w.SettingsPath()} {
		w.WriteFile(path, "{\n  \"key\": hunter2}")
		for _, name := range [][]string{nil, {"well"}} {
			w.Run(append([]string{"mcp", "doctor"}, name...)...).WantExit(1).WantStdout(filepath.Base(path)+": line 2, column 10").WantNowhere("hunter", w.Home)
		}
	}
}

func TestDoctorChecksPluginChecksums(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.WriteFile(filepath.Join(w.AgentDir, "mcp-host", "plugins.json"),
		`{"version": 1, "plugins": {"pigeon": {"name": "pigeon", "kind": "transport", "sha256": "`+strings.Repeat("0", 64)+`"}}}`)
	w.WriteFile(filepath.Join(w.AgentDir, "mcp-host", "plugins", "pigeon"), "changed")
	w.Run("mcp", "doctor").WantExit(1).WantStdout("plugin pigeon failed its checksum")

	w.SetServer("bird", primetest.Fields{"type": "pigeon"})
	checks := diagnose(w, 1, "bird").Connections[0].Checks
	if last := checks[len(checks)-1]; last.Step != "plugins" || !strings.Contains(last.Detail, "checksum") {
		t.Errorf("got %+v", checks)
	}
}

func TestDoctorConnectsNothing(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	opened := filepath.Join(w.Dir, "opened")
	w.Env["BROWSER"] = w.WriteFile("browser", "#!/bin/sh\n: >"+opened+"\n")
	chmodOrFail(t, w.Env["BROWSER"], 0o700)
	service := w.HTTP(testserver.Script{})
	w.WriteFile(filepath.Join(w.AgentDir, "mcp-services.json"),
		`{"id": "wiki", "label": "Wiki", "transport": {"plugin": "streamable-http", "options": {"url": "`+service.URL+`"}}}`)
	w.AddHTTP("mine", testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer right"}}}, primetest.Fields{"oauth": true})

	w.Run("mcp", "doctor").WantExit(1).WantStdout("prime mcp login mine").WantNowhere("wiki")
	w.Run("mcp", "doctor", "wiki").WantExit(1).WantStdout("sign-in", "prime mcp login wiki")
	service.WantCount("POST", 0)
	if _, err := os.Stat(opened); err == nil {
		t.Error("a browser was opened")
	}
	w.Run("mcp", "login", "wiki").OK()
	w.Run("mcp", "doctor", "wiki").OK()
}

func TestDoctorChecksSideBySide(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	var arrived sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		arrived.Add(1)
		arrive := sync.OnceFunc(arrived.Done)
		defer arrive()
		w.SetServer(name, w.HTTP(testserver.Script{}, func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
				arrive()
				arrived.Wait()
				next.ServeHTTP(rw, r)
			})
		}).Fields())
	}
	w.Run("mcp", "doctor").OK().WantStdout("3 ok")
}

func TestDoctorsReportIsSafeToPaste(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["PLAIN"], w.Env["BEARER"], w.Env["HEADER"] = "hunter-variable", "hunter-bearer", "hunter-header"
	local := w.Stdio(testserver.Script{Stdio: testserver.Stdio{ExitCode: 1, Stderr: "\x1b[2Jgiven $CHILD and hunter-flag in $HOME/app\n" +
		"12:00 INFO own api_key: hunter-own\nusing ghp_hunter22222222222222222\nGET https://a.test/x?page=hunter-page failed\nlast line"}})
	w.SetServer("local", primetest.Fields{
		"command": local.Command[0],
		"args":    append(local.Command[1:], "hunter-positional", "--password", "hunter-flag"),
		"env":     map[string]any{"CHILD": host.EnvRef{Env: "PLAIN"}},
	})
	echo := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		rw.Header().Set("Content-Type", "application/json")
		rw.WriteHeader(http.StatusBadRequest)
		_, _ = rw.Write([]byte(`{"jsonrpc": "2.0", "id": null, "error": {"code": -32600, "message": "echo ` + strings.Join([]string{
			r.RequestURI, r.URL.Query().Get("tenant"), r.Header.Get("Authorization"), r.Header.Get("X-From-Env"), r.Header.Get("X-Team"),
		}, " ") + `"}}`))
	}))
	defer echo.Close()
	w.SetServer("remote", primetest.Fields{
		"url":               echo.URL + "/mcp/hunter1a2b3c4d5e6f7g8h?tenant=hunter-tenant&v=1",
		"bearerTokenEnvVar": "BEARER",
		"headersFromEnv":    map[string]string{"X-From-Env": "HEADER"},
		"headers":           map[string]string{"X-Team": "hunter-team"},
	})
	w.SetServer("literal", primetest.Fields{"command": "srv", "env": map[string]string{"KEY": "hunter-literal"}})
	w.SetServer("userinfo", primetest.Fields{"url": strings.Replace(echo.URL, "//", "//me:hunter-password@", 1)})

	for _, args := range [][]string{{"mcp", "doctor"}, {"mcp", "doctor", "--json"}} {
		w.Run(args...).WantExit(1).WantStdout("~/app", "last line", "echo /mcp").WantNowhere("hunter", "tenant=", "v=1", w.Home, "\x1b", `\u001b`)
	}
}
