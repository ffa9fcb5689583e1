package host_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestStateIsReadFromFilesAlone(t *testing.T) {
	const (
		url    = "https://birch.example/mcp"
		oauth  = `{"url":"` + url + `","oauth":true}`
		future = `"expires":99999999999999`
	)
	grant := func(fields string) string { return `{"type":"oauth","access":"a",` + fields + `}` }
	record := func(id, endpoint, status string) string {
		return fmt.Sprintf(`{"connectionId":%[1]q,"serviceId":%[1]q,"endpoint":%q,"label":"L","status":%q,"createdAt":1,"updatedAt":2}`, id, endpoint, status)
	}
	for _, c := range []struct {
		name, id, entry, grant, record string
		want                           host.Status
	}{
		{"a local server that never ran", "birch", `{"command":"x"}`, "", "", host.StatusPending},
		{"timeouts as JavaScript may write them", "birch", `{"command":"x","callTimeoutMs":3e4,"startupTimeoutMs":1500.0}`, "", "", host.StatusPending},
		{"a disabled server", "birch", `{"command":"x","enabled":false}`, "", "", host.StatusDisabled},
		{"a bad entry", "birch", `{"command":"x","args":"y"}`, "", "", host.StatusError},
		{"an unset variable", "birch", `{"url":"` + url + `","bearerTokenEnvVar":"UNSET"}`, "", "", host.StatusNotConnected},
		{"no grant", "birch", oauth, "", "", host.StatusNotConnected},
		{"a grant alone", "birch", oauth, grant(`"endpoint":"` + url + `",` + future), "", host.StatusPending},
		{"Prime Agent's verification", "birch", oauth, grant(`"endpoint":"` + url + `",` + future), record("birch", url, "connected"), host.StatusConnected},
		{"a verification of another endpoint", "birch", oauth, grant(`"endpoint":"` + url + `",` + future), record("birch", url+"2", "connected"), host.StatusPending},
		{"a grant bound elsewhere", "birch", oauth, grant(`"endpoint":"` + url + `/",` + future), "", host.StatusError},
		{"an unbound grant", "birch", oauth, grant(`"tokenEndpoint":"https://birch.example/token",` + future), "", host.StatusError},
		{"an expired grant", "birch", oauth, grant(`"endpoint":"` + url + `","expires":1,"refresh":null`), "", host.StatusError},
		{"an expired grant that can be refreshed", "birch", oauth, grant(`"endpoint":"` + url + `","expires":1,"refresh":"r"`), "", host.StatusPending},
		{"an old grant of a reserved name", "linear", "", grant(`"tokenEndpoint":"https://mcp.linear.app/token",` + future), "", host.StatusPending},
		{"an old grant from another origin", "linear", "", grant(`"tokenEndpoint":"https://birch.example/token",` + future), "", host.StatusError},
		{"a service", "notion", "", "", "", host.StatusNotConnected},
		{"a disabled service", "notion", `{"enabled":false}`, "", "", host.StatusDisabled},
		{"a service that needs setup", "databricks-sql", "", "", "", host.StatusSetupRequired},
		{"an account of a dropped service", "gone", "", grant(`"endpoint":"` + url + `",` + future), record("gone", url, "connected"), host.StatusConnected},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := primetest.New(t)
			write := func(name, format, value string) {
				if value != "" {
					w.WriteFile(filepath.Join(w.AgentDir, name), fmt.Sprintf(format, c.id, value))
				}
			}
			write("settings.json", `{"mcpServers":{%q:%s}}`, c.entry)
			write("auth.json", `{"mcp:%s":%s}`, c.grant)
			write("mcp-connections.json", `{"version":1,"connections":{%q:%s}}`, c.record)
			wantStatus(t, newHost(t, w), c.id, c.want)
			if _, err := os.Stat(filepath.Join(w.AgentDir, "mcp-host")); err == nil {
				t.Error("a lookup wrote to the agent directory")
			}
		})
	}
}

