package bridge_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func withServer(t *testing.T) (*primetest.World, *primetest.Server, *peer) {
	t.Parallel()
	w := primetest.New(t)
	server := w.AddStdio("db", testserver.Script{})
	return w, server, start(t, w)
}

const (
	writeCall = `"method":"call","params":{"connection":"db","tool":"write"}`
	slowCall  = `"method":"call","params":{"connection":"db","tool":"slow"}`
)

func TestRequestsBehindARefusedHelloDoNotRun(t *testing.T) {
	_, server, p := withServer(t)
	p.send(`{"id":0,"method":"hello","params":{"protocol":2}}` + "\n" + `{"id":1,` + writeCall + `}`)
	p.next().want("id", "0").wantPart("error.message", "protocol 1")
	p.next().want("id", "1").wantPart("error.message", "protocol 1")

	p.send(`{"id":2,"method":"hello","params":{"protocol":1}}` + "\n" + `{"id":3,` + writeCall + `}`)
	p.next().want("id", "2", "result.product", "prime-mcp", "result.version", host.Version, "result.pid", strconv.Itoa(p.PID))
	p.next().want("id", "3", "error", "")
	server.WantCount(testserver.Write, 1)
}

func TestABadLineFailsAlone(t *testing.T) {
	_, server, p := withServer(t)
	for _, c := range []struct{ line, id, code, message string }{
		{`nonsense`, "", "-32700", "not JSON"},
		{`{"id":7,"method":"call","params":{`, "7", "-32700", "not JSON"},
		{`{"id":7,"params":` + strings.Repeat("[", 1<<20), "7", "-32700", "10,000 levels"},
		{`[{"id":7,"method":"connections"}]`, "", "-32600", "no batches"},
		{`{"id":7}`, "7", "-32600", "no method"},
		{`{"id":{},"method":"connections"}`, "", "-32600", "number or a string"},
		{`{` + writeCall + `}`, "", "-32600", "needs an id"},
		{`{"id":7,"method":"mcp.connect"}`, "7", "-32601", `no method "mcp.connect"`},
		{`{"id":7,"method":"tools","params":[]}`, "7", "-32602", "params must be an object"},
		{`{"method":"search","params":{"limit":"9"},"id":7}`, "7", "-32602", "params.limit must be an integer"},
		{`{"id":7,"method":"caller","params":{"dir":"here"}}`, "7", "-32602", "absolute"},
		{`{"id":7,"method":"caller","params":{"env":{"A":1}}}`, "7", "-32602", "must be a string"},
		{`{"id":7,"method":"prompt","params":{"connection":"db","name":"greeting","arguments":{"a":1}}}`, "7", "-32602", "object of strings"},
		{`{"id":7,"method":"tools","params":{"server":"db"}}`, "7", "-32602", "tools needs params.connection"},
		{`{"id":7,"method":"call","params":{"connection":"db","name":"write"}}`, "7", "-32602", "call needs params.tool"},
		{`{"id":7,"method":"read","params":{"connection":"db"}}`, "7", "-32602", "read needs params.uri"},
		{`{"id":7,"method":"prompt","params":{"connection":"db"}}`, "7", "-32602", "prompt needs params.name"},
		{`{"id":7,"method":"mcp.config","params":{"connection":"db"}}`, "7", "-32602", "mcp.config needs params.server"},
		{`{"id":7,"method":"call","params":{"connection":"db","tool":"write","arguments":[]}}`, "7", "-32602", "JSON object"},
		{`{"id":7,"method":"search","params":{"query":" "}}`, "7", "-32602", "search needs params.query"},
		{`{"id":7,"method":"mcp.search_plugins"}`, "7", "-32602", "needs params.query"},
		{`{"id":7,"method":"skill","params":{"connection":"db"}}`, "7", "-32602", "skill needs params.name"},
		{`{"id":7,"method":"call","params":{"connection":"db","tool":"write","timeoutMs":-1}}`, "7", "-32602", "timeoutMs"},
		{`{"id":7,"method":"call","params":{"connection":"db","tool":"write","timeoutMs":1.5}}`, "7", "-32602", "params.timeoutMs must be an integer"},
		{`{"id":7,"method":"caller","params":{"events":"log"}}`, "7", "-32602", "params.events must be an array"},
		{`{"id":7,"method":"call","params":{"arguments":{"a":"` + strings.Repeat("x", 65<<20) + `"}}}`, "7", "-32600", "64 MiB"},
	} {
		p.send("\r\n%s", c.line)
		p.next().want("id", c.id, "error.code", c.code, "error.data.code", "usage").wantPart("error.message", c.message)
	}
	p.call("db", "write", "null").want("error", "")
	server.WantCount(testserver.Write, 1)
}

