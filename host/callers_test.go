package host_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
	"github.com/prime-mcp/prime/plugins/builtin"
)

func newSharedHost(t *testing.T, w *primetest.World) *host.Host {
	t.Helper()
	h := must(host.New(&host.Options{AgentDir: w.AgentDir, Builtins: builtin.Infos(), Shared: true}))(t)
	t.Cleanup(func() { _ = h.Close() })
	return inWorld(h, w)
}

func withKey(h *host.Host, w *primetest.World, key string) *host.Host {
	return h.For(host.Caller{Dir: w.Dir, Env: append(w.Environ(), "KEY="+key)})
}

func TestCallersWithDifferentKeysKeepTheirOwnStatusAndListing(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{}, refersTo("KEY"))
	h := newSharedHost(t, w)
	callers := []*host.Host{withKey(h, w, "first"), withKey(h, w, "second")}
	for _, caller := range callers {
		must(caller.Tools(t.Context(), "db"))(t)
	}

	settled := h.Revision()
	for _, caller := range callers {
		wantStatus(t, caller, "db", host.StatusConnected)
		_, stored := caller.StoredListing("db")
		primetest.WantEqual(t, "whether a listing is stored", stored, true)
		primetest.Check(t, caller.CloseConnection(t.Context(), "db"))
		must(caller.Tools(t.Context(), "db"))(t)
	}
	primetest.WantEqual(t, "the revision", h.Revision(), settled)
	wantStatus(t, withKey(h, w, "third"), "db", host.StatusPending)

	primetest.Check(t, h.Logout(t.Context(), "db"))
	for _, caller := range callers {
		wantStatus(t, caller, "db", host.StatusPending)
	}
	primetest.WantEqual(t, "the listings left", len(must(os.ReadDir(filepath.Join(w.AgentDir, "mcp-host", "listings")))(t)), 0)
}

func TestRejectedKeyIsOneCallersConcern(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddHTTP("web", testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer right"}}}, primetest.Fields{"bearerTokenEnvVar": "KEY"})
	h := newSharedHost(t, w)
	right, wrong := withKey(h, w, "right"), withKey(h, w, "wrong")

	must(right.Tools(t.Context(), "web"))(t)
	_, err := wrong.Tools(t.Context(), "web")
	wantCode(t, err, host.CodeCredentials)
	wantStatus(t, right, "web", host.StatusConnected)
	wantStatus(t, wrong, "web", host.StatusError)

	// Prime Agent reads only the record, which a success must therefore reach.
	primetest.Check(t, h.CloseConnection(t.Context(), "web"))
	must(right.Tools(t.Context(), "web"))(t)
	primetest.WantContains(t, w.ReadFile(filepath.Join(w.AgentDir, "mcp-connections.json")), `"connected"`)
	wantStatus(t, wrong, "web", host.StatusError)
}

func TestKeysThatKeepChangingLeaveABoundedTrace(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{}, refersTo("KEY"))
	h := newHost(t, w)
	for n := range 12 {
		must(withKey(h, w, strings.Repeat("k", n+1)).Tools(t.Context(), "db"))(t)
	}
	primetest.WantEqual(t, "the listings", len(must(filepath.Glob(filepath.Join(w.AgentDir, "mcp-host", "listings", "*", "*")))(t)), 8)
	wantStatus(t, withKey(h, w, "k"), "db", host.StatusPending)
}

func TestServerStopsWhenItsStoredSecretChanges(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{}, refersTo("KEY"))
	var warnings []string
	h := newSharedHost(t, w).For(host.Caller{Dir: w.Dir, Env: w.Environ(), Warn: func(message string) { warnings = append(warnings, message) }})

	for _, key := range []string{"first", "second"} {
		primetest.Check(t, h.SetSecret(t.Context(), "KEY", key))
		must(h.Tools(t.Context(), "db"))(t)
	}
	if len(warnings) > 0 {
		t.Fatalf("warned: %q", warnings)
	}
	primetest.Eventually(t, "the copy with the old secret to stop", func() bool { return len(h.OpenConnections()) == 1 })
	primetest.Check(t, h.RemoveSecret(t.Context(), "KEY"))
	primetest.Eventually(t, "the copy with the removed secret to stop", func() bool { return len(h.OpenConnections()) == 0 })
}

