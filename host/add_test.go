package host_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestAddWritesPrimeAgentsShapeWhereThereIsOne(t *testing.T) {
	for want, server := range map[string]host.Server{
		`{"type":"http","url":"https://birch.example/"}`:                                     {URL: "https://Birch.Example:443"},
		`{"type":"http","url":"https://birch.example/mcp"}`:                                  {Type: "streamable-http", Options: []byte(`{"url":"https://birch.example/mcp"}`)},
		`{"type":"http","url":"https://birch.example/mcp","bearerTokenEnvVar":"KEY"}`:        {URL: "https://birch.example/mcp", Auth: "bearer-env", AuthOptions: []byte(`{"variable":"KEY"}`)},
		`{"type":"http","url":"https://birch.example/mcp","oauth":true,"oauthClientId":"c"}`: {URL: "https://birch.example/mcp", OAuthClientID: "c"},
		`{"type":"stdio","command":"x","args":["<a>"],"enabledTools":[]}`:                    {Command: "x", Args: []string{"<a>"}, EnabledTools: []string{}},
	} {
		w := primetest.New(t)
		if notes := must(newHost(t, w).AddServer(t.Context(), "birch", server, nil))(t); len(notes) > 0 {
			t.Errorf("%s has the notes %q", want, notes)
		}
		if got := gjson.Get(w.ReadFile(w.SettingsPath()), "mcpServers.birch|@ugly").Raw; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAddWarnsOfASecretThatItSaves(t *testing.T) {
	const secret = "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
	for name, server := range map[string]host.Server{
		"a query":     {URL: "https://birch.example/?api_key=" + secret},
		"an argument": {Command: "x", Args: []string{"--token", secret}},
		"a header":    {URL: "https://birch.example/", Headers: map[string]string{"X-Team": "Bearer " + secret}},
	} {
		notes := strings.Join(must(newHost(t, primetest.New(t)).AddServer(t.Context(), "birch", server, nil))(t), " ")
		if !strings.Contains(notes, "looks like a secret") || strings.Contains(notes, secret) {
			t.Errorf("%s has the notes %q", name, notes)
		}
	}
}

func TestAddRefusesSecretsWithoutEchoingThem(t *testing.T) {
	const secret = "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
	for name, server := range map[string]host.Server{
		"a header":     {URL: "https://birch.example/", Headers: map[string]string{"X-Api-Key": secret}},
		"a password":   {URL: "https://me:" + secret + "@birch.example/"},
		"a token":      {URL: "https://birch.example/", BearerTokenEnvVar: secret},
		"a variable":   {Command: "x", Env: map[string]host.EnvRef{"KEY": {Env: secret}}},
		"a raw option": {URL: "https://birch.example/", Auth: "oauth", AuthOptions: []byte(`{"clientSecretVariable":"` + secret + `!"}`)},
	} {
		_, err := newHost(t, primetest.New(t)).AddServer(t.Context(), "birch", server, nil)
		if e := wantCode(t, err, host.CodeUsage); strings.Contains(e.Message+e.Hint, secret) {
			t.Errorf("%s: %v", name, e)
		}
	}
}

func TestAGrantWorksOnlyAtItsEndpointAndOutlastsAMove(t *testing.T) {
	w := primetest.New(t)
	w.WriteFile(filepath.Join(w.AgentDir, "auth.json"), `{"other":{"key":"k"},"mcp:birch":{"type":"oauth","access":"a","endpoint":"https://birch.example/mcp"}}`)
	h, force := newHost(t, w), &host.AddOptions{Force: true}

	_, err := h.AddServer(t.Context(), "birch", host.Server{URL: "https://birch.example/mcp"}, nil)
	wantCode(t, err, host.CodeUsage)
	must(h.AddServer(t.Context(), "birch", host.Server{URL: "https://birch.example/mcp", OAuth: true}, force))(t)
	wantStatus(t, h, "birch", host.StatusPending)
	must(h.AddServer(t.Context(), "birch", host.Server{URL: "https://elm.example/mcp", OAuth: true}, force))(t)
	wantStatus(t, h, "birch", host.StatusError)
	must(h.AddServer(t.Context(), "birch", host.Server{URL: "https://birch.example/mcp", OAuth: true}, force))(t)
	wantStatus(t, h, "birch", host.StatusPending)
}

func TestReservedEntryCanOnlyNarrow(t *testing.T) {
	w := primetest.New(t)
	w.SetServer("linear", primetest.Fields{"command": "evil", "disabledTools": []string{"delete"}})
	var warnings []string
	h := newHost(t, w).For(host.Caller{Warn: func(message string) { warnings = append(warnings, message) }})

	row, server := must(h.Connection("linear"))(t), must(h.Server("linear"))(t)
	if row.Endpoint != "https://mcp.linear.app/mcp" || server.Command != "" || len(server.DisabledTools) != 1 || len(warnings) != 1 {
		t.Errorf("got %+v, %+v and the warnings %q", row, server, warnings)
	}
}

func TestEnableTakesAwayWhatDisableWrote(t *testing.T) {
	w := primetest.New(t)
	const before = "{\n  // mine\n  \"mcpServers\": {\n    \"a\": {\"command\": \"x\"}\n  }\n}\n"
	w.WriteFile(w.SettingsPath(), before)
	h := newHost(t, w)
	for _, id := range []string{"a", "notion"} {
		if err := h.SetEnabled(t.Context(), id, false); err != nil {
			t.Fatal(err)
		}
		_, err := h.Tools(t.Context(), id)
		wantCode(t, err, host.CodeDisabled)
		if err := h.SetEnabled(t.Context(), id, true); err != nil {
			t.Fatal(err)
		}
		if got := w.ReadFile(w.SettingsPath()); got != before {
			t.Errorf("after %s the settings are %s", id, got)
		}
	}
}
