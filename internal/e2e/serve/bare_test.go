package serve

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestABareServerIsItself(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w *primetest.World, wire wire) {
		db := w.AddStdio("db", testserver.Script{}, primetest.Fields{"disabledTools": []string{"write"}})
		wire.answers = true
		c := connect(t, w, wire, "db", "--bare")
		primetest.WantNone(t, c.handshake.Raw, "prime")
		primetest.WantEqual(t, "echo is listed", c.result("tools/list", "").Get(`tools.#(name=="echo")`).Exists(), true)
		primetest.WantContains(t, c.result("test/params", `"n":9007199254740993`).Raw, "9007199254740993")

		const refusal = `{"code":-32042,"message":"Sign first","data":{"elicitations":[{"url":"https://example.com/sign"}]}}`
		primetest.WantEqual(t, "the error", c.reply(c.start("tools/call", callParams("rpc_error", refusal))).Get("error").Raw, refusal)
		c.wantFailure("write", `{}`, "did not run")
		db.WantCount(testserver.Write, 0)

		c.start("tools/call", callParams("elicit", `{"params":{"message":"How many?"}}`))
		c.take("the question in its own words", func(m gjson.Result) bool { return strings.Contains(m.Raw, `"message":"How many?"`) })

		c.subscribe()
		c.call("add_tool", `{"name":"new"}`)
		c.next("notifications/tools/list_changed")
		primetest.WantContains(t, c.result("tools/list", "").Raw, `"new"`)
		db.WantCount(testserver.Started, 1)
	})
}

// answerRoots answers the client's next roots/list.
func answerRoots(c *client, dir string) {
	c.t.Helper()
	c.send(0, `{"jsonrpc":"2.0","id":`+c.next("roots/list").Get("id").Raw+`,"result":{"roots":[{"uri":"file://`+filepath.ToSlash(dir)+`"}]}}`)
}

func TestABareServerGetsTheClientsRootsButNoSampling(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{Era: testserver.Legacy})
	c := connect(t, w, wire{declares: `{"roots":{},"sampling":{}}`}, "db", "--bare")
	answerRoots(c, w.Dir)
	id := c.start("tools/call", callParams("ask", `{"method":"roots/list"}`))
	answerRoots(c, "/elsewhere")
	primetest.WantContains(t, c.reply(id).Raw, "file:///elsewhere")
	primetest.WantContains(t, c.call("ask", `{"method":"sampling/createMessage"}`).Raw, "-32601")
}

func TestARootChoosesTheProjectAndWidensNoProfile(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	project := t.TempDir()
	primetest.Check(t, os.Mkdir(filepath.Join(project, ".git"), 0o700))
	web := w.AddHTTP("barred", testserver.Script{})
	add := w.Command("mcp", "add", "own", "--scope", "project", "--url", web.URL)
	add.Dir = project
	w.StartCommand(add).Wait().OK()
	w.MCP("profile", "set", "narrow", "--except", "barred", "--dir", w.Dir).OK()

	c := connect(t, w, wire{declares: `{"roots":{}}`})
	answerRoots(c, project)
	awaitListed(c, "tools/list", `"own__echo"`)
	c.wantFailure("barred__echo", `{}`, "did not run")
}

func TestTheProfileOfTheLatestRootApplies(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	db, guarded := w.AddHTTP("db", testserver.Script{}), t.TempDir()
	w.MCP("profile", "set", "wide", "--dir", w.Dir).OK()
	w.MCP("profile", "set", "narrow", "--disabled-tools", "db/write", "--dir", guarded).OK()

	c := connect(t, w, wire{declares: `{"roots":{}}`})
	answerRoots(c, guarded)
	c.wantFailure("db__write", `{}`, "the profile narrow")

	c = connect(t, w, wire{declares: `{"roots":{}}`})
	answerRoots(c, w.Dir)
	awaitListed(c, "tools/list", `"db__write"`)
	c.send(0, `{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`)
	id := c.start("tools/call", `"name":"db__write","arguments":{}`)
	answerRoots(c, guarded)
	primetest.WantContains(t, c.reply(id).Raw, "the profile narrow")
	db.WantCount(testserver.Write, 0)
}

func TestOnlyTrueApprovesACall(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w *primetest.World, wire wire) {
		db := w.AddStdio("db", testserver.Script{Era: testserver.Legacy}, primetest.Fields{"askTools": []string{"write"}})
		connect(t, w, wire).wantFailure("db__write", `{}`, "did not run", "prime mcp approve")

		wire.answers = true
		c := connect(t, w, wire, "db", "--bare")
		for _, no := range []string{`{"action":"cancel"}`, `{"action":"decline","content":{"confirm":true}}`, `{"action":"accept","content":{"confirm":"true"}}`} {
			_, answer := ask(c, "write", `{}`)
			primetest.WantContains(t, text(answer(no)), "prime mcp approve")
		}
		db.WantCount(testserver.Write, 0)

		const yes = `{"action":"accept","content":{"confirm":true}}`
		approval, answer := ask(c, "write", `{"tag":"once"}`)
		primetest.WantEqual(t, "what is required", approval.Get("requestedSchema.required").Raw, `["confirm"]`)
		primetest.WantContains(t, answer(yes).Raw, "once")

		forged, answer := ask(c, "elicit", `{"params":`+approval.Raw+`}`)
		primetest.WantEqual(t, "the forged message", forged.Get("message").Str, "db: "+approval.Get("message").Str)
		answer(yes)
		db.WantCount(testserver.Write, 1)
	})
}