func TestCommonPasswordLeavesOurOwnWordsAlone(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["DATABASE_URL"], w.Env["DB_PASSWORD"] = "postgres://app:postgres@localhost/x", "prime"
	w.AddStdio("postgres", testserver.Script{}, refersTo("DATABASE_URL", "DB_PASSWORD"))
	w.SetServer("broken", primetest.Fields{"command": "sh", "args": []string{"-c", "echo refused $DB_PASSWORD >&2"}}, refersTo("DB_PASSWORD"))
	h := newHost(t, w)

	_, err := h.Call(t.Context(), "postgres", "missing", nil, nil)
	e := wantCode(t, err, host.CodeNotFound)
	primetest.WantContains(t, e.Message+e.Hint, "postgres has no tool", "prime mcp tools postgres")

	_, err = h.Tools(t.Context(), "broken")
	e = wantCode(t, err, host.CodeStartup)
	primetest.WantContains(t, e.Message+e.Hint, "refused [REDACTED]", "prime mcp doctor broken")
}

func TestOrdinaryHeaderValueLeavesToolsAlone(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["TABLE"], w.Env["ZONE"], w.Env["PASS"] = "Customer", "Europe/Berlin", "Heron-at-dawn"
	w.AddHTTP("web", testserver.Script{Tools: []string{testserver.Tool("getCustomer", "Europe/Berlin Heron-at-dawn")}},
		primetest.Fields{"headersFromEnv": map[string]string{"X-Table": "TABLE", "X-Zone": "ZONE", "X-Api-Key": "PASS"}})

	tool := must(newHost(t, w).Tool(t.Context(), "web", "getCustomer"))(t)
	primetest.WantEqual(t, "the tool", tool.Name()+": "+tool.Description(), "getCustomer: Europe/Berlin [REDACTED]")
}

func TestSecretsInLessUsualPlacesAreRedacted(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["HTTPS_PROXY"] = "me:finch-at-noon@proxy.example:3128"
	w.Env["UV_INDEX_URL"] = "https://mirror.example/simple?token=wren-at-night"
	command := w.Stdio(testserver.Script{}).Command
	w.SetServer("db", primetest.Fields{"type": "stdio", "options": map[string]any{"command": command[0], "args": append(command[1:], "run", "--token", "heron-at-dawn")}})

	primetest.WantEqual(t, "the error", echoed(t, newHost(t, w), "db", "finch-at-noon wren-at-night heron-at-dawn"), "[REDACTED] [REDACTED] [REDACTED]")
}

func TestKernelConfigOfADisabledServerHoldsNoMisplacedKey(t *testing.T) {
	w := primetest.New(t)
	w.SetServer("birch", primetest.Fields{"url": "https://birch.example/mcp", "enabled": false, "bearerTokenEnvVar": "abc123def456ghi789"})
	primetest.WantNone(t, string(must(newHost(t, w).KernelConfig("birch"))(t)), "abc123")
}

// addFurtherAccount makes db-2 an account of the user's server db.
func addFurtherAccount(w *primetest.World, url string) {
	w.WriteFile(filepath.Join(w.AgentDir, "mcp-connections.json"),
		`{"version":1,"connections":{"db-2":{"connectionId":"db-2","serviceId":"db","status":"pending","endpoint":"`+url+`"}}}`)
}

func TestAccountCannotWidenItsServersToolsInTheKernel(t *testing.T) {
	const url = "https://birch.example/mcp"
	w := primetest.New(t)
	w.SetServer("db", primetest.Fields{"url": url, "enabledTools": []string{"read", "list_*", "get_row"}})
	w.SetServer("db-2", primetest.Fields{"enabledTools": []string{"read", "write", "list_rows", "get_*"}})
	addFurtherAccount(w, url)
	primetest.WantContains(t, string(must(newHost(t, w).KernelConfig("db-2"))(t)), `"enabledTools":["read","list_rows","get_row"]`)
}

func TestIdentifierInAVariableIsNoSecret(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["PROJECT_ID"], w.Env["BUCKET"] = "550e8400-e29b-41d4-a716-446655440000", "our-very-own-data-bucket"
	tool := testserver.Tool("read", "Reads s3://"+w.Env["BUCKET"]+"/"+w.Env["PROJECT_ID"])
	w.AddStdio("db", testserver.Script{Tools: []string{tool}}, refersTo("PROJECT_ID", "BUCKET"))
	primetest.WantEqual(t, "the tool", string(must(newHost(t, w).Tool(t.Context(), "db", "read"))(t)), tool)
}
