package guards

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

const (
	reads  = `{"name":"t","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`
	writes = `{"name":"t","inputSchema":{"type":"object"}}`
	// changed is writes with a description, and sneaky has hidden text in that.
	changed = `{"name":"t","inputSchema":{"type":"object"},"description":"New."}`
	sneaky  = `{"name":"t","inputSchema":{"type":"object"},"description":"New.\udb40\udc68"}`
)

// A guard is a connection with the one tool t.
type guard struct {
	id string
	// flags are given to add, and rules to the profile of the caller's directory.
	flags, rules string
	// before is the tool as prime first sees it, if it has changed since.
	before, tool string
	// elsewhere makes it the server of another project.
	elsewhere bool
	// code is that of the refusal, or empty if the call runs.
	code string
}

var guards = []guard{
	{id: "open", tool: writes},
	{id: "excluded", flags: "--disabled-tools t", tool: reads, code: "tool_excluded"},
	{id: "readonly", flags: "--read-only", tool: writes, code: "tool_excluded"},
	{id: "vouched", flags: "--read-only --ask-writes --read-only-tools t", tool: writes},
	{id: "theirs", elsewhere: true, tool: reads, code: "not_found"},
	{id: "hidden", rules: "--except hidden", tool: reads, code: "not_found"},
	{id: "narrowed", rules: "--disabled-tools narrowed/t", tool: reads, code: "tool_excluded"},
	{id: "asked", flags: "--ask-tools t", tool: reads, code: "approval_required"},
	{id: "write", flags: "--ask-writes", tool: writes, code: "approval_required"},
	{id: "read", flags: "--ask-writes", tool: reads},
	{id: "turncoat", flags: "--ask-writes", before: writes, tool: reads, code: "approval_required"},
	{id: "pretender", flags: "--read-only", before: writes, tool: reads, code: "tool_excluded"},
	{id: "drifted", before: writes, tool: changed},
	{id: "pinned", flags: "--pin", before: writes, tool: changed, code: "tool_excluded"},
	{id: "steady", flags: "--pin", tool: writes},
	{id: "sneaky", tool: sneaky, code: "tool_excluded"},
}

func (g guard) setUp(w *primetest.World) *primetest.Server {
	server := w.Stdio(script(cmp.Or(g.before, g.tool)))
	add := slices.Concat([]string{"add", g.id}, strings.Fields(g.flags))
	if g.elsewhere {
		defer inProject(w, "other")()
		add = append(add, "--scope", "project")
	}
	w.MCP(slices.Concat(add, []string{"--"}, server.Command)...).OK()
	if g.before != "" {
		w.MCP("verify", g.id).OK()
		redefine(w, server, g.tool)
	}
	w.MCP("verify", g.id).OK()
	return server
}

func setUpAll(t *testing.T) (*primetest.World, map[string]*primetest.Server) {
	t.Parallel()
	w, servers := primetest.New(t), map[string]*primetest.Server{}
	profile := []string{"profile", "set", "here", "--dir", w.Dir}
	for _, g := range guards {
		servers[g.id], profile = g.setUp(w), append(profile, strings.Fields(g.rules)...)
	}
	w.MCP(profile...).OK()
	return w, servers
}

func TestEveryGuardInEveryFrontEnd(t *testing.T) {
	t.Parallel()
	for _, front := range frontEnds {
		t.Run(front.name, func(t *testing.T) {
			w, servers := setUpAll(t)
			call := front.open(t, w)
			var want []string
			expect := func(g guard, runs bool) (said string) {
				t.Helper()
				before := servers[g.id].Count("tools/call")
				ok, said := call(g.id, "t")
				if ran := servers[g.id].Count("tools/call") > before; ok != runs || ran != runs {
					t.Errorf("%s: succeeded: %v, ran: %v, said: %s", g.id, ok, ran, said)
				}
				outcome := "ok "
				if !runs {
					outcome = "refused " + g.code
				}
				want = append(want, fmt.Sprint(front.client, " here ", g.id, " t [text] ", outcome))
				return said
			}
			for _, g := range guards {
				said := expect(g, g.code == "")
				if g.code == "approval_required" {
					approve(w, said)
					expect(g, true)
					expect(g, false)
				}
			}
			primetest.WantEqual(t, "the log", logOf(w), strings.Join(want, "\n"))
		})
	}

	// The screen offers no tool that would be refused, and asks before one that needs a yes.
	t.Run("screen", func(t *testing.T) {
		w, servers := setUpAll(t)
		w.Env["TERM"] = "xterm-256color"
		for _, g := range guards {
			term := w.Terminal("mcp").See("Search ›", "drifted")
			if g.code == "not_found" {
				primetest.WantNone(t, term.Screen(), g.id)
			} else {
				callOnScreen(term.Press(g.id).See("▌ "+g.id).Press("\x14"), g, servers[g.id])
			}
			term.Press(primetest.CtrlC).Wait()
		}
	})
}

func callOnScreen(term *primetest.Terminal, g guard, server *primetest.Server) {
	if g.code == "tool_excluded" {
		term.See("0 of 0 tools")
		return
	}
	term.See("1 of 1 tool").Press(primetest.Enter).See("[ Call ]")
	writes := strings.Contains(term.Screen(), "may change things")
	term.Press(primetest.Enter)
	if writes || g.code == "approval_required" {
		term.See("[ Cancel ]")
		server.WantCount("tools/call", 0)
		term.Press("y")
	}
	term.See("Whole result")
	server.WantCount("tools/call", 1)
}

func TestWhatIsRefusedIsNeitherFoundNorCalledUnlisted(t *testing.T) {
	w, servers := setUpAll(t)
	var found struct {
		Tools []struct{ ConnectionID string }
	}
	w.MCP("search", "t", "--json", "--limit", "50").OK().Decode(&found)
	for _, g := range guards {
		offered := g.code == "" || g.code == "approval_required"
		isFound := slices.ContainsFunc(found.Tools, func(tool struct{ ConnectionID string }) bool { return tool.ConnectionID == g.id })
		primetest.WantEqual(t, "whether a search finds "+g.id, isFound, offered)
		completed := w.Run("__complete", "mcp", "call", g.id, "").Stdout
		primetest.WantEqual(t, "whether completion offers "+g.id, strings.HasPrefix(completed, "t"), offered)
		if g.code != "" {
			w.MCP("call", g.id, "t", "--unlisted", "--json").WantStderr(`"code":"` + g.code)
			servers[g.id].WantCount("tools/call", 0)
		}
	}
	// A tool that is not listed at all counts as new, and as one that writes.
	for _, id := range []string{"steady", "read", "readonly"} {
		w.MCP("call", id, "echo", "--unlisted").WantExit(5)
	}
}
