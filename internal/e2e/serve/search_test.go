package serve

import (
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestSearchFindsDescribesAndCalls(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	script := declaring(`"capabilities":{"tools":{}},"instructions":"Ids start at 1."`)
	script.Tools, script.Generated = []string{lookTool}, 500
	db := w.AddStdio("db", script)
	w.AddHTTP("tracker", testserver.Script{}, primetest.Fields{"oauth": true})
	store(w, "db")
	c := connect(t, w, wire{modern: true}, "--search")

	wantTools(c, "search_tools describe_tool call_tool call_read_only_tool")
	list := c.result("tools/list", "")
	if len(list.Raw) >= 2500 {
		t.Errorf("the list takes %d bytes", len(list.Raw))
	}
	primetest.WantEqual(t, "the read-only tools", list.Get("tools.#(annotations.readOnlyHint==true)#.name").Raw, `["search_tools","describe_tool","call_read_only_tool"]`)

	found := text(c.call("search_tools", `{"query":"look at a record","limit":1}`))
	primetest.WantContains(t, found, "connection: db, tool: look(id: integer) [read-only] - Look at a record.\n", "Not searched: tracker")
	primetest.WantEqual(t, "the matches by default", strings.Count(text(c.call("search_tools", `{"query":"tool"}`)), "connection: db"), 5)
	primetest.WantContains(t, text(c.call("describe_tool", `{"connection":"db","tool":"look"}`)), lookTool, "Ids start at 1.")
	c.wantFailure("search_tools", `{"query":"issues","connection":"tracker"}`, "prime mcp login tracker")
	db.WantCount(testserver.Started, 1)

	c.call("call_read_only_tool", `{"connection":"db","tool":"look","arguments":{"id":1}}`)
	c.wantFailure("call_read_only_tool", `{"connection":"db","tool":"write"}`, "did not run", "Call it with call_tool")
	c.call("call_tool", `{"connection":"db","tool":"write"}`)
	db.WantCount(testserver.Write, 1)
}

func TestASummaryDoesNotEndAtAnAbbreviation(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{Tools: []string{`{"name":"find","description":"Find items, e.g. issues. More words.","inputSchema":{"type":"object"}}`}})
	store(w, "db")
	found := text(connect(t, w, wire{}, "--search").call("search_tools", `{"query":"find items"}`))
	primetest.WantContains(t, found, "Find items, e.g. issues.")
	primetest.WantNone(t, found, "More words")
}

func TestAWrongCallGetsTheSignatureBack(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	db := w.AddStdio("db", testserver.Script{Tools: []string{lookTool}})
	const rejection = `{"content":[{"type":"text","text":"no"}],"isError":true}`
	w.AddStdio("strict", testserver.Script{Era: testserver.Legacy, Tools: []string{lookTool}, Results: map[string]string{"tools/call": rejection}})
	store(w, "db", "strict")
	c := connect(t, w, wire{}, "--search")

	const signature = "look(id: integer)"
	for _, arguments := range []string{
		`{"connection":"db","tool":"look"}`,
		`{"connection":"db","tool":"look","id":1}`,
		`{"connection":"db","tool":"look","args":{"id":1}}`,
		`{"connection":"db","tool":"look","arguments":"{\"id\":1}"}`,
		`{"connection":"db","tool":"look","arguments":{"ID":1}}`,
		`{"connection":"db","tool":"lok","arguments":{"id":1}}`,
	} {
		c.wantFailure("call_tool", arguments, signature, "did not run")
	}
	c.wantFailure("call_tool", `{"arguments":{"connection":"db","tool":"look"}}`, "call_tool(connection: string, tool: string")
	c.wantFailure("call_tool", `{"connection":"database","tool":"look"}`, "db, strict")
	c.wantFailure("search_tools", `{"q":"look"}`, "search_tools(query: string")
	db.WantCount("tools/call", 0)

	c.wantFailure("call_tool", `{"connection":"db","tool":"rpc_error","arguments":{"code":-32602,"message":"bad"}}`, "rpc_error(")
	c.wantFailure("call_tool", `{"connection":"strict","tool":"look","arguments":{"id":"one"}}`, "no\n", signature)
	primetest.WantEqual(t, "the server's refusal of a right call", c.result("tools/call", callParams("call_tool", `{"connection":"strict","tool":"look","arguments":{"id":1}}`)).Raw, rejection)
}
