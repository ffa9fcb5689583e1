package primeagent

import (
	"testing"

	"github.com/prime-mcp/prime/host/internal/resolve"
)

func TestWritten(t *testing.T) {
	const remote, local = `"url":"https://a.invalid/mcp"`, `"command":"db"`
	const linear = `"type":"http","url":"https://mcp.linear.app/mcp","oauth":true`
	for _, c := range []struct{ id, meant, written string }{
		{"s", `"type":"http",` + remote + `,"disabledTools":["write"]`, `"type":"http",` + remote + `,"disabledTools":["write"]`},
		{"s", `"type":"http",` + remote + `,"readOnly":true`, remote + `,"readOnly":true`},
		{"s", `"type":"stdio",` + local + `,"disabledTools":["wri*"]`, local + `,"disabledTools":["wri*"]`},
		{"s", `"type":"stdio",` + local + `,"enabledTools":["get*"]`, local + `,"enabledTools":["get*"]`},
		{"s", `"type":"stdio",` + local + `,"askTools":["write"]`, local + `,"askTools":["write"]`},
		{"s", `"type":"stdio",` + local + `,"askWrites":true`, local + `,"askWrites":true`},
		{"s", `"type":"stdio",` + local + `,"pinned":true`, local + `,"pinned":true`},
		{"s", `"type":"sse",` + remote + `,"readOnly":true`, `"type":"sse",` + remote + `,"readOnly":true`},
		{"s", `"type":"stdio",` + local + `,"sandbox":{}`, local + `,"sandbox":{}`},
		{"s", `"type":"stdio",` + local + `,"args":[{"expand":"${A}"}]`, local + `,"args":[{"expand":"${A}"}]`},
		{"s", `"type":"stdio",` + local + `,"env":{"B":{"expand":"${A}"}}`, local + `,"env":{"B":{"expand":"${A}"}}`},
		{"s", `"type":"http","url":{"expand":"https://a.invalid/${A}"}`, `"url":{"expand":"https://a.invalid/${A}"}`},
		{"s", local, local},
		{"sentry", `"disabledTools":["write"]`, `"disabledTools":["write"]`},
		{"linear", `"disabledTools":["write"]`, linear + `,"disabledTools":["write"]`},
		{"linear", `"keepAlive":true`, linear + `,"keepAlive":true`},
		{"linear", `"disabledTools":["write"],"readOnly":true`, `"disabledTools":["write"],"readOnly":true`},
		{"notion", `"disabledTools":["wri*"]`, `"disabledTools":["wri*"]`},
		{"linear", `"enabled":false`, `"enabled":false`},
	} {
		meant, err := resolve.ParseEntry([]byte("{" + c.meant + "}"))
		if err != nil {
			t.Fatal(err)
		}
		written := Written(c.id, meant)
		if got := string(resolve.Marshal(written)); got != "{"+c.written+"}" {
			t.Errorf("%s {%s} is written as %s", c.id, c.meant, got)
		}
		if got := string(resolve.Marshal(Meant(c.id, written))); got != "{"+c.meant+"}" {
			t.Errorf("%s {%s} is read back as %s", c.id, c.meant, got)
		}
	}
}
