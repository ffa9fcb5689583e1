package serve

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestEverythingEndsWithTheClient(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	for name, leave := range map[string]func(*client){
		"end of input": func(c *client) { c.stdin.Close() },
		"SIGTERM":      func(c *client) { c.process.Signal(syscall.SIGTERM) },
		"SIGKILL":      func(c *client) { c.process.Signal(syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := primetest.New(t)
			db := w.AddStdio("db", testserver.Script{Stdio: testserver.Stdio{IgnoreEOF: true, IgnoreTERM: true, StubbornChild: true}})
			c := connect(t, w, wire{})
			c.start("tools/call", callParams("db__slow", `{}`))
			db.Await(testserver.Waiting, 1)
			leave(c)
			if ended := c.process.Wait(); name != "SIGKILL" {
				ended.OK()
			}
			w.WantNoProcesses()
		})
	}
}

func TestKeepAliveServersAreShared(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	kept := w.AddStdio("kept", testserver.Script{Era: testserver.Legacy}, primetest.Fields{"keepAlive": true})
	own := w.AddStdio("own", testserver.Script{Era: testserver.Legacy})
	defer w.MCP("session", "stop")

	for i, wire := range []wire{{}, {answers: true}} {
		c := connect(t, w, wire)
		primetest.WantEqual(t, "the shared count", c.call("kept__count", `{}`).Get("structuredContent.count").Int(), int64(i+1))
		primetest.WantEqual(t, "the client's own count", c.call("own__count", `{}`).Get("structuredContent.count").Int(), 1)
		c.stdin.Close()
		c.process.Wait().OK()
	}
	w.MCP("call", "kept", "count").OK().WantStdout("3")
	connect(t, w, wire{}, "--read-only").wantFailure("kept__write", `{}`, "did not run")
	kept.WantCount(testserver.Started, 1)
	own.WantCount(testserver.Started, 2)
}

func TestPipedRequestsAreAnswered(t *testing.T) {
	t.Parallel()
	primetest.New(t).RunInput(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`+"\r\n"+
		`{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/list"}`, "mcp", "serve").
		OK().WantStdout(`"id":9007199254740993,"result":{"tools":[]}`)
}

func TestABadLineGetsAnErrorAndTheNextWorks(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	c := connect(t, primetest.New(t), wire{})
	request := func(value string) string {
		return `{"jsonrpc":"2.0","id":"bad","method":"tools/call","params":{"name":"a__b","arguments":{"v":` + value + `}}}`
	}
	for _, tc := range []struct{ line, id, want string }{
		{"hello", "null", "invalid character"},
		{`[]`, "null", "JSON object"},
		{`{"id":"bad","method":"ping"}`, `"bad"`, "2.0"},
		{request(strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)), `"bad"`, "10,000 levels"},
		{request(`"` + strings.Repeat("x", host.MaxMessageBytes) + `"`), `"bad"`, "64 MiB"},
	} {
		c.send(0, tc.line)
		reply := c.take("an error", func(m gjson.Result) bool { return m.Get("error").Exists() })
		primetest.WantEqual(t, "the id", reply.Get("id").Raw, tc.id)
		primetest.WantContains(t, reply.Get("error.message").Str, tc.want)
		c.result("ping", "")
	}
}

func TestListenNeedsLoopbackAndAToken(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["SERVE_TOKEN"], w.Env["BLANK"] = token, " "
	w.MCP("serve", "--listen", "0.0.0.0:0", "--token-env-var", "SERVE_TOKEN").WantExit(primetest.ExitUsage).WantStderr("loopback")
	w.MCP("serve", "--listen", "127.0.0.1:0").WantExit(primetest.ExitUsage).WantStderr("--token-env-var")
	w.MCP("serve", "--listen", "127.0.0.1:0", "--token-env-var", token).WantExit(primetest.ExitUsage).WantNowhere(token)
	w.MCP("serve", "--listen", "127.0.0.1:0", "--token-env-var", "UNSET").WantExit(primetest.ExitCredentials).WantStderr("UNSET")
	w.MCP("serve", "--listen", "127.0.0.1:0", "--token-env-var", "BLANK").WantExit(primetest.ExitCredentials).WantStderr("BLANK")
	w.MCP("serve", "nobody").WantExit(primetest.ExitNotFound)
}

func status(t *testing.T, request *http.Request) int {
	t.Helper()
	response, err := http.DefaultClient.Do(request)
	primetest.Check(t, err)
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func TestHTTPChecksTokenHostOriginAndSize(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	db := w.AddStdio("db", testserver.Script{})
	c := connect(t, w, wire{http: true})
	address, err := url.Parse(c.url)
	primetest.Check(t, err)

	const write = `{"jsonrpc":"2.0","id":100,"method":"tools/call","params":{"name":"db__write"}}`
	for _, tc := range []struct {
		header, value string
		want          int
	}{
		{"Authorization", "", http.StatusUnauthorized},
		{"Authorization", "Bearer " + token + "x", http.StatusUnauthorized},
		{"Authorization", "Basic " + token, http.StatusUnauthorized},
		{"Host", "rebound.example:" + address.Port(), http.StatusForbidden},
		{"Origin", "https://page.example", http.StatusForbidden},
		{"Origin", "http://localhost:1", http.StatusForbidden},
		{"Origin", "null", http.StatusForbidden},
		{"Origin", "http://localhost:" + address.Port(), http.StatusOK},
	} {
		request := c.httpRequest(t.Context(), http.MethodPost, write)
		request.Header.Set(tc.header, tc.value)
		if tc.header == "Host" {
			request.Host = tc.value
		}
		primetest.WantEqual(t, "the status for "+tc.header+": "+tc.value, status(t, request), tc.want)
	}
	db.WantCount(testserver.Write, 1)

	oversized := c.httpRequest(t.Context(), http.MethodPost, strings.Repeat(" ", host.MaxMessageBytes+1))
	primetest.WantEqual(t, "the status past the limit", status(t, oversized), http.StatusRequestEntityTooLarge)
	c.call("db__write", `{"padding":"`+strings.Repeat("x", 5<<20)+`"}`)

	c.process.Signal(syscall.SIGINT)
	c.process.Wait().OK().WantNowhere(token)
}

func TestDeletingAnHTTPSessionCancelsItsCalls(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	db := w.AddStdio("db", testserver.Script{})
	c := connect(t, w, wire{http: true})
	c.start("tools/call", callParams("db__slow", `{}`))
	db.Await(testserver.Waiting, 1)
	go http.DefaultClient.Do(c.httpRequest(t.Context(), http.MethodDelete, "")) //nolint:errcheck // The journal shows its effect.
	db.Await(testserver.Cancelled, 1)
	dial(t, c.url, wire{http: true}).call("db__echo", `{}`)
	db.WantCount(testserver.Started, 1)
}
