package faults

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func paged(tools, pageSize int, paging testserver.Paging) script {
	return script{NoStockTools: true, Generated: tools, PageSize: pageSize, Paging: paging}
}

func TestListingIsCompleteAndHasNoDuplicates(t *testing.T) {
	each(t, map[string]script{
		"ordinary pages":              paged(5, 2, ""),
		"empty cursor leads on":       paged(5, 2, testserver.PagingEmptyCursor),
		"empty cursor ends the pages": paged(5, 2, testserver.PagingEmptyEnd),
		"empty cursor ends the only":  paged(5, 5, testserver.PagingEmptyEnd),
	}, func(t *testing.T, sc script) {
		on(t, []wire{stdio2025, json2026}, func(t *testing.T, s *scene) {
			s.serve(sc)
			primetest.WantEqual(t, "tools", s.toolNames(), "tool_0000 tool_0001 tool_0002 tool_0003 tool_0004")
		})
	})
}

func TestListingThatCannotBeCompletedIsAnError(t *testing.T) {
	type failure struct {
		script script
		want   string
	}
	each(t, map[string]failure{
		"repeated cursor": {paged(8, 8, testserver.PagingRepeats), "page-again"},
		"cycle":           {paged(8, 2, testserver.PagingCycles), "page-1"},
		"endless pages":   {paged(8, 2, testserver.PagingEndless), "000 pages"},
		"too many tools":  {paged(10_001, 5000, ""), "000 tools"},
		"error":           {script{Errors: map[string]string{"tools/list": "the index is down"}}, "the index is down"},
		"not a list":      {script{Results: map[string]string{"tools/list": `{"tools":"none"}`}}, "tools"},
	}, func(t *testing.T, c failure) {
		s := newScene(t, stdio2025)
		s.serve(c.script)
		primetest.WantEqual(t, "stdout", s.tools().WantExit(primetest.ExitUnreachable).WantStderr(c.want).Stdout, "")
		s.wantStatus(host.StatusPending)
	})
}

func TestListingAtBothLimitsPasses(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(paged(10_000, 10, ""))
	primetest.WantEqual(t, "tools", len(strings.Fields(s.toolNames())), 10_000)
}

func TestFailureOnALaterPagePublishesNothing(t *testing.T) {
	s := newScene(t, json2026)
	sc := paged(6, 2, "")
	sc.HTTP.Faults = []testserver.Fault{{On: "tools/list", Skip: 1, Response: testserver.Response{Status: 502}}}
	s.serve(sc)
	primetest.WantEqual(t, "stdout", s.tools().WantExit(primetest.ExitUnreachable).Stdout, "")
}

func TestBadToolDoesNotHideTheOthers(t *testing.T) {
	on(t, []wire{stdio2025, json2026}, func(t *testing.T, s *scene) {
		remote := s.HTTP(script{})
		s.serve(script{NoStockTools: true, Generated: 1, Tools: []string{
			`{"name":"union","inputSchema":{"anyOf":[{"type":"object"},{"type":"null"}]}}`,
			`{"name":"null","inputSchema":null}`,
			`{"name":"absent"}`,
			`{"name":"dialect","inputSchema":{"$schema":"http://json-schema.org/draft-04/schema#"}}`,
			`{"name":"circular","inputSchema":{"properties":{"a":{"$ref":"#/properties/a"}}}}`,
			`{"name":"remote","inputSchema":{"properties":{"a":{"$ref":"` + remote.URL + `"}}},"outputSchema":{"$ref":"#/nowhere"}}`,
			`{"name":"mistyped","description":7,"annotations":"none","inputSchema":{"properties":[],"required":true}}`,
			`{"description":"no name"}`,
		}})
		const want = "union null absent dialect circular remote mistyped tool_0000"
		primetest.WantEqual(t, "tools", s.toolNames(), want)
		s.Run("mcp", "tools", name).OK().WantStdout(strings.Fields(want)...)
		for tool := range strings.FieldsSeq(want) {
			s.call(tool, "a=text").OK().WantStdout(`{"a":"text"}`)
		}
		primetest.WantEqual(t, "requests for a remote schema", len(remote.Entries()), 0)
	})
}

func TestListingFollowsChangeNotices(t *testing.T) {
	on(t, everyWire, func(t *testing.T, s *scene) {
		server := s.serve(script{TTLMs: 600_000})
		h := s.live()
		primetest.WantEqual(t, "listed early", h.lists("fresh"), false)
		server.Await(testserver.Listening, 1)
		h.call("add_tool", `{"name":"fresh","notices":50}`)
		primetest.Eventually(t, "the new tool", func() bool { return h.lists("fresh") })
	})
}

func TestNoticesAloneCauseNoListing(t *testing.T) {
	s := newScene(t, stdio2025)
	server := s.serve(script{})
	h := s.live()
	h.call("add_tool", `{"name":"fresh","notices":50}`)
	primetest.WantEqual(t, "listed", h.lists("fresh"), true)
	h.call("fresh", "{}")
	if n := server.Count("tools/list"); n > 3 {
		t.Errorf("a burst of notices led to %d listings", n)
	}
}

