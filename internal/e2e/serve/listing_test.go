package serve

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const (
	toolsChanged = "notifications/tools/list_changed"
	lookTool     = `{"name":"look","description":"Look at a record. It changes nothing.","inputSchema":{"type":"object","properties":{"id":{"type":"integer"}},"required":["id"]},"annotations":{"readOnlyHint":true}}`
)

// only is a server with just these tools, which all echo.
func only(names ...string) testserver.Script {
	script := testserver.Script{NoStockTools: true}
	for _, name := range names {
		script.Tools = append(script.Tools, testserver.Tool(name, "A tool."))
	}
	return script
}

// store makes the host store the connections' listings.
func store(w *primetest.World, ids ...string) {
	for _, id := range ids {
		w.MCP("tools", id).OK()
	}
}

func wantTools(c *client, want string) {
	c.t.Helper()
	primetest.WantEqual(c.t, "the tools", strings.Join(c.toolNames(), " "), want)
}

// awaitTools lists again at each notice, as a client does, until the list is want.
func awaitTools(c *client, want string) {
	c.t.Helper()
	for {
		c.next(toolsChanged)
		if strings.Join(c.toolNames(), " ") == want {
			return
		}
	}
}

func TestTheFirstListIsWholeAndStartsNoServer(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w *primetest.World, wire wire) {
		many := w.AddStdio("many", testserver.Script{NoStockTools: true, Generated: 1200, PageSize: 500})
		other := w.AddStdio("other", only("one"))
		store(w, "many", "other")

		c := connect(t, w, wire)
		list := c.result("tools/list", "")
		primetest.WantEqual(t, "the number of tools", list.Get("tools.#").Int(), 1201)
		primetest.WantEqual(t, "a cursor", list.Get("nextCursor").Exists(), false)
		primetest.WantEqual(t, "a private scope", list.Get("cacheScope").Str == "private", wire.modern)
		other.WantCount(testserver.Started, 1)

		c.call("other__one", `{}`)
		c.call("other__one", `{}`)
		other.WantCount(testserver.Started, 2)
		many.WantCount(testserver.Started, 1)
	})
}

func TestBrokenAndSlowConnectionsHideNoOther(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("good", only("one"))
	store(w, "good")
	w.AddStdio("crashes", testserver.Script{Stdio: testserver.Stdio{ExitCode: 3, Stderr: "no such database"}})
	w.AddStdio("hangs", testserver.Script{Ignore: []string{"initialize", "server/discover"}})
	w.SetServer("invalid", primetest.Fields{"command": 7})
	gate := filepath.Join(w.Dir, "gate")
	w.SetServer("slow", primetest.Fields{
		"command":          "/bin/sh",
		"args":             append([]string{"-c", `until [ -e "$0" ]; do sleep 0.1; done; exec "$@"`, gate}, w.Stdio(only("late")).Command...),
		"startupTimeoutMs": 120_000,
	})

	c := connect(t, w, wire{})
	wantTools(c, "good__one")
	w.WriteFile(gate, "")
	awaitTools(c, "good__one slow__late")
	c.wantFailure("crashes__any", `{}`, "no such database", "did not run")
	primetest.WantContains(t, c.process.Stderr(), "not serving crashes")
}

func TestChangesAreAnnounced(t *testing.T) {
	primetest.Slow(t)
	onEveryWire(t, func(t *testing.T, w *primetest.World, wire wire) {
		a := w.AddStdio("a", testserver.Script{}, primetest.Fields{"enabledTools": []string{"add_tool", "fresh"}})
		store(w, "a")
		c := connect(t, w, wire)
		c.subscribe()
		wantTools(c, "a__add_tool")

		c.call("a__add_tool", `{"name":"fresh"}`)
		awaitTools(c, "a__add_tool a__fresh")

		w.AddStdio("b", only("one"))
		awaitTools(c, "a__add_tool a__fresh b__one")
		c.next("notifications/prompts/list_changed")

		w.SetServer("a", a.Fields(), primetest.Fields{"enabled": false})
		awaitTools(c, "b__one")
		c.wantFailure("a__fresh", `{}`, "disabled", "did not run", "Tell the user")
	})
}

