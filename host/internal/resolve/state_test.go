package resolve

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/registry"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/plugins/builtin"
)

func viewOf(t *testing.T, files map[string]string, env ...string) *View {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	s := store.Open(dir)
	caller := Caller{Dir: dir, Env: append([]string{}, env...), Warn: func(string) {}}
	return New(s, &registry.Registry{Store: s, Builtins: builtin.Infos()}).View(caller, nil)
}

func TestState(t *testing.T) {
	const (
		url       = `"url":"https://birch.example/mcp"`
		grant     = `{"mcp:s":{"type":"oauth","access":"a","refresh":"r","expires":1,"endpoint":"https://birch.example/mcp"}}`
		lapsed    = `{"mcp:s":{"type":"oauth","access":"a","expires":1,"endpoint":"https://birch.example/mcp"}}`
		elsewhere = `{"mcp:s":{"type":"oauth","access":"a","endpoint":"https://cedar.example/mcp"}}`
	)
	record := func(status string) string {
		return `{"version":1,"connections":{"s":{"connectionId":"s","serviceId":"s","endpoint":"https://birch.example/mcp","label":"s","updatedAt":1,"status":"` + status + `"}}}`
	}
	for _, test := range []struct {
		name, entry, auth, records string
		status                     Status
		obstacle                   failure.Code
		next                       failure.RemedyKind
	}{
		{name: "never used", entry: `"command":"x"`, status: Pending},
		{name: "switched off, and bad too", entry: `"command":"x","url":"y","enabled":false`, status: Disabled, obstacle: failure.Disabled, next: failure.Enable},
		{name: "a command and a url", entry: `"command":"x",` + url, status: Broken, obstacle: failure.InvalidSettings, next: failure.EditSettings},
		{name: "an unknown plugin", entry: `"type":"pigeon"`, status: Broken, obstacle: failure.InvalidSettings, next: failure.InstallPlugin},
		{name: "an unset variable", entry: url + `,"bearerTokenEnvVar":"UNSET"`, status: NotConnected, obstacle: failure.Credentials, next: failure.SetVariables},
		{name: "a set variable", entry: url + `,"bearerTokenEnvVar":"SET"`, status: Pending},
		{name: "an unset variable with a default", entry: `"command":"x","env":{"A":{"env":"UNSET","default":"a"}}`, status: Pending},
		{name: "no login", entry: url + `,"oauth":true`, status: NotConnected, next: failure.Login},
		{name: "a login that can be refreshed", entry: url + `,"oauth":true`, auth: grant, status: Pending},
		{name: "a login past refreshing", entry: url + `,"oauth":true`, auth: lapsed, status: Broken, next: failure.Login},
		{name: "a login for another address", entry: url + `,"oauth":true`, auth: elsewhere, status: Broken, obstacle: failure.Credentials, next: failure.Login},
		{name: "verified by Prime Agent", entry: url + `,"oauth":true`, auth: grant, records: record("connected"), status: Connected},
		{name: "rejected with a login", entry: url + `,"oauth":true`, auth: grant, records: record("error"), status: Broken, next: failure.Login},
		{name: "rejected with no credential", entry: url, records: record("error"), status: NotConnected, next: failure.Login},
	} {
		t.Run(test.name, func(t *testing.T) {
			files := map[string]string{"settings.json": `{"mcpServers":{"s":{` + test.entry + `}}}`, "auth.json": test.auth, "mcp-connections.json": test.records}
			target, err := viewOf(t, files, "SET=value").Find("s")
			if err != nil {
				t.Fatal(err)
			}
			state, err := target.State()
			obstacle, next := cmp.Or(state.Obstacle, &failure.Error{}), cmp.Or(state.Next, &failure.Error{})
			if err != nil || state.Status != test.status || obstacle.Code != test.obstacle || next.RemedyKind() != test.next {
				t.Errorf("got %s, obstacle %q, next %q, %v", state.Status, obstacle.Code, next.RemedyKind(), err)
			}
		})
	}
}

func TestWhatCallsForANewConnection(t *testing.T) {
	identity := func(entry string) string {
		target, err := viewOf(t, map[string]string{"settings.json": `{"mcpServers":{"s":{"command":"x"` + entry + `}}}`}).Find("s")
		if err != nil {
			t.Fatal(err)
		}
		return target.Identity()
	}
	for change, differs := range map[string]bool{
		`,"args":["a"]`:                   true,
		`,"cwd":"/a"`:                     true,
		`,"env":{"A":"b"}`:                true,
		`,"protocolVersion":"2025-06-18"`: true,
		`,"disabledTools":["a"]`:          false,
		`,"callTimeoutMs":5`:              false,
		`,"type":"stdio"`:                 false,
	} {
		if got := identity(change) != identity(""); got != differs {
			t.Errorf("with %s, the identity differs: %v", change, got)
		}
	}
}