func TestChangeDuringAListingIsNotLost(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{ChangeDuringListing: "fresh"})
	h := s.live()
	primetest.Eventually(t, "the new tool", func() bool { return h.lists("fresh") })
}

func TestUnannouncedToolIsFoundByListingOnceMore(t *testing.T) {
	on(t, streamable, func(t *testing.T, s *scene) {
		server := s.serve(script{NoNotices: true, TTLMs: 600_000})
		h := s.live()
		h.call("add_tool", `{"name":"fresh"}`)
		server.WantCount("tools/list", 1)
		h.call("fresh", "{}")
		wantError(t, h.try("frehs", "{}"), host.CodeNotFound, "fresh")
		server.WantCount("tools/list", 3)
		server.WantCount("tools/call", 2)
	})
}

func TestListingExpiresWithItsHint(t *testing.T) {
	s := newScene(t, json2026)
	s.serve(script{NoNotices: true, TTLMs: 20})
	h := s.live()
	h.call("add_tool", `{"name":"fresh"}`)
	primetest.Eventually(t, "the new tool", func() bool { return h.lists("fresh") })
}

func TestPolicyAppliesToEveryWayIn(t *testing.T) {
	s := newScene(t, stdio2025)
	server := s.serve(script{}, fields{"enabledTools": []string{"echo", "write"}, "disabledTools": []string{"write"}})
	primetest.WantEqual(t, "tools", s.toolNames(), "echo")
	for _, tool := range []string{"write", "crash"} {
		s.call(tool).WantExit(primetest.ExitExcluded)
		s.Run("mcp", "describe", name, tool).WantExit(primetest.ExitExcluded)
	}
	s.set(fields{"enabledTools": []string{}})
	primetest.WantEqual(t, "tools", s.toolNames(), "")
	s.call("echo").WantExit(primetest.ExitExcluded)
	server.WantCount("tools/call", 0)
}

func TestNearNamesAreSuggestedAndNotRun(t *testing.T) {
	s := newScene(t, stdio2025)
	server := s.serve(script{})
	s.call("wrte").WantExit(primetest.ExitNotFound).WantStderr("write")
	s.Run("mcp", "call", name+"x", "write").WantExit(primetest.ExitNotFound).WantStderr(name)
	server.WantCount("tools/call", 0)
}

func TestListingThatNeverComesTimesOutBeforeAnyCall(t *testing.T) {
	s := newScene(t, json2026)
	server := s.serve(script{Ignore: []string{"tools/list"}}, fields{"startupTimeoutMs": 2000, "callTimeoutMs": 2000})
	s.call("write").WantExit(primetest.ExitUnreachable).WantStderr("TimeoutMs")
	server.WantCount("tools/call", 0)
}

func TestToolWithABadHeaderMarkIsLeftOutOnlyWhereItCannotBeCalled(t *testing.T) {
	on(t, []wire{stdio2026, json2025, json2026}, func(t *testing.T, s *scene) {
		s.serve(script{Tools: []string{`{"name":"marked","inputSchema":{"type":"object","properties":{"a":{"type":"string","x-mcp-header":"not a name"}}}}`}})
		h := s.live()
		primetest.WantEqual(t, "the bad tool is listed", h.lists("marked"), s.wire != json2026)
		primetest.WantEqual(t, "the others are listed", h.lists("regional"), true)
	})
}

func TestOrdinaryVariablesAreNotRedactedFromAListing(t *testing.T) {
	s := newScene(t, stdio2025)
	const tool = `{"name":"query_sales_db","description":"Uses %s at https://db.example","inputSchema":{"enum":["us-east-1","docs-search-index-prod-west"]}}`
	env := map[string]any{}
	for variable, value := range map[string]string{"REGION": "us-east-1", "DB": "sales_db", "SITE": "https://db.example", "INDEX": "docs-search-index-prod-west", "API_KEY": secretValue} {
		s.Env[variable], env[variable] = value, map[string]string{"env": variable}
	}
	s.serve(script{NoStockTools: true, Tools: []string{fmt.Sprintf(tool, secretValue)}}, fields{"env": env})
	s.tools().OK().WantStdout(fmt.Sprintf(tool, "[REDACTED]"))
	s.call("query_sales_db").OK()
}

func TestOneRefusedRequestLeavesAConnectionConnected(t *testing.T) {
	type refusal struct {
		method  string
		status  int
		command []string
	}
	each(t, map[string]refusal{
		"forbidden resources": {"resources/list", 403, []string{"resources", name}},
		"broken prompts":      {"prompts/list", 500, []string{"prompts", name}},
		"large call":          {"tools/call", 413, []string{"call", name, "echo"}},
		"rate limit":          {"tools/call", 429, []string{"call", name, "echo"}},
	}, func(t *testing.T, c refusal) {
		s := newScene(t, json2026)
		s.serve(faults(testserver.Fault{On: c.method, Response: testserver.Response{Status: c.status, Header: map[string]string{"Retry-After": "3600"}}}))
		s.tools().OK()
		s.Run(append([]string{"mcp"}, c.command...)...).WantStderr(fmt.Sprint("HTTP ", c.status))
		s.wantStatus(host.StatusConnected)
	})
}
