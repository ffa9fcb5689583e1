package host_test

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func update(t *testing.T, h *host.Host, id string, change func(*host.Server)) error {
	t.Helper()
	_, err := h.UpdateServer(t.Context(), id, func(s *host.Server) error {
		change(s)
		return nil
	})
	return err
}

func TestUpdateOfAHandWrittenEntry(t *testing.T) {
	const url = "https://birch.example/mcp"
	readOnly := func(s *host.Server) { s.ReadOnly = true }
	for _, c := range []struct {
		name, id, before string
		change           func(*host.Server)
		// after is the entry, unless refusal is part of the error.
		after, refusal string
	}{
		{
			name: "comments and unknown members", id: "db",
			before: `{"command": /* why */ "cat", "env": {"PORT": 8080 /* usual */, "A": "1"}, "note": 1e3}`,
			change: func(s *host.Server) { s.Env["A"] = host.EnvRef{Value: "2"} },
			after:  `{"command": /* why */ "cat", "env": {"PORT": 8080 /* usual */, "A": "2"}, "note": 1e3}`,
		},
		{
			name: "another case", id: "db",
			before: `{"type": "stdio", "command": "cat", "readonly": true, "disabledtools": ["a"]}`,
			change: func(s *host.Server) { s.ReadOnly, s.DisabledTools = false, []string{"b"} },
			after:  `{"type": "stdio", "command": "cat", "disabledtools": ["b"]}`,
		},
		{
			name: "a revision that only the server knows", id: "db",
			before: `{"command": "cat", "protocolVersion": "2099-01-01"}`,
			change: func(s *host.Server) { s.Command = "tac" },
			after:  `{"command": "tac", "protocolVersion": "2099-01-01"}`,
		},
		{
			name: "a command becomes a url", id: "db",
			before: `{"type": "stdio", "command": "cat"}`,
			change: func(s *host.Server) { s.Command, s.URL = "", url },
			after:  `{"type": "http", "url": "` + url + `"}`,
		},
		{
			name: "a url becomes a command", id: "db",
			before: `{"type": "sse", "url": "` + url + `"}`,
			change: func(s *host.Server) { s.Command, s.URL = "cat", "" },
			after:  `{"type": "stdio", "command": "cat"}`,
		},
		{
			name: "a url beside a command", id: "db", before: `{"command": "cat"}`,
			change: func(s *host.Server) { s.URL = url }, refusal: "prime mcp add db --force",
		},
		{
			name: "a secret is taken out", id: "db",
			before: `{"command": "cat", "env": {"API_KEY": "abc123def456ghi789"}}`,
			change: func(s *host.Server) { s.Env["API_KEY"] = host.EnvRef{Env: "API_KEY"} },
			after:  `{"command": "cat", "env": {"API_KEY": {"env":"API_KEY"}}}`,
		},
		{name: "a mistyped member", id: "db", before: `{"command": "cat", "args": "-x"}`, change: readOnly, refusal: "args must be an array"},
		{name: "no object", id: "db", before: `"cat"`, change: readOnly, refusal: "must be a JSON object"},
		{name: "a reserved name", id: "linear", before: `{"enabled": false}`, change: readOnly, after: `{"enabled": false, "readOnly": true}`},
		{
			name: "a reserved name's url", id: "linear", before: `{"enabled": false}`,
			change: func(s *host.Server) { s.URL = url }, refusal: "--service linear",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := primetest.New(t)
			settings := func(entry string) string { return fmt.Sprintf(`{"mcpServers": {/* mine */ %q: %s}}`, c.id, entry) }
			w.WriteFile(w.SettingsPath(), settings(c.before))
			err := update(t, newHost(t, w), c.id, c.change)
			if c.refusal != "" {
				e, _ := err.(*host.Error) //nolint:errorlint // The host does not wrap it.
				if e == nil {
					t.Fatalf("got %v, want a refusal", err)
				}
				primetest.WantContains(t, e.Message+e.Hint, c.refusal)
				primetest.WantEqual(t, "the settings", w.ReadFile(w.SettingsPath()), settings(c.before))
				return
			}
			primetest.Check(t, err)
			compact := strings.NewReplacer(" ", "", "\n", "").Replace
			primetest.WantEqual(t, "the settings", compact(w.ReadFile(w.SettingsPath())), compact(settings(c.after)))
		})
	}
}