func TestResultsAreExact(t *testing.T) {
	t.Parallel()
	const result = "{\"z\":12345678901234567890.10,\r\n\t\"content\":[{\"type\":\"new\",\"a\":\"<\\u00e9>\"}],\n \"isError\":false}"
	w := primetest.New(t)
	w.AddHTTP("web", testserver.Script{Era: testserver.Legacy, HTTP: testserver.HTTP{Faults: []testserver.Fault{{
		On: "tools/call", Response: testserver.Response{
			Status: 200, Header: map[string]string{"Content-Type": "application/json"},
			Body: `{"jsonrpc":"2.0","id":${id},"result":` + result + `}`,
		},
	}}}})
	w.AddStdio("db", testserver.Script{})
	p := start(t, w)

	p.send(`{"id":1,"method":"call","params":{"connection":"web","tool":"echo"}}`)
	want := `{"jsonrpc":"2.0","id":1,"result":` + strings.NewReplacer("\r", " ", "\n", " ").Replace(result) + `}`
	if got := p.next().Raw; got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	const arguments = `{"b":9007199254740993,"a":1.0e400}`
	p.call("db", "echo", arguments).want("result.structuredContent", arguments)
	if got := len(p.call("db", "big", `{"bytes":8388608}`).Get("result.content.0.text").Str); got != 8<<20 {
		t.Errorf("got %d bytes of a large result", got)
	}
}

func TestAThousandRequestsOverlap(t *testing.T) {
	_, server, p := withServer(t)
	barrier := func(id int) {
		p.send(`{"id":%d,"method":"call","params":{"connection":"db","tool":"barrier","arguments":{"n":999}}}`, id)
	}
	p.send(`{"id":"slow",` + slowCall + `}`)
	for id := range 999 {
		barrier(id)
	}
	answered := map[string]bool{}
	for range 999 {
		answered[p.next().want("error", "", "method", "").Get("id").Raw] = true
	}
	if len(answered) != 999 {
		t.Fatalf("%d ids were answered", len(answered))
	}

	p.send(`{"id":"sl\u006fw",` + writeCall + `}`)
	p.next().want("id", "").wantPart("error.message", "already in flight")
	for id := range 999 {
		p.send(`{"id":%d,`+slowCall+`}`, id)
	}
	p.call("db", "write", "{}").wantPart("error.message", "1000 requests")
	server.WantCount(testserver.Write, 0)
}

func TestCancelReachesTheServerAndKeepsTheConnection(t *testing.T) {
	_, server, p := withServer(t)
	p.send(`{"id":1,` + slowCall + `}`)
	server.Await(testserver.Waiting, 1)
	p.SignalGroup(syscall.SIGINT)
	p.send(`{"method":"cancel","params":{"id":99}}`)
	p.call("db", "count", "{}").want("result.structuredContent.count", "1")
	server.WantCount(testserver.Cancelled, 0)

	p.send(`{"method":"cancel","params":{"id":1}}`)
	p.next().want("id", "1", "error.data.code", "interrupted")
	server.Await(testserver.Cancelled, 1)
	p.call("db", "count", "{}").want("result.structuredContent.count", "2")
}

func TestTheBridgeEndsThoughNobodyReads(t *testing.T) {
	for name, end := range map[string]func(*peer){
		"end of input":  func(p *peer) { p.in.Close() },
		"SIGTERM":       func(p *peer) { p.Signal(syscall.SIGTERM) },
		"SIGHUP":        func(p *peer) { p.Signal(syscall.SIGHUP) },
		"closed output": func(p *peer) { p.out.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			w, server, p := withServer(t)
			p.send(`{"id":1,"method":"call","params":{"connection":"db","tool":"big","arguments":{"bytes":4000000}}}`)
			if _, err := p.lines.Peek(1); err != nil {
				t.Fatal(err)
			}
			// The output is now full, and the input must still be seen to.
			p.send("nonsense\n" + `{"id":2,"method":"hello","params":{"protocol":1}}` + "\n" + `{"id":3,` + slowCall + `}`)
			server.Await(testserver.Waiting, 1)
			p.send(`{"method":"cancel","params":{"id":3}}`)
			server.Await(testserver.Cancelled, 1)

			end(p)
			p.Wait().OK()
			server.WantCount(testserver.CleanExit, 1)
			w.WantNoProcesses()
		})
	}
}

func TestTheCallerCanChange(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{}, primetest.Fields{"env": map[string]any{"TEAM": map[string]string{"env": "MY_TEAM"}}})
	elsewhere := filepath.Dir(w.WriteFile("elsewhere/file", ""))
	p := start(t, w)
	report := func() reply { return p.call("db", "report", "{}") }
	report().want("error.data.code", "credentials_unavailable")

	env := func(team string) string { return fmt.Sprintf(`"env":{"HOME":%q,"MY_TEAM":%q}`, w.Home, team) }
	p.ask("hello", `{"protocol":1,"caller":{`+env("red")+`}}`)
	first := report().want("result.structuredContent.env.TEAM", "red", "result.structuredContent.cwd", w.Dir)
	p.ask("caller", `{`+env("red")+`}`).want("result", "{}")
	report().want("result.structuredContent.pid", first.Get("result.structuredContent.pid").Raw)

	// Each change now replaces the server, of which the next call is told.
	report = func() reply {
		p.send(`{"id":"moved","method":"call","params":{"connection":"db","tool":"report"}}`)
		p.next().want("method", "warning", "params.id", "moved").wantPart("params.message", "lost its state")
		return p.next()
	}
	p.send(`{"method":"caller","params":{"dir":%q}}`, elsewhere)
	report().want("result.structuredContent.env.TEAM", "red", "result.structuredContent.cwd", elsewhere)
	p.send(`{"method":"caller","params":{%s}}`, env("blue"))
	report().want("result.structuredContent.env.TEAM", "blue", "result.structuredContent.cwd", elsewhere)
}