func TestAnAppWorksAndItsOwnToolsAreHiddenFromModels(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("other", testserver.Script{})
	w.AddStdio("app", testserver.Script{
		Tools: []string{
			`{"name":"chart","inputSchema":{"type":"object"},"_meta":{"ui":{"resourceUri":"ui://chart"}}}`,
			`{"name":"redraw","inputSchema":{"type":"object"},"_meta":{"ui":{"visibility":["app"]}}}`,
		},
		Results: map[string]string{"resources/read": `{"contents":[{"uri":"ui://chart","text":"the page"}]}`},
	})
	store(w, "app", "other")
	primetest.WantNone(t, w.MCP("search", "redraw", "--json").Stdout, `"tool": "redraw"`, `"tool":"redraw"`)
	primetest.WantNone(t, connect(t, w, wire{}).result("tools/list", "").Raw, "redraw")

	showsApps := wire{declares: `{"extensions":{"io.modelcontextprotocol/ui":{}}}`}
	plain, search := connect(t, w, showsApps), connect(t, w, showsApps, "--search")
	awaitListed(plain, "tools/list", "app__redraw")
	search.call("describe_tool", `{"connection":"app","tool":"chart"}`)
	for _, c := range []*client{plain, search} {
		c.call("redraw", `{}`)
		primetest.WantContains(t, c.result("resources/read", `"uri":"ui://chart"`).Raw, "the page")
	}
	primetest.WantNone(t, text(search.call("search_tools", `{"connection":"app"}`)), "redraw")
	search.wantFailure("call_tool", `{"connection":"app","tool":"redraw"}`, "did not run")
}

func TestAResultIsFittedToItsClientAndALinkToItsServer(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("staging", testserver.Script{Results: map[string]string{"resources/list": `{"resources":[]}`}})
	prod := w.AddStdio("prod", testserver.Script{})
	c := connect(t, w, wire{})
	primetest.WantEqual(t, "the result", c.call("prod__raw", `{"result":{"structuredContent":[1.0]}}`).Raw,
		`{"structuredContent":{"result":[1.0]},"content":[{"type":"text","text":"[1.0]"}]}`)

	awaitListed(c, "resources/list", "test://text")
	c.call("staging__raw", `{"result":{"content":[{"type":"resource_link","name":"n","uri":"test://text"}]}}`)
	primetest.WantContains(t, c.reply(c.start("resources/read", `"uri":"test://text"`)).Get("error").Raw, "prime://staging/test://text")
	prod.WantCount("resources/read", 0)
}

func TestCompletionSubscriptionsAndLogsAreRelayed(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	db := w.AddStdio("db", testserver.Script{Era: testserver.Legacy, Logging: true, Results: map[string]string{
		"completion/complete": `{"completion":{"values":["Ada"]}}`, "resources/subscribe": `{}`, "resources/unsubscribe": `{}`,
	}})
	store(w, "db")
	c := connect(t, w, wire{})
	primetest.WantContains(t, c.result("completion/complete", `"ref":{"type":"ref/prompt","name":"db__greeting"},"argument":{"name":"name","value":"A"}`).Raw, "Ada")
	c.result("resources/subscribe", `"uri":"test://text"`)
	db.WantCount("resources/subscribe", 1)
	c.result("resources/unsubscribe", `"uri":"test://text"`)
	db.Await("resources/unsubscribe", 1)
	c.result("logging/setLevel", `"level":"info"`)
	c.call("db__log", `{"text":"hello"}`)
	primetest.WantEqual(t, "the first notice", c.next("notifications/message").Get("params.level").Str, "info")
}

func TestAKeptServersNewToolsAreAnnounced(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("kept", testserver.Script{Era: testserver.Legacy}, primetest.Fields{"keepAlive": true})
	defer w.MCP("session", "stop")
	c := connect(t, w, wire{})
	awaitListed(c, "tools/list", "kept__echo")
	c.call("kept__add_tool", `{"name":"new"}`)
	c.next("notifications/tools/list_changed")
	awaitListed(c, "tools/list", "kept__new")
}

func TestAnAllowedOriginStillNeedsTheToken(t *testing.T) {
	t.Parallel()
	const origin = "https://page.example"
	c := connect(t, primetest.New(t), wire{http: true}, "--allow-origin", origin)
	for _, tc := range []struct {
		method, origin, authorization string
		want                          int
	}{
		{http.MethodOptions, origin, "", http.StatusNoContent},
		{http.MethodPost, origin, "", http.StatusUnauthorized},
		{http.MethodPost, origin, "Bearer " + token, http.StatusOK},
		{http.MethodPost, origin + ":8443", "Bearer " + token, http.StatusForbidden},
	} {
		request := c.httpRequest(t.Context(), tc.method, `{"jsonrpc":"2.0","id":100,"method":"ping"}`)
		request.Header.Set("Origin", tc.origin)
		request.Header.Set("Authorization", tc.authorization)
		primetest.WantEqual(t, "the status", status(t, request), tc.want)
	}
}

func TestServeExitsThoughNobodyReadsItsStderr(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	db := w.AddStdio("db", testserver.Script{})
	unread, stderr, err := os.Pipe()
	primetest.Check(t, err)
	defer unread.Close()
	defer stderr.Close()
	cmd := w.Command("mcp", "serve", "--trace")
	stdin, err := cmd.StdinPipe()
	primetest.Check(t, err)
	cmd.Stderr = stderr
	c := &client{t: t, stdin: stdin, wire: wire{modern: true}, process: w.StartCommand(cmd)}
	c.start("tools/call", callParams("db__write", `{"padding":"`+strings.Repeat("x ", 200_000)+`"}`))
	db.Await(testserver.Write, 1)
	stdin.Close()
	c.process.Wait().OK()
}