func TestEnableFindsTheSwitchInAnotherCase(t *testing.T) {
	w := primetest.New(t)
	w.SetServer("db", primetest.Fields{"command": "cat", "Enabled": false})
	h := newHost(t, w)
	primetest.Check(t, h.SetEnabled(t.Context(), "db", true))
	wantStatus(t, h, "db", host.StatusPending)
}

func TestUpdateOfAFurtherAccountOnlyNarrowsIt(t *testing.T) {
	const url = "https://birch.example/mcp"
	w := primetest.New(t)
	w.SetServer("db", primetest.Fields{"url": url})
	addFurtherAccount(w, url)
	h := newHost(t, w)

	primetest.Check(t, update(t, h, "db-2", func(s *host.Server) { s.ReadOnly = true }))
	primetest.WantEqual(t, "the account", must(h.Server("db-2"))(t).ReadOnly, true)
	primetest.WantEqual(t, "the server", must(h.Server("db"))(t).ReadOnly, false)
	err := update(t, h, "db-2", func(s *host.Server) { s.URL = url + "2" })
	primetest.WantContains(t, wantCode(t, err, host.CodeUsage).Hint, "prime mcp set db")
}

func TestChangedSettingsReachAnOpenConnection(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.AddStdio("db", testserver.Script{Era: testserver.Legacy})
	h := newSharedHost(t, w)
	must(h.Call(t.Context(), "db", "write", nil, nil))(t)

	for _, narrow := range []func(*host.Server){
		func(s *host.Server) { s.DisabledTools = []string{"wr*"} },
		func(s *host.Server) { s.DisabledTools, s.ReadOnly = nil, true },
	} {
		primetest.Check(t, update(t, h, "db", narrow))
		_, err := h.Call(t.Context(), "db", "write", nil, nil)
		wantCode(t, err, host.CodeExcluded)
	}
	server.WantCount(testserver.Started, 1)

	primetest.Check(t, update(t, h, "db", func(s *host.Server) { s.ReadOnly, s.Roots = false, []string{w.Home} }))
	primetest.WantContains(t, string(must(h.Call(t.Context(), "db", "ask", []byte(`{"method":"roots/list"}`), nil))(t)), "file://"+w.Home)
}

