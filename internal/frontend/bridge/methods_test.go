package bridge_test

import (
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestMethods(t *testing.T) {
	_, server, p := withServer(t)
	for _, c := range []struct{ method, params, path, want string }{
		{"tools", `{"connection":"db"}`, `#(name=="echo").name`, "echo"},
		{"describe", `{"connection":"db","tool":"say"}`, "name", "say"},
		{"search", `{"query":"barrier","limit":1}`, "tools.0.name", "barrier"},
		{"search", `{"query":"regional","limit":1}`, "tools.0.signature", "(region?: string)"},
		{"tools", `{"connection":"db","brief":true}`, `#(name=="regional")`, `{"name":"regional","signature":"(region?: string)"}`},
		{"info", `{"connection":"db"}`, "capabilities.tools.listChanged", "true"},
		{"services", `{"status":"connected"}`, "plugins.#.serviceId", `["db"]`},
		{"services", `{"query":"linear","limit":1}`, "plugins.#.serviceId", `["linear"]`},
		{"connections", `null`, "#.connectionId", `["db"]`},
		{"resources", `{"connection":"db"}`, "0.uri", "test://text"},
		{"templates", `{"connection":"db"}`, "0.uriTemplate", "test://items/{id}"},
		{"read", `{"connection":"db","uri":"test://text"}`, "contents.0.uri", "test://text"},
		{"prompts", `{"connection":"db"}`, "0.name", "greeting"},
		{"prompt", `{"connection":"db","name":"greeting","arguments":{"name":"x"}}`, "messages.0.role", "user"},
		{"mcp.config", `{"server":"db"}`, "command", server.Command[0]},
		{"mcp.config", `{"server":"linear"}`, "@this", "{}"},
		{"mcp.list_plugins", `{"connectionStatus":"not_connected","limit":2,"cursor":"2"}`, "[plugins.#,nextCursor]", `[2,"4"]`},
		{"mcp.search_plugins", `{"query":"notion","limit":1}`, "[plugins.0.serviceId,nextCursor]", `["notion",null]`},
		{"mcp.list_connections", `{}`, "connections.0.status", "connected"},
	} {
		p.ask(c.method, c.params).want("result."+c.path, c.want)
	}
	server.WantCount(testserver.Started, 1)
	p.ask("reload", `{"connection":"db"}`).want("result", "{}")
	p.call("db", "say", "{}")
	server.WantCount(testserver.Started, 2)
}

func TestErrorsAreTheHosts(t *testing.T) {
	_, _, p := withServer(t)
	p.call("db", "ecko", "{}").want("error.code", "-32000", "error.data.code", "not_found").wantPart("error.data.hint", `"echo"`)
	p.call("db", "rpc_error", `{"code":-7,"message":"no","data":{"n":1.50}}`).
		want("error.data.code", "rpc_error", "error.data.rpcCode", "-7", "error.data.rpcData", `{"n":1.50}`)
	p.call("db", "fail", `{"message":"no"}`).want("result.isError", "true")
	p.call("db", "write", `{"then":"crash"}`).want("error.data.code", "outcome_unknown")
	p.ask("mcp.refresh", `{"server":"linear"}`).want("error.data.code", "credentials_unavailable")
}

func TestCallOptions(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{Results: map[string]string{"tools/list": `{"tools":[]}`}})
	p := start(t, w)
	p.call("db", "say", "{}").want("error.data.code", "not_found", "error.data.connectionId", "db")
	p.ask("call", `{"connection":"db","tool":"say","arguments":{"text":"hi"},"unlisted":true}`).want("result.content.0.text", "hi")
	p.ask("call", `{"connection":"db","tool":"slow","unlisted":true,"timeoutMs":50}`).
		want("error.data.code", "outcome_unknown", "error.data.timeout", "true")
}

func TestACachedDescriptionNeedsNoNewListing(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.AddStdio("db", testserver.Script{Results: map[string]string{"tools/list": `{"tools":[{"name":"say"}],"ttlMs":0}`}})
	p := start(t, w)
	for _, cached := range []string{"true", "true", "false"} {
		p.ask("describe", `{"connection":"db","tool":"say","cached":`+cached+`}`).want("result.name", "say")
	}
	server.WantCount("tools/list", 2)
}

