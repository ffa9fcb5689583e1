package serve

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestABatchGetsOneReply(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	db := w.AddStdio("db", testserver.Script{})
	c := connect(t, w, wire{})
	c.send(0, `[{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}]`)
	c.send(0, `[{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"db__echo","arguments":{"n":9007199254740993}}},`+
		`{"jsonrpc":"2.0","id":"slow","method":"tools/call","params":{"name":"db__slow"}},`+
		`{"jsonrpc":"2.0","id":"slow","method":"tools/call","params":{"name":"db__write"}},{"id":"bad"}]`)
	db.Await(testserver.Waiting, 1)
	c.send(0, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"slow"}}`)

	replies := c.take("the batch's replies", gjson.Result.IsArray)
	primetest.WantEqual(t, "replies", len(replies.Array()), 3)
	primetest.WantEqual(t, "the result", replies.Get(`#(id=="a").result.structuredContent.n`).Raw, "9007199254740993")
	primetest.WantContains(t, replies.Raw, `"id":"bad","error"`, "in use")
	db.WantCount(testserver.Write, 0)
	c.wantNothingElse()
}

func TestAnIDThatWouldBeAlteredIsRefused(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	db := w.AddStdio("db", testserver.Script{})
	piped, posted := connect(t, w, wire{}), connect(t, w, wire{http: true})
	for _, id := range []string{"1.5", "99999999999999999999"} {
		request := `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{"name":"db__write"}}`
		piped.send(0, request)
		reply := piped.take("a reply", func(gjson.Result) bool { return true })
		primetest.WantContains(t, reply.Raw, `"id":`+id+`,"error"`)
		for _, body := range []string{request, "[" + request + "]"} {
			post := posted.httpRequest(t.Context(), http.MethodPost, body)
			post.Header.Set("Mcp-Protocol-Version", "2025-03-26") // Later revisions have no batches.
			primetest.WantEqual(t, "the status", status(t, post), http.StatusBadRequest)
		}
	}
	db.WantCount(testserver.Write, 0)
}

func TestALongProgressTokenComesBackExactly(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{})
	for _, wire := range []wire{{}, {http: true}} {
		c := connect(t, w, wire)
		c.send(0, `{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"db__slow","arguments":{"ms":10,"steps":1},"_meta":{"progressToken":9007199254740993}}}`)
		primetest.WantEqual(t, "the token", c.next("notifications/progress").Get("params.progressToken").Raw, "9007199254740993")
	}
}

func TestAnUntidyHandshakeIsTaken(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	for _, members := range []string{`"capabilities":[]`, `"capabilities":{"roots":true,"elicitation":[]},"clientInfo":{"name":"odd","version":1}`} {
		w.RunInput("\uFEFF"+`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18",`+members+"}}\n"+
			`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`, "mcp", "serve").OK().WantStdout(`"id":2,"result":{"tools":[]}`)
	}
}

func TestWhatWouldFailAWholeListIsMended(t *testing.T) {
	t.Parallel()
	const schema = `"inputSchema":{"type":"object"}`
	const valid = `,"outputSchema":{"type":"object","properties":{"$ref":{"$ref":"#/$defs/a~1b%20c/anyOf/0"},"self":{"$ref":"#"}},"$defs":{"a/b c":{"anyOf":[{}]}}}`
	cases := map[string]struct{ listed, served string }{
		"hints":    {schema + `,"annotations":{"title":7,"readOnlyHint":"true","openWorldHint":false,"own":7}`, schema + `,"annotations":{"openWorldHint":false,"own":7}`},
		"task":     {schema + `,"execution":{"taskSupport":"never"}`, schema + `,"execution":{}`},
		"icons":    {schema + `,"icons":["a.png",{"src":"b.png","sizes":"48x48"}]`, schema + `,"icons":[{"src":"b.png"}]`},
		"dangling": {schema + `,"outputSchema":{"type":"object","properties":{"a":{"$ref":"#/$defs/Gone"}}}`, schema},
		"valid":    {schema + valid, schema + valid},
		"members": {
			`"inputSchema":{"type":"object","properties":{"any":true,"none":false,"odd":"string"},"required":["any",null]}`,
			`"inputSchema":{"type":"object","properties":{"any":{},"none":{"not":{}},"odd":{}},"required":["any"]}`,
		},
	}
	var tools []string
	for name, c := range cases {
		tools = append(tools, `{"name":"`+name+`",`+c.listed+"}")
	}
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{Results: map[string]string{"tools/list": `{"tools":[` + strings.Join(tools, ",") + "]}"}, Era: testserver.Legacy})
	w.MCP("tools", "db").OK()
	list := connect(t, w, wire{}).result("tools/list", "")
	for name, c := range cases {
		primetest.WantEqual(t, name, list.Get(`tools.#(name=="db__`+name+`")`).Raw, `{"name":"db__`+name+`",`+c.served+"}")
	}
	primetest.WantContains(t, connect(t, w, wire{modern: true}).result("tools/list", "").Raw, `"any":true,"none":false,"odd":{}`)
}