func TestALoginAndALogoutAreAnnounced(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	tracker := testserver.New(only("one"))
	provider := testidp.Start(t, tracker, testidp.Config{Clients: map[string]testidp.Client{"app": {Method: "none"}}})
	t.Cleanup(tracker.Close)
	w.SetServer("tracker", primetest.Fields{"url": provider.Endpoint, "oauth": true})
	c := connect(t, w, wire{}, "tracker")
	wantTools(c, "")

	w.WriteFile(filepath.Join(w.AgentDir, "auth.json"), `{"mcp:tracker":`+provider.Grant("app")+`}`)
	awaitTools(c, "tracker__one")
	w.MCP("disable", "tracker").OK()
	awaitTools(c, "")
	w.MCP("enable", "tracker").OK()
	awaitTools(c, "tracker__one")
	w.MCP("logout", "tracker").OK()
	awaitTools(c, "")
}

func TestAServersResourceNoticeIsRelayed(t *testing.T) {
	t.Parallel()
	const changed = "notifications/resources/list_changed"
	w := primetest.New(t)
	w.AddStdio("db", testserver.Script{Era: testserver.Legacy, Stdio: testserver.Stdio{Noise: `{"jsonrpc":"2.0","method":"` + changed + `"}` + "\n"}})
	store(w, "db")
	c := connect(t, w, wire{})
	c.toolNames()
	c.call("db__echo", `{}`)
	c.next(changed)
}

func TestAStoredListingNeverRefusesACall(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.AddHTTP("web", only("old"))
	store(w, "web")
	server.Handler.AddTool(testserver.Tool("new", "Added since."))
	server.Handler.AddTool(testserver.Tool("new.dotted", "Added since."))

	// The shortened name is the same everywhere, so another world can tell it.
	other := primetest.New(t)
	other.AddStdio("web", only("new.dotted"))
	store(other, "web")
	shortened := connect(t, other, wire{}).toolNames()[0]

	c := connect(t, w, wire{})
	wantTools(c, "web__old")
	c.call(shortened, `{}`)
	c.call("web__new", `{}`)
	c.wantFailure("web__gone", `{}`, "gone", "did not run", "list of tools")
	c.wantFailure("nonsense", `{}`, "nonsense", "did not run")
}

func TestEveryNameIsValidAndReachesItsOwnTool(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	long := strings.Repeat("very_long_", 7)
	names := map[string][]string{"a": {"b__c", "x.y", "x_y", "x y", long + "1", long + "2", "größe"}, "a__b": {"c"}, strings.Repeat("n", 64): {"c"}}
	servers := map[string]*primetest.Server{}
	for id, tools := range names {
		servers[id] = w.AddStdio(id, only(tools...))
		store(w, id)
	}

	c := connect(t, w, wire{})
	for _, name := range c.toolNames() {
		if !regexp.MustCompile(`^[A-Za-z0-9_-]{1,52}$`).MatchString(name) {
			t.Errorf("%q is not a valid name", name)
		}
		c.call(name, `{}`)
	}
	for id, server := range servers {
		var called []string
		for _, entry := range server.Entries("tools/call") {
			called = append(called, entry.Detail)
		}
		if !slices.Equal(called, names[id]) {
			t.Errorf("%s was called with %q", id, called)
		}
	}
}

