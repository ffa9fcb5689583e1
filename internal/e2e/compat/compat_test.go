package compat

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

type object = map[string]any

func eachRelease(t *testing.T, test func(t *testing.T, release string)) {
	releases, _ := filepath.Glob("testdata/*")
	if len(releases) == 0 {
		t.Fatal("there is no sample")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			t.Parallel()
			test(t, release)
		})
	}
}

// restore puts a sample in a world, with the modes that git does not keep.
func restore(t *testing.T, w *primetest.World, release string, edit func(string) string) {
	sample := os.DirFS(filepath.Join(release, "agent"))
	primetest.Check(t, fs.WalkDir(sample, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(sample, path)
		primetest.Check(t, err)
		mode := fs.FileMode(0o600)
		if filepath.Dir(path) == "mcp-host/plugins" {
			mode = 0o700
		}
		return os.Chmod(w.WriteFile(filepath.Join(w.AgentDir, path), edit(string(content))), mode)
	}))
	w.Env["SAMPLE_TOKEN"] = "sample-token"
	w.Env["PATH"] = strings.Join([]string{
		filepath.Dir(primetest.ServerBinary(t)), filepath.Dir(primetest.Build(t, "./internal/e2e/compat/ticket")), w.Env["PATH"],
	}, ":")
}

func unchanged(content string) string { return content }

func TestStatesAreAsTheReleaseLeftThem(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		w := primetest.New(t)
		restore(t, w, release, unchanged)
		var want, got []object
		data, err := os.ReadFile(filepath.Join(release, "list.json"))
		primetest.Check(t, err)
		primetest.Check(t, json.Unmarshal(data, &want))

		list := w.MCP("list", "--json").OK()
		list.Decode(&got)
		// Rows may gain members.
		for i := range min(len(got), len(want)) {
			for member := range got[i] {
				if _, had := want[i][member]; !had {
					delete(got[i], member)
				}
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || list.Stderr != "" {
			t.Errorf("the list differs (-then +now):\n%s%s", diff, list.Stderr)
		}
		w.MCP("plugin", "list").OK().WantStdout("ticket", "1.0.0")
		w.MCP("catalog", "timber").OK().WantStdout("birch")
	})
}

func TestLocalServersRun(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		w := primetest.New(t)
		restore(t, w, release, unchanged)
		w.MCP("call", "local", "report").OK().WantStdout("DATABASE", "sample-token")
		w.MCP("call", "local", "crash").WantExit(5)
		w.MCP("call", "desk", "report").OK().WantStdout("TICKET", "9007199254740993")
		w.MCP("call", "paused", "echo").WantExit(5)
	})
}

func TestNewerSettingsAndFilesWork(t *testing.T) {
	w := primetest.New(t)
	restore(t, w, "testdata/0.2.0", unchanged)
	var report testserver.Report
	w.MCP("call", "notes", "report").OK().Decode(&report)
	for name, want := range map[string]string{"LOG_LEVEL": "info", "REGION": "north", "NOTES_KEY": "sample-stored-key", "VAULT_KEY": "sample-printed-key", "EXTRA": ""} {
		primetest.WantEqual(t, name, report.Env[name], want)
	}
	w.MCP("call", "notes", "add_tool").WantExit(primetest.ExitExcluded)
	w.MCP("secret", "list").OK().WantStdout("NOTES_KEY", "VAULT_KEY", "notes")
	w.MCP("get", "intranet").OK().WantStdout("/etc/sample/client.pem", "intranet.example")

	w.Run("__complete", "--", "mcp", "call", "browser", "bar").OK().WantStdout("barrier")
}

// The servers that the sample names are gone, so its addresses are moved to one
// that accepts only what its stored refresh tokens buy.
func TestLoginsStillWork(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		w := primetest.New(t)
		server := w.HTTP(testserver.Script{}, renewingProvider)
		origin := strings.TrimSuffix(server.URL, "/mcp")
		loopback := regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
		restore(t, w, release, func(content string) string { return loopback.ReplaceAllString(content, origin) })
		var stored map[string]struct{ Refresh, ClientID string }
		authPath := filepath.Join(w.AgentDir, "auth.json")
		primetest.Check(t, json.Unmarshal([]byte(w.ReadFile(authPath)), &stored))

		for _, id := range []string{"tracker", "tracker-2", "birch"} {
			grant := stored["mcp:"+id]
			w.MCP("call", id, "report").OK().WantStdout("Bearer " + renewed(grant.ClientID, grant.Refresh))
		}
		w.MCP("call", "api", "report").OK().WantStdout("Bearer sample-token", "X-Api-Key", "blue")
		w.MCP("call", "older", "report").OK().WantStdout("2024-11-05")
		if !strings.Contains(w.ReadFile(authPath), `"example-provider": {"type": "api_key", "key": "sample-key"}`) {
			t.Error("another program's entry in auth.json has changed")
		}
	})
}

func renewed(client, refreshToken string) string { return "renewed-" + client + "-" + refreshToken }

func renewingProvider(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":3600}`, renewed(r.FormValue("client_id"), r.FormValue("refresh_token")))
		case strings.HasPrefix(r.Header.Get("Authorization"), "Bearer planted-access"):
			w.WriteHeader(http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