func TestConnectedLastsOnlyWhileSettingsAndCredentialDo(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["TOKEN"] = "first-token"
	bearer := primetest.Fields{"bearerTokenEnvVar": "TOKEN"}
	server := w.AddHTTP("web", testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer first-token"}}}, bearer)
	h := newHost(t, w)
	wantStatus(t, h, "web", host.StatusPending)

	tools := must(h.Tools(t.Context(), "web"))(t)
	if row := wantStatus(t, h, "web", host.StatusConnected); *row.ToolCount != len(tools) || row.VerifiedAt == 0 {
		t.Errorf("got %+v, want a time and %d tools", row, len(tools))
	}

	w.SetServer("web", server.Fields(), bearer, primetest.Fields{"headers": map[string]string{"X-Team": "a"}})
	wantStatus(t, h, "web", host.StatusPending)
	must(h.Call(t.Context(), "web", "echo", nil, nil))(t)
	wantStatus(t, h, "web", host.StatusConnected)

	w.Env["TOKEN"] = "second-token"
	h = inWorld(h, w)
	wantStatus(t, h, "web", host.StatusPending)
	_, err := h.Tools(t.Context(), "web")
	wantCode(t, err, host.CodeCredentials)
	if row := wantStatus(t, h, "web", host.StatusError); row.LastError != "http-unauthorized" || row.ToolCount != nil {
		t.Errorf("got %+v", row)
	}
}

func TestRecordsHoldOnlyWhatPrimeAgentKnows(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("local", testserver.Script{})
	must(newHost(t, w).Verify(t.Context(), "local"))(t)

	var file map[string]json.RawMessage
	var records map[string]map[string]any
	text := w.ReadFile(filepath.Join(w.AgentDir, "mcp-connections.json"))
	if json.Unmarshal([]byte(text), &file) != nil || json.Unmarshal(file["connections"], &records) != nil || len(file) != 2 || string(file["version"]) != "1" {
		t.Fatalf("got %s", text)
	}
	got := strings.Join(slices.Sorted(maps.Keys(records["local"])), " ")
	if want := "connectionId createdAt endpoint label serviceId status toolCount updatedAt verifiedAt"; got != want {
		t.Errorf("got the fields %s, want %s", got, want)
	}
}

func TestRecordsOfAnotherVersionAreLeftAloneAndFailNoCall(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("local", testserver.Script{})
	const newer = `{"version":2,"connections":{}}`
	path := w.WriteFile(filepath.Join(w.AgentDir, "mcp-connections.json"), newer)
	h := newHost(t, w)

	must(h.Call(t.Context(), "local", "echo", nil, nil))(t)
	_, err := h.Connections()
	wantCode(t, err, host.CodeInvalidSettings)
	if got := w.ReadFile(path); got != newer {
		t.Errorf("the file became %s", got)
	}
}

func TestServiceWithoutSignInIsConnectedByAPersonOnly(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.HTTP(testserver.Script{})
	w.WriteFile(filepath.Join(w.AgentDir, "mine.json"), `{"id":"birch","label":"Birch","description":"Trees","transport":{"plugin":"streamable-http","options":{"url":"`+server.URL+`"}}}`)
	w.WriteFile(w.SettingsPath(), `{"mcpCatalogSources":["mine.json"]}`)
	h := newHost(t, w)

	_, err := h.Tools(t.Context(), "birch")
	wantCode(t, err, host.CodeCredentials)
	server.WantCount("POST", 0)

	must(h.Login(t.Context(), "birch", nil))(t)
	wantStatus(t, h, "birch", host.StatusConnected)
	must(h.Call(t.Context(), "birch", "echo", nil, nil))(t)

	if err := h.Logout(t.Context(), "birch"); err != nil {
		t.Fatal(err)
	}
	wantStatus(t, h, "birch", host.StatusNotConnected)
	_, err = h.Call(t.Context(), "birch", "echo", nil, nil)
	wantCode(t, err, host.CodeCredentials)
}

func TestStaticTokenOfPrimeAgentServesAServiceThatNeedsAKey(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.HTTP(testserver.Script{HTTP: testserver.HTTP{Require: map[string]string{"Authorization": "Bearer pasted-token"}}})
	w.WriteFile(filepath.Join(w.AgentDir, "mcp-services.json"), `{"id":"cedar","label":"Cedar","description":"Trees",
		"transport":{"plugin":"streamable-http","options":{"url":"`+server.URL+`"}},
		"auth":{"plugin":"bearer-env","options":{"variable":"{token}"}},
		"setup":{"kind":"api-key","reason":"It needs a key.","fields":[{"id":"token","label":"Key","secret":true}]}}`)
	h := newHost(t, w)
	wantStatus(t, h, "cedar", host.StatusSetupRequired)

	w.WriteFile(filepath.Join(w.AgentDir, "auth.json"), `{"mcp:cedar":{"type":"mcp_static_token","endpoint":"`+server.URL+`","bearer":"pasted-token"}}`)
	must(h.Call(t.Context(), "cedar", "echo", nil, nil))(t)
	wantStatus(t, h, "cedar", host.StatusConnected)
	want := `{"type":"http","url":"` + server.URL + `","credentialSource":"static-token"}`
	if got := must(h.KernelConfig("cedar"))(t); string(got) != want {
		t.Errorf("the kernel is told %s, want %s", got, want)
	}
}