func TestThePolicyHoldsOnEveryPath(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	hiddenTool := strings.ReplaceAll(lookTool, `"look"`, `"look_hidden"`)
	db := w.AddStdio("db", testserver.Script{Tools: []string{lookTool, hiddenTool}}, primetest.Fields{"enabledTools": []string{"look*", "write"}, "disabledTools": []string{"*_hidden"}})
	other := w.AddStdio("other", testserver.Script{Tools: []string{lookTool}})
	store(w, "db", "other")

	flat := connect(t, w, wire{}, "db", "--read-only")
	wantTools(flat, "db__look")
	search := connect(t, w, wire{}, "db", "--read-only", "--search")
	primetest.WantNone(t, text(search.call("search_tools", `{"query":"look write record hidden"}`)), "tool: write", "look_hidden", "other")

	for _, refused := range [][2]string{{"db", "write"}, {"db", "look_hidden"}, {"other", "look"}} {
		flat.wantFailure(refused[0]+"__"+refused[1], `{"id":1}`, "did not run")
		named := fmt.Sprintf(`"connection":%q,"tool":%q`, refused[0], refused[1])
		search.wantFailure("describe_tool", "{"+named+"}")
		for _, tool := range []string{"call_tool", "call_read_only_tool"} {
			search.wantFailure(tool, "{"+named+`,"arguments":{"id":1}}`, "did not run")
		}
	}
	search.wantFailure("db__write", `{}`, "search_tools")
	search.wantFailure("call_tool", `{"connection":"db","tool":"look","tool":"write"}`, "twice")
	flat.wantFailure("call_tool", `{"connection":"db","tool":"write"}`)
	primetest.WantContains(t, flat.reply(flat.start("resources/read", `"uri":"prime://other/test://text"`)).Raw, `"error"`)
	primetest.WantContains(t, flat.reply(flat.start("prompts/get", `"name":"other__greeting"`)).Raw, `"error"`)
	db.WantCount("tools/call", 0)
	other.WantCount(testserver.Started, 1)

	flat.call("db__look", `{"id":1}`)
}

func TestItNeverServesItself(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	w := primetest.New(t)
	prime, starts := primetest.Binary(t), filepath.Join(w.Dir, "starts")
	w.AddStdio("good", only("one"))
	store(w, "good")
	w.SetServer("direct", primetest.Fields{"command": prime, "args": []string{"mcp", "serve"}})
	w.SetServer("wrapped", primetest.Fields{"command": "/bin/sh", "args": []string{"-c", `echo >> "$1"; exec env -i HOME="$HOME" "$0" mcp serve`, prime, starts}})

	c := connect(t, w, wire{http: true})
	w.SetServer("own-address", primetest.Fields{"url": c.url, "bearerTokenEnvVar": "SERVE_TOKEN"})
	ids := []string{"direct", "wrapped", "own-address"}
	for _, id := range ids {
		primetest.Eventually(t, "the warning about "+id, func() bool { return strings.Contains(c.process.Stderr(), id+" is this same server") })
	}
	wantTools(c, "good__one")
	if n := len(w.ReadFile(starts)); n > 3 {
		t.Errorf("the wrapper ran %d times", n)
	}

	// The user can still call it, which stores its listing.
	w.MCP("call", "direct", "good__one").OK()
	wantTools(c, "good__one")
	for _, id := range ids {
		c.wantFailure(id+"__good__one", `{}`, "never serves itself")
	}
}

func TestAGatewayThatHidesPrimeStartsNoChain(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	w := primetest.New(t)
	starts := filepath.Join(w.Dir, "starts")
	w.AddStdio("good", only("one"))
	store(w, "good")
	// Like a real gateway, this names neither side to the other, and relays no notices.
	const gateway = `echo >> "$1"; sed -u 's/"name":"prime"/"name":"other"/' | "$0" mcp serve | sed -u 's,prime/serve,other,; /list_changed/d'`
	w.SetServer("gateway", primetest.Fields{"command": "/bin/sh", "args": []string{"-c", gateway, primetest.Binary(t), starts}})

	c := connect(t, w, wire{})
	awaitListed(c, "tools/list", "gateway__good__one")
	primetest.WantEqual(t, "the gateway's starts", len(w.ReadFile(starts)), 1)
}

func TestToolsAreServedWhereListingsCannotBeStored(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.AddStdio("db", only("one"))
	// Root could write to a read-only directory. Nobody can write below a file.
	w.WriteFile(filepath.Join(w.AgentDir, "mcp-host", "listings"), "")

	c := connect(t, w, wire{})
	primetest.Eventually(t, "the tool", func() bool { return len(c.toolNames()) == 1 })
	c.call("db__one", `{}`)
	server.WantCount(testserver.Started, 1)
}
