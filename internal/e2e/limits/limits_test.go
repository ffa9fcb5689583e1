package limits

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const (
	mib = 1 << 20
	// memoryCap is twelve times the largest message. The test server lives under it too.
	memoryCap = 768 * mib
)

// capped runs prime mcp. Its plugins and servers inherit the cap.
func capped(t *testing.T, w *primetest.World, args ...string) primetest.Result {
	t.Helper()
	shell := []string{"-c", fmt.Sprintf(`ulimit -d %d && exec "$@"`, memoryCap/1024), "sh", primetest.Binary(t), "mcp"}
	return w.StartCommand(w.Program("sh", append(shell, args...)...)).Wait()
}

// padded returns a JSON object of exactly size bytes that begins with members.
func padded(members string, size int) string {
	start := "{" + members + `"pad":"`
	return start + strings.Repeat("x", size-len(start)-2) + `"}`
}

func TestOneMessage(t *testing.T) {
	primetest.Slow(t)
	w := primetest.New(t)
	quiet := testserver.Script{Journal: os.DevNull}
	w.AddStdio("stdio", quiet)
	w.AddHTTP("json", quiet)
	w.AddHTTP("events", testserver.Script{Journal: os.DevNull, HTTP: testserver.HTTP{SSE: true}})
	fits, over := w.WriteFile("fits", padded(`"text":"ok",`, 64*mib-2048)), w.WriteFile("over", padded("", 64*mib+1))
	for _, id := range []string{"stdio", "json", "events"} {
		if got := capped(t, w, "call", id, "big", fmt.Sprint("bytes=", 64*mib-1024)).OK(); len(got.Stdout) < 64*mib-1024 {
			t.Errorf("%s: got %d bytes", id, len(got.Stdout))
		}
		capped(t, w, "call", id, "big", fmt.Sprint("bytes=", 64*mib)).WantExit(8).WantStderr("64 MiB")
		capped(t, w, "call", id, "say", "--args", "@"+fits).OK().WantStdout("ok")
		capped(t, w, "call", id, "say", "--args", "@"+over).WantExit(2).WantStderr("64 MiB")
	}
}

func TestListing(t *testing.T) {
	primetest.Slow(t)
	w := primetest.New(t)
	list := func(tools, pageSize int) primetest.Result {
		w.AddStdio("s", testserver.Script{NoStockTools: true, Generated: tools, PageSize: pageSize, Journal: os.DevNull})
		return capped(t, w, "tools", "s")
	}
	list(10_000, 10).OK().WantStdout("tool_9999")
	list(10_001, 100).WantExit(7).WantStderr("10,000 tools")
	list(1_001, 1).WantExit(7).WantStderr("1,000 pages")
}

func TestListingBytes(t *testing.T) {
	primetest.Slow(t)
	w := primetest.New(t)
	script := testserver.Script{NoStockTools: true, PageSize: 1, Journal: os.DevNull}
	for i := range 16 {
		script.Tools = append(script.Tools, padded(fmt.Sprintf(`"name":"tool_%d",`, i), 8*mib))
	}
	w.AddHTTP("s", script)
	capped(t, w, "tools", "s").WantExit(7).WantStderr("128 MiB")
}

func TestSettingsAndCatalogFiles(t *testing.T) {
	primetest.Slow(t)
	w := primetest.New(t)
	const servers = `"mcpCatalogSources":["mine.json"],"mcpServers":{"s":{"command":"x"}},`
	const service = `{"id":"birch","label":"Birch","transport":{"plugin":"sse","options":{"url":"https://birch.example/"}}}`
	catalog := func(size int) {
		w.WriteFile(filepath.Join(w.AgentDir, "mine.json"), service+strings.Repeat(" ", size-len(service)))
	}

	w.WriteFile(w.SettingsPath(), padded(servers, 8*mib))
	catalog(8 * mib)
	capped(t, w, "get", "birch").OK()
	capped(t, w, "add", "more", "--", "x").WantExit(2).WantStderr("8 MiB")

	catalog(8*mib + 1)
	capped(t, w, "get", "birch").WantExit(3).WantStderr("8 MiB")
	w.WriteFile(w.SettingsPath(), padded(servers, 8*mib+1))
	capped(t, w, "list").WantExit(2).WantStderr("8 MiB")
}

func TestOAuthReply(t *testing.T) {
	w := primetest.New(t)
	provider := testidp.Start(t, testserver.New(testserver.Script{}), testidp.Config{Clients: map[string]testidp.Client{"c": {Method: "none"}}})
	w.SetServer("s", primetest.Fields{"url": provider.Endpoint, "oauth": true})
	w.WriteFile(filepath.Join(w.AgentDir, "auth.json"), `{"mcp:s":`+provider.Grant("c")+`}`)
	refresh := func(size int) primetest.Result {
		provider.ExpireAccess()
		provider.Intercept(testidp.TokenPath, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			reply := httptest.NewRecorder()
			next.ServeHTTP(reply, r)
			members := bytes.Trim(reply.Body.Bytes(), "{}\n")
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, padded(string(members)+",", size))
		})
		return capped(t, w, "call", "s", "echo")
	}
	refresh(mib).OK()
	refresh(mib + 1).WantExit(7).WantStderr("1 MiB")
}

func TestTimeouts(t *testing.T) {
	w := primetest.New(t)
	slow := testserver.Script{Stdio: testserver.Stdio{StartDelayMs: 300}}
	w.AddStdio("patient", slow)
	w.AddStdio("hasty-start", slow, primetest.Fields{"startupTimeoutMs": 100})
	w.AddStdio("hasty-call", slow, primetest.Fields{"callTimeoutMs": 100})
	capped(t, w, "call", "patient", "slow", "ms=300").OK()
	capped(t, w, "call", "hasty-start", "echo").WantExit(7).WantStderr("startupTimeoutMs")
	capped(t, w, "call", "hasty-call", "slow").WantExit(8).WantStderr("callTimeoutMs")
}
