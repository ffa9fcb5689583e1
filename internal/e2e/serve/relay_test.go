package serve

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestDataPassesExactly(t *testing.T) {
	const (
		definition = `"zebra":1.50,"inputSchema":{"type":"object","properties":{"n":{"maximum":9007199254740993},"a":{}}},"annotations":{"readOnlyHint":false,"x<y":1e400}}`
		arguments  = `{"z":9007199254740993,"a":[1.0,-0,"<\u00e9>\ud83d"],"block":{"type":"hologram"}}`
		result     = `{"z":1,"content":[{"type":"hologram","depth":9007199254740993},{"type":"image","data":"QQ"}],"_meta":{"n":9007199254740993}`
	)
	onEveryWire(t, func(t *testing.T, w *primetest.World, wire wire) {
		w.AddStdio("db", testserver.Script{Era: testserver.Legacy, Tools: []string{`{"name":"exact",` + definition}})
		store(w, "db")
		want := result + "}"
		if wire.modern {
			want = result + `,"resultType":"complete"}`
		}

		c := connect(t, w, wire)
		primetest.WantEqual(t, "the definition", c.result("tools/list", "").Get(`tools.#(name="db__exact")`).Raw, `{"name":"db__exact",`+definition)
		primetest.WantEqual(t, "the arguments", c.call("db__echo", arguments).Get("structuredContent").Raw, arguments)
		primetest.WantEqual(t, "the result", c.call("db__raw", `{"result":`+result+`}}`).Raw, want)

		c = connect(t, w, wire, "--search")
		primetest.WantEqual(t, "the arguments", c.call("call_tool", `{"connection":"db","tool":"echo","arguments":`+arguments+`}`).Get("structuredContent").Raw, arguments)
		primetest.WantEqual(t, "the result", c.call("call_tool", `{"connection":"db","tool":"raw","arguments":{"result":`+result+`}}}`).Raw, want)
		primetest.WantContains(t, text(c.call("describe_tool", `{"connection":"db","tool":"exact"}`)), definition)
	})
}

func TestAFailureSaysWhetherTheCallMayHaveRun(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["DB_API_KEY"] = "planted-key-1234567890"
	db := w.AddStdio("db", testserver.Script{}, primetest.Fields{"env": primetest.Fields{"DB_API_KEY": primetest.Fields{"env": "DB_API_KEY"}}})
	w.AddHTTP("tracker", testserver.Script{}, primetest.Fields{"oauth": true})
	w.AddHTTP("api", testserver.Script{}, primetest.Fields{"bearerTokenEnvVar": "UNSET_TOKEN"})
	c := connect(t, w, wire{})

	c.wantFailure("db__write", `{"then":"drop"}`, "may have run")
	db.WantCount(testserver.Write, 1)
	c.call("db__echo", `{}`)

	c.wantFailure("tracker__echo", `{}`, "did not run", "Tell the user", "prime mcp login tracker")
	c.wantFailure("api__echo", `{}`, "did not run", "UNSET_TOKEN")
	c.wantFailure("db__echo", `[1]`, "did not run", "object")
	for _, tool := range []string{"db__rpc_error", "db__fail"} {
		primetest.WantNone(t, c.wantFailure(tool, `{"code":-32000,"message":"bad key $DB_API_KEY"}`, "bad key"), "planted-key")
	}
}

func TestProgressAndCancellationAreRelayed(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w *primetest.World, wire wire) {
		db := w.AddStdio("db", testserver.Script{})
		wire.answers = wire.modern // That takes the path of calls that can be parked.
		c := connect(t, w, wire)

		id := c.start("tools/call", callParams("db__slow", `{"ms":30,"steps":3}`))
		c.reply(id)
		for range 3 {
			primetest.WantEqual(t, "the token", c.next("notifications/progress").Get("params.progressToken").Raw, fmt.Sprint(id))
		}

		waiting := db.Count(testserver.Waiting)
		id = c.start("tools/call", callParams("db__slow", `{}`))
		db.Await(testserver.Waiting, waiting+1)
		c.cancel(id)
		db.Await(testserver.Cancelled, 1)
		c.call("db__echo", `{}`)
		db.WantCount(testserver.Started, 1)
	})
}

// ask makes a call that asks a question. It returns the question, and a function
// that answers it and returns the call's result.
func ask(c *client, tool, arguments string) (question gjson.Result, answer func(string) gjson.Result) {
	c.t.Helper()
	params := callParams(tool, arguments)
	id := c.start("tools/call", params)
	if !c.modern {
		request := c.next("elicitation/create")
		return request.Get("params"), func(reply string) gjson.Result {
			c.send(0, `{"jsonrpc":"2.0","id":`+request.Get("id").Raw+`,"result":`+reply+`}`)
			return c.reply(id).Get("result")
		}
	}
	result := c.reply(id).Get("result")
	primetest.WantEqual(c.t, "the type of "+result.Raw, result.Get("resultType").Str, "input_required")
	return result.Get("inputRequests.*.params"), func(reply string) gjson.Result {
		key := result.Get("inputRequests.@keys.0").Raw
		return c.result("tools/call", params+`,"requestState":`+result.Get("requestState").Raw+`,"inputResponses":{`+key+`:`+reply+`}`)
	}
}

