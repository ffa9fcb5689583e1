package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// unusedURL is saved and never dialled.
const unusedURL = "https://mcp.invalid/mcp"

func (s *scene) add(id string, flags ...string) *primetest.Process {
	s.t.Helper()
	return s.Start(append([]string{"mcp", "add", id, "--url", unusedURL}, flags...)...)
}

func (s *scene) ids() string {
	s.t.Helper()
	var rows []struct{ ConnectionID string }
	s.MCP("list", "--json").OK().Decode(&rows)
	var ids []string
	for _, row := range rows {
		ids = append(ids, row.ConnectionID)
	}
	return strings.Join(ids, " ")
}

const handWritten = `// My settings.
{
	"theme":   "dark", /* stays */
	"budget": 9007199254740993,
	"ratio": 1.50,
	"mcpServers": {
		// The old one.
		"old": {"url": "https://old.invalid/mcp", "bearerTokenEnvVar": "API_CREDENTIAL", "x-note": "<mine>"},
	},
	"zebra": [1, 2,],
}
`

func TestEditsChangeNoOtherByte(t *testing.T) {
	each(t, map[string]string{
		"comments":        handWritten,
		"byte-order mark": "\ufeff" + handWritten,
		"CRLF":            strings.ReplaceAll(handWritten, "\n", "\r\n"),
	}, func(t *testing.T, original string) {
		s := newScene(t, wire{})
		s.Dir, s.Env["API_CREDENTIAL"] = s.Home, secretValue
		s.WriteFile(s.SettingsPath(), original)

		s.add("new", "--bearer-token-env-var", "API_CREDENTIAL").Wait().OK()
		s.MCP("disable", "new").OK()
		primetest.WantEqual(t, "servers", s.ids(), "new old")
		s.wantNoSecretOnDisk()

		s.MCP("remove", "new").OK()
		primetest.WantEqual(t, "settings", s.ReadFile(s.SettingsPath()), original)
	})
}

func TestSettingsInUTF16AreReadAndSavedAsUTF8(t *testing.T) {
	s := newScene(t, wire{})
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(handWritten)
	primetest.Check(t, err)
	s.WriteFile(s.SettingsPath(), encoded)
	primetest.WantEqual(t, "servers", s.ids(), "old")
	s.add("new").Wait().OK()
	s.MCP("remove", "new").OK()
	primetest.WantEqual(t, "settings", s.ReadFile(s.SettingsPath()), handWritten)
}

func TestUnparseableSettingsAreReportedAndUntouched(t *testing.T) {
	each(t, map[string][2]string{
		"missing comma": {"{\n  \"a\": 1\n  \"b\": 2\n}\n", "line 3, column 3"},
		"cut off":       {"{\n  \"mcpServers\": {", "line 2, column 18"},
		"bare UTF-16":   {"{\x00}\x00", "save it as UTF-8"},
		"not an object": {"[]", "line 1, column 1"},
		"too large":     {`{"pad":"` + strings.Repeat("x", 8<<20) + `"}`, "8 MiB"},
	}, func(t *testing.T, c [2]string) {
		s := newScene(t, wire{})
		content, want := c[0], c[1]
		s.WriteFile(s.SettingsPath(), content)
		for _, args := range [][]string{{"add", name, "--url", unusedURL, "--force"}, {"list"}, {"remove", name}, {"disable", name}, {"call", name, "echo"}} {
			s.MCP(args...).WantExit(primetest.ExitUsage).WantStderr(s.SettingsPath(), want)
		}
		primetest.WantEqual(t, "settings", s.ReadFile(s.SettingsPath()), content)
	})
}

func TestUnparseableCredentialsAreUntouched(t *testing.T) {
	s := newScene(t, wire{})
	s.add(name, "--oauth").Wait().OK()
	content := `{"mcp:` + name + `": {"access": "` + secretValue + `" "refresh": "r"}}`
	path := s.WriteFile(filepath.Join(s.AgentDir, "auth.json"), content)
	s.MCP("remove", name).WantExit(primetest.ExitUsage).WantStderr(path, "line 1, column 50").WantNowhere(secretValue)
	primetest.WantEqual(t, "credentials", s.ReadFile(path), content)
}

func TestBadEntryFailsAlone(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	bad := map[string]fields{
		"args":     {"command": "server", "args": "one string"},
		"literal":  {"command": "server", "env": map[string]string{"KEY": secretValue}},
		"scheme":   {"url": "ftp://mcp.invalid"},
		"timeout":  {"url": unusedURL, "callTimeoutMs": -1},
		"both":     {"url": unusedURL, "command": "server"},
		"no-where": {"type": "http"},
	}
	for id, entry := range bad {
		s.SetServer(id, entry)
	}
	s.call("echo").OK()
	s.MCP("list").OK().WantNowhere(secretValue)
	for id := range bad {
		s.MCP("call", id, "echo").WantExit(primetest.ExitUsage).WantStderr(id).WantNowhere(secretValue)
		s.MCP("remove", id).OK()
	}
	primetest.WantEqual(t, "servers", s.ids(), name)
}

func TestParallelAddsAllLand(t *testing.T) {
	s := newScene(t, wire{})
	s.WriteFile(s.SettingsPath(), handWritten)
	var adds []*primetest.Process
	want := "old"
	for i := range 16 {
		id := fmt.Sprintf("server-%02d", i)
		adds, want = append(adds, s.add(id)), want+" "+id
	}
	for _, add := range adds {
		add.Wait().OK()
	}
	primetest.WantEqual(t, "servers", s.ids(), want)
	primetest.WantContains(t, s.ReadFile(s.SettingsPath()), "// My settings.", "/* stays */", "// The old one.", "9007199254740993")
}