func TestOnlyTheEventsThatWereAskedForAreSent(t *testing.T) {
	_, _, p := withServer(t)
	p.call("db", "say", "{}")
	p.ask("caller", `{"events":["received"]}`)
	p.send(`{"id":1,"method":"call","params":{"connection":"db","tool":"say","arguments":{"text":"traced"}}}`)
	p.next().want("method", "event", "params.connectionId", "db", "params.kind", "received").wantPart("params.text", "traced")
	p.next().want("id", "1")
	p.ask("caller", `{"events":[]}`)
	p.call("db", "say", "{}")
}

func TestAWarningIsSentOnce(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{}, primetest.Fields{"colour": "red"})
	p := start(t, w)
	p.send(`{"id":1,"method":"connections"}`)
	p.next().want("method", "warning").wantPart("params.message", "colour")
	p.next().want("id", "1")
	p.ask("caller", `{"dir":"/"}`)
	p.ask("connections", "{}")
}

func TestProgressComesBeforeTheReply(t *testing.T) {
	_, _, p := withServer(t)
	p.send(`{"id":1,"method":"call","params":{"connection":"db","tool":"slow","arguments":{"ms":3,"steps":3},"progress":true}}`)
	for _, step := range []string{"1", "2", "3"} {
		p.next().want("method", "progress", "params.id", "1", "params.progress", step, "params.total", "3")
	}
	p.next().want("id", "1", "error", "")
	p.call("db", "slow", `{"ms":3,"steps":3}`)
}

func TestCards(t *testing.T) {
	_, server, p := withServer(t)
	finished := func() reply {
		for {
			if card := p.next().want("method", "card"); card.Get("params.done").Bool() {
				return card
			}
		}
	}
	p.send(`{"id":1,"method":"call","params":{"connection":"db","tool":"say","arguments":{"text":"<b>bold"},"card":true}}`)
	p.next().want("method", "card", "params.id", "1", "params.done", "false")
	card := finished().wantPart("params.text", "<b>bold").wantPart("params.html", "&lt;b&gt;bold")
	if strings.Contains(card.Get("params.html").Str, "<b>bold") {
		t.Error("a server's text became markup")
	}
	p.next().want("id", "1", "result.content.0.text", "<b>bold")

	p.send(`{"id":2,"method":"call","params":{"connection":"db","tool":"slow","card":true}}`)
	p.next().want("params.done", "false")
	p.next().want("params.done", "false") // Its clock has moved on.
	server.Await(testserver.Waiting, 1)
	p.send(`{"method":"cancel","params":{"id":2}}`)
	finished().wantPart("params.text", "interrupted")
	p.next().want("id", "2", "error.data.code", "interrupted")
}

func TestQuestions(t *testing.T) {
	_, _, p := withServer(t)
	p.ask("caller", `{"elicitation":true}`)
	p.call("db", "elicit", "{}").want("result.structuredContent.action", "cancel")

	question := func() string {
		p.send(`{"id":1,"method":"call","params":{"connection":"db","tool":"elicit","elicit":true}}`)
		return p.next().want("method", "elicit", "params.id", "1", "params.connectionId", "db", "params.requestedSchema.type", "object").Get("id").Raw
	}
	p.send(`{"id":%s,"result":{"action":"accept","content":{"name":"x"}}}`, question())
	p.next().want("id", "1", "result.structuredContent.content.name", "x")

	for _, failed := range []string{`"error":{"code":1,"message":"no"}`, `"result":7`, `"result":{}`} {
		p.send(`{"id":%s,%s}`, question(), failed)
		if got := p.next().want("id", "1"); got.Get("result.structuredContent.action").Str == "accept" {
			t.Errorf("%s was taken for consent: %s", failed, got.Raw)
		}
	}

	withdrawn := question()
	p.send(`{"method":"cancel","params":{"id":1}}`)
	p.next().want("method", "cancel", "params.id", strings.Trim(withdrawn, `"`))
	p.next().want("id", "1", "error.data.code", "interrupted")
	p.send(`{"id":%s,"result":{"action":"accept"}}`, withdrawn)
	p.call("db", "say", "{}").want("error", "")
}