func TestChangedTLSReachesAnOpenConnection(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	handler := testserver.New(testserver.Script{})
	web := httptest.NewTLSServer(handler)
	defer web.Close()
	defer handler.Close()
	ca := w.WriteFile(filepath.Join(w.Home, "ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})))
	w.SetServer("web", primetest.Fields{"url": web.URL, "tls": map[string]string{"ca": ca}})
	h := newSharedHost(t, w)

	must(h.Tools(t.Context(), "web"))(t)
	primetest.Check(t, update(t, h, "web", func(s *host.Server) { s.TLS = nil }))
	_, err := h.Tools(t.Context(), "web")
	primetest.WantContains(t, fmt.Sprint(err), "certificate")
}

func TestStoredCommandRunsAgainOnlyAfterARejection(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.AddHTTP("web", testserver.Script{HTTP: testserver.HTTP{Faults: []testserver.Fault{
		{On: "tools/call", Skip: 1, Times: 1, Response: testserver.Response{Status: 403}},
		{On: "tools/call", Skip: 2, Times: 1, Response: testserver.Response{Status: 401}},
	}}}, primetest.Fields{"bearerTokenEnvVar": "KEY"})
	runs := w.WriteFile(filepath.Join(w.Home, "runs"), "")
	h := newHost(t, w)
	primetest.Check(t, h.SetSecretCommand(t.Context(), "KEY", []string{"sh", "-c", `echo >>"$0"; echo key-$$`, runs}))
	wantRuns := func(n int) {
		t.Helper()
		primetest.WantEqual(t, "the command's runs", len(w.ReadFile(runs)), n)
	}

	must(h.Connections())(t)
	wantRuns(0)
	must(h.Call(t.Context(), "web", "write", nil, nil))(t)
	_, err := h.Call(t.Context(), "web", "write", nil, nil)
	wantCode(t, err, host.CodeCredentials) // A 403 for one tool says nothing of the key.
	must(h.Call(t.Context(), "web", "write", nil, nil))(t)
	wantRuns(1)
	must(h.Call(t.Context(), "web", "write", nil, nil))(t)
	wantRuns(2)
	server.WantCount(testserver.Write, 3)
}

func TestCatalogFileIsAddedAndRemoved(t *testing.T) {
	w := primetest.New(t)
	const before = "{\n  // mine\n  \"theme\": \"dark\"\n}\n"
	const content = `{"version":1,"services":[{"id":"birch","label":"Birch","description":"Trees.","transport":{"plugin":"streamable-http","options":{"url":"https://birch.example/mcp"}}}]}`
	w.WriteFile(w.SettingsPath(), before)
	w.WriteFile(filepath.Join(w.Dir, "team.json"), content)
	w.WriteFile(filepath.Join(w.Dir, "clash.json"), content)
	w.WriteFile(filepath.Join(w.Dir, "broken.json"), "{")
	h := newHost(t, w)

	for range 2 {
		primetest.WantEqual(t, "the services", fmt.Sprint(must(h.AddCatalog(t.Context(), "team.json"))(t)), "[birch]")
	}
	must(h.Service("birch"))(t)
	for _, file := range []string{"clash.json", "broken.json", "missing.json"} {
		_, err := h.AddCatalog(t.Context(), file)
		primetest.WantContains(t, wantCode(t, err, host.CodeUsage).Message, file)
	}
	primetest.WantEqual(t, "the files listed", strings.Count(w.ReadFile(w.SettingsPath()), ".json"), 1)

	primetest.Check(t, os.Remove(filepath.Join(w.Dir, "team.json")))
	primetest.Check(t, h.RemoveCatalog(t.Context(), "team.json"))
	primetest.WantEqual(t, "the settings", w.ReadFile(w.SettingsPath()), before)
	wantCode(t, h.RemoveCatalog(t.Context(), "team.json"), host.CodeNotFound)
}

func TestDoctorWarnsOfPrimeAgentOnlyWhereItIsUsed(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{}, refersTo("KEY"), primetest.Fields{"readOnly": true})
	h := newHost(t, w)
	primetest.Check(t, h.SetSecret(t.Context(), "KEY", "heron-at-dawn"))
	report := func() string { return fmt.Sprint(must(h.Doctor(t.Context(), ""))(t).Checks) }

	primetest.WantNone(t, report(), "Prime Agent")
	w.WriteFile(w.SettingsPath(), "// mine\n"+strings.Replace(w.ReadFile(w.SettingsPath()), "{", `{"theme":"dark",`, 1))
	primetest.WantContains(t, report(), "is not strict JSON", "db: Prime Agent itself ignores readOnly", "needs KEY in its environment")
}

// Each write rewrites the records of all connections, so one for each would cost their number squared.
func TestDoctorWritesItsRecordsTogether(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	for n := range 10 {
		w.AddStdio(fmt.Sprint("db", n), testserver.Script{})
	}
	h := newHost(t, w)
	must(h.Doctor(t.Context(), ""))(t)
	times := map[int64]bool{}
	for n := range 10 {
		times[wantStatus(t, h, fmt.Sprint("db", n), host.StatusConnected).VerifiedAt] = true
	}
	primetest.WantEqual(t, "the number of writes", len(times), 1)
}

func TestLiteralBearerTokenIsPointedToItsOwnFlag(t *testing.T) {
	s := host.Server{URL: "https://birch.example/mcp", Headers: map[string]string{"Authorization": "Bearer abc123def456ghi789"}}
	_, err := newHost(t, primetest.New(t)).AddServer(t.Context(), "birch", s, nil)
	e := wantCode(t, err, host.CodeUsage)
	primetest.WantContains(t, e.Hint, "--bearer-token-env-var VARIABLE")
	primetest.WantNone(t, e.Message+e.Hint, "abc123")
}