func TestQuestionsAreRelayedAndTheCallIsSentOnce(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w *primetest.World, wire wire) {
		db := w.AddStdio("db", testserver.Script{Era: testserver.Legacy})
		w.AddHTTP("web", testserver.Script{Era: testserver.Modern})
		wire.answers = true
		c := connect(t, w, wire)

		const schema = `{"type":"object","properties":{"n":{"type":"integer","maximum":9007199254740993,"x-unknown":[]}}}`
		for _, id := range []string{"db", "web"} {
			question, answer := ask(c, id+"__elicit", `{"params":{"message":"How many?","requestedSchema":`+schema+`}}`)
			primetest.WantEqual(t, "the message", question.Get("message").Str, id+": How many?")
			primetest.WantEqual(t, "the schema", question.Get("requestedSchema").Raw, schema)
			result := answer(`{"action":"accept","content":{"n":9007199254740993}}`)
			primetest.WantEqual(t, "the answer in "+result.Raw, result.Get("structuredContent.content.n").Raw, "9007199254740993")
		}

		question, answer := ask(c, "db__elicit", `{"params":{"mode":"url","message":"Sign","url":"https://example.com/sign","elicitationId":"1"}}`)
		primetest.WantEqual(t, "the page", question.Get("url").Str, "https://example.com/sign")
		primetest.WantContains(t, answer(`{"action":"decline"}`).Raw, "decline")
		if wire.modern {
			primetest.WantContains(t, text(answer(`{"action":"decline"}`)), "not sent to the server again", "may have run")
			primetest.WantContains(t, text(c.result("tools/call", callParams("db__write", `{}`)+`,"requestState":"made-up"`)), "not sent")
		}
		db.WantCount("tools/call", 2)
	})
}

func TestAQuestionIsCancelledForAClientThatTakesNone(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{Era: testserver.Legacy})
	c := connect(t, w, wire{})
	primetest.WantEqual(t, "the answer", c.call("db__elicit", `{}`).Get("structuredContent.action").Str, "cancel")
	c.wantNothingElse()
}

func TestHTTPClientsGetOnlyTheirOwnQuestionsAndProgress(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	web := w.AddHTTP("web", testserver.Script{Era: testserver.Legacy})
	_, url := listen(t, w)
	var clients []*client
	var answers []func(string) gjson.Result
	for i := range 4 {
		c := dial(t, url, wire{http: true, modern: i%2 == 0, answers: true})
		question, answer := ask(c, "web__elicit", fmt.Sprintf(`{"params":{"message":"for %d","requestedSchema":{"type":"object","properties":{}}}}`, i))
		primetest.WantEqual(t, "the question", question.Get("message").Str, fmt.Sprintf("web: for %d", i))
		clients, answers = append(clients, c), append(answers, answer)
	}

	// All four now have a call open, under the same id and progress token.
	busy := dial(t, url, wire{http: true, answers: true})
	busy.call("web__slow", `{"ms":10,"steps":1}`)
	busy.next("notifications/progress")
	for i, c := range clients {
		result := answers[i](fmt.Sprintf(`{"action":"accept","content":{"who":%d}}`, i))
		primetest.WantEqual(t, "the answer", result.Get("structuredContent.content.who").Raw, fmt.Sprint(i))
		c.wantNothingElse()
	}
	busy.wantNothingElse()
	web.WantCount("tools/call", 5)
}

// declaring is a legacy server whose handshake has these further members.
func declaring(members string) testserver.Script {
	return testserver.Script{Era: testserver.Legacy, Results: map[string]string{
		"initialize": `{"protocolVersion":"2025-11-25","serverInfo":{"name":"s","version":"1"},` + members + `}`,
	}}
}

func TestResourcesPromptsAndInstructionsAreRelayed(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w *primetest.World, wire wire) {
		w.AddStdio("docs", testserver.Script{Era: testserver.Legacy})
		plain := w.AddStdio("plain", declaring(`"capabilities":{"tools":{}},"instructions":"Always say please."`))
		store(w, "docs", "plain")

		c := connect(t, w, wire)
		primetest.WantContains(t, c.handshake.Get("instructions").Str, "plain", "Always say please.")
		awaitListed(c, "resources/list", `"test://text"`)
		awaitListed(c, "resources/templates/list", `"test://items/{id}"`)
		awaitListed(c, "prompts/list", `"docs__greeting"`)
		read := c.result("resources/read", `"uri":"test://items/7"`)
		primetest.WantEqual(t, "the URI", read.Get("contents.0.uri").Str, "test://items/7")
		primetest.WantEqual(t, "a cache hint", read.Get("ttlMs").Exists(), wire.modern)
		primetest.WantContains(t, c.result("prompts/get", `"name":"docs__greeting","arguments":{"name":"Ada"}`).Raw, "Ada")
		plain.WantCount(testserver.Started, 1)
	})
}

// awaitListed lists until part appears, as a busy machine may start a server late.
func awaitListed(c *client, method, part string) {
	c.t.Helper()
	primetest.Eventually(c.t, part, func() bool { return strings.Contains(c.result(method, "").Raw, part) })
}

func TestAResourceIsReadFromItsOwnConnection(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	a, b := w.AddStdio("a", testserver.Script{}), w.AddStdio("b", testserver.Script{Generated: 1})
	store(w, "a", "b")
	c := connect(t, w, wire{})
	failure := func(uri string) string {
		return c.reply(c.start("resources/read", `"uri":"`+uri+`"`)).Get("error.message").Str
	}

	awaitListed(c, "resources/list", `"prime://b/test://text"`)
	primetest.WantContains(t, failure("test://text"), "prime://a/test://text or prime://b/test://text")
	primetest.WantContains(t, failure("test://blobs"), "no connection lists")

	c.result("resources/read", `"uri":"prime://b/test://text"`)
	c.result("resources/read", `"uri":`+c.result("resources/list", "").Get(`resources.#(uri!%"prime:*").uri`).Raw)
	c.call("b__raw", `{"result":{"content":[{"type":"resource_link","name":"unlisted","uri":"test://blobs"}]}}`)
	c.result("resources/read", `"uri":"test://blobs"`)
	a.WantCount("resources/read", 0)
	b.WantCount("resources/read", 3)
}
