//go:build interop

package interop

import (
	"cmp"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
)

// A pythonStack is a running server that is its own OAuth provider.
type pythonStack struct {
	url       string
	refreshes func() int
}

func TestALoginsWholeLifeAtPythonServers(t *testing.T) {
	python := cmp.Or(os.Getenv("PRIME_TEST_PYTHON"), filepath.Join(primetest.Root(t), ".tools", "venv", "bin", "python"))
	pythonWith := func(name string) string { return filepath.Join(installFromPyPI(t, python, name), "python") }
	for name, c := range map[string]struct {
		python string
		start  func(*testing.T, *primetest.World, string) pythonStack
	}{
		"SDK 1.30":      {pythonWith("pysdk1"), startSDKServer},
		"SDK 2":         {python, startSDKServer},
		"FastMCP proxy": {pythonWith("fastmcp"), startFastMCPProxy},
	} {
		t.Run(name, func(t *testing.T) {
			w := primetest.New(t)
			stack := c.start(t, w, c.python)
			for _, method := range []string{"", "none", "client_secret_post"} {
				add := []string{"add", "tracker", "--force", "--url", stack.url, "--oauth"}
				if method != "" {
					add = append(add, "--auth-option", "tokenAuthMethod="+method)
				}
				w.MCP(add...).OK()
				liveALogin(t, w, stack)
			}
		})
	}
}

func liveALogin(t *testing.T, w *primetest.World, stack pythonStack) {
	login, shown := w.Start("mcp", "login", "tracker", "--no-browser"), regexp.MustCompile(`(http://\S+code_challenge=\S+)\s`)
	var match []string
	primetest.Eventually(t, "the URL", func() bool {
		match = shown.FindStringSubmatch(login.Stdout() + login.Stderr())
		return match != nil
	})
	jar, _ := cookiejar.New(nil) // It fails only on bad options.
	page, err := (&http.Client{Jar: jar}).Get(match[1])
	primetest.Check(t, err)
	page.Body.Close()
	login.Wait().OK()

	call := []string{"mcp", "call", "tracker", "say", "text=hello"}
	w.Run(call...).OK().WantStdout("hello")
	for _, callers := range []int{1, 6} {
		oidcExpire(w)
		before, spent := stack.refreshes(), oidcStored(w, "refresh").Str
		var calls []*primetest.Process
		for range callers {
			calls = append(calls, w.Start(call...))
		}
		for _, p := range calls {
			p.Wait().OK().WantStdout("hello")
		}
		primetest.WantEqual(t, "refreshes", stack.refreshes()-before, 1)
		primetest.WantEqual(t, "rotated", oidcStored(w, "refresh").Str != spent, true)
	}

	// With the grant put back, neither of its tokens works.
	path := filepath.Join(w.AgentDir, "auth.json")
	revoked := w.ReadFile(path)
	w.MCP("logout", "tracker", "--revoke").OK().WantNowhere("not revoked")
	w.WriteFile(path, revoked)
	w.Run(call...).WantExit(primetest.ExitCredentials).WantStderr("invalid_grant")
}

func startPython(t *testing.T, w *primetest.World, python, script string, args ...string) (server *primetest.Process, url string) {
	script = filepath.Join(primetest.Root(t), "internal", "e2e", "interop", "testdata", script)
	server = w.StartCommand(w.Program(python, append([]string{script}, args...)...))
	primetest.Eventually(t, "the server's URL", func() bool { return strings.HasSuffix(server.Stdout(), "\n") || !server.Running() })
	if !server.Running() {
		t.Fatal(server.Stderr())
	}
	return server, strings.TrimSpace(server.Stdout())
}

func startSDKServer(t *testing.T, w *primetest.World, python string) pythonStack {
	server, url := startPython(t, w, python, "pysdk_oauth.py")
	return pythonStack{url, func() int { return strings.Count(server.Stdout(), "refreshed") }}
}

func startFastMCPProxy(t *testing.T, w *primetest.World, python string) pythonStack {
	const id, secret = "proxy", "upstream-secret"
	upstream := testidp.Start(t, http.NotFoundHandler(), testidp.Config{
		AnyResource: true,
		Clients:     map[string]testidp.Client{id: {Secret: secret, Method: "client_secret_basic"}},
	})
	_, url := startPython(t, w, python, "fastmcp_oauth.py", upstream.URL, upstream.Endpoint, id, secret)
	return pythonStack{url, upstream.Refreshes}
}