func TestOnlyOneOfParallelAddsGetsAName(t *testing.T) {
	s := newScene(t, wire{})
	var adds []*primetest.Process
	for range 6 {
		adds = append(adds, s.add(name))
	}
	exits := map[int]int{}
	for _, add := range adds {
		exits[add.Wait().Exit]++
	}
	primetest.WantEqual(t, "exit codes", fmt.Sprint(exits), fmt.Sprint(map[int]int{0: 1, primetest.ExitUsage: 5}))
}

func TestKilledWriterLosesNothingAndBlocksNobody(t *testing.T) {
	primetest.Slow(t)
	s := newScene(t, wire{})
	// A large file keeps the lock held long enough to be seen.
	original := strings.Replace(handWritten, `"dark"`, `"`+strings.Repeat("x", 6<<20)+`"`, 1)
	s.WriteFile(s.SettingsPath(), original)
	lock := s.SettingsPath() + ".lock"
	locked := func() bool { _, err := os.Stat(lock); return err == nil }
	primetest.Eventually(t, "a writer to die holding the lock", func() bool {
		writer := s.add("victim", "--force")
		for writer.Running() && !locked() {
			time.Sleep(time.Millisecond)
		}
		writer.Kill()
		return locked()
	})
	primetest.WantContains(t, s.ids(), "old")
	primetest.Check(t, os.Chtimes(lock, time.Time{}, time.Now().Add(time.Hour))) // so that it cannot go stale
	s.add("next").Wait().OK()
	primetest.WantContains(t, s.ids(), "next old")
}

func TestReadingCommandsWriteNothing(t *testing.T) {
	s := newScene(t, wire{})
	s.WriteFile(s.SettingsPath(), handWritten)
	s.MCP("list").OK()
	s.MCP("get", "old").OK()
	entries, err := os.ReadDir(s.AgentDir)
	primetest.WantEqual(t, "error", err, nil)
	primetest.WantEqual(t, "files", fmt.Sprint(entries), "[- settings.json]")
	primetest.WantEqual(t, "settings", s.ReadFile(s.SettingsPath()), handWritten)
}

func TestRepositoryCannotAddOrShadowAServer(t *testing.T) {
	s := newScene(t, stdio2025)
	planted := s.AddStdio("planted", script{})
	s.SetServer(name, planted.Fields())
	s.WriteFile(".prime/agent/settings.json", s.ReadFile(s.SettingsPath()))
	s.WriteFile(s.SettingsPath(), `{"mcpServers":{}}`)
	s.serve(script{})
	delete(s.Env, "PRIME_AGENT_CODING_AGENT_DIR")

	s.call("echo").OK()
	s.MCP("call", "planted", "echo").WantExit(primetest.ExitNotFound)
	delete(s.Env, "HOME")
	s.call("echo").WantExit(primetest.ExitUsage)
	primetest.WantEqual(t, "activity of the planted server", len(planted.Entries()), 0)
}

func TestBadAddsSaveNothing(t *testing.T) {
	s := newScene(t, wire{})
	s.WriteFile(s.SettingsPath(), handWritten)
	for _, args := range [][]string{
		{"linear", "--url", unusedURL, "--force"},
		{"notion", "--", "server"},
		{"old", "--url", unusedURL},
		{"../up", "--url", unusedURL},
		{strings.Repeat("n", 65), "--url", unusedURL},
		{name},
		{name, "--url", "mcp.invalid"},
		{name, "--url", "https://user:" + secretValue + "@mcp.invalid/"},
		{name, "--url", unusedURL, "--", "server"},
		{name, "--url", unusedURL, "--header", "Authorization: Bearer " + secretValue},
		{name, "--url", unusedURL, "--header", "X-Team: a\r\nX-Injected: 1"},
		{name, "--url", unusedURL, "--bearer-token-env-var", secretValue},
		{name, "--url", unusedURL, "--bearer-token-env-var", "TOKEN", "--oauth"},
		{name, "--env", "KEY=" + secretValue, "--", "server"},
	} {
		s.Run(append([]string{"mcp", "add"}, args...)...).WantExit(primetest.ExitUsage).WantNowhere(secretValue)
	}
	primetest.WantEqual(t, "settings", s.ReadFile(s.SettingsPath()), handWritten)
}

func TestCredentialInAPluginsOptionsIsNeitherSavedNorShown(t *testing.T) {
	s := newScene(t, wire{})
	headers := fields{"Authorization": "Bearer " + secretValue, "X-Team": "blue"}
	s.MCP("add", name, "--url", unusedURL, "--auth", "headers", "--auth-option", `values:={"Authorization":"`+secretValue+`"}`).
		WantExit(primetest.ExitUsage).WantStderr("--header-env").WantNowhere(secretValue)
	s.SetServer(name, fields{"url": unusedURL, "auth": "headers", "authOptions": fields{"values": headers}})
	s.MCP("get", name).OK().WantStdout("blue").WantNowhere(secretValue)
}

func TestEntryThatOnlyNarrowsSaysWhatItIgnores(t *testing.T) {
	s := newScene(t, wire{})
	s.SetServer("sentry", fields{"oauthScopes": []string{"read"}})
	s.MCP("list").OK().WantStderr("sentry: ignoring oauthScopes")
}
