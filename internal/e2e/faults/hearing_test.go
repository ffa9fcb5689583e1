package faults

import (
	"strings"
	"sync"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// An observer keeps the events of one caller.
type observer struct {
	mu     sync.Mutex
	events []host.Event
}

// observe returns h for a caller whose events are kept.
func (s *scene) observe(h live, trace bool) (live, *observer) {
	o := &observer{}
	h.Host = h.For(host.Caller{Dir: s.Dir, Env: s.Environ(), Trace: trace, Observe: func(e host.Event) {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.events = append(o.events, e)
	}})
	return h, o
}

// text returns the texts of the events of one kind, a line each.
func (o *observer) text(kind host.EventKind) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var lines []string
	for _, e := range o.events {
		if e.Kind == kind {
			lines = append(lines, e.Text)
		}
	}
	return strings.Join(lines, "\n")
}

func TestLogNoticesArriveFromWarningUpAndAllUnderTrace(t *testing.T) {
	on(t, everyWire, func(t *testing.T, s *scene) {
		s.serve(script{Logging: true})
		h := s.live()
		quiet, heardQuietly := s.observe(h, false)
		tracing, heardTracing := s.observe(h, true)
		// A call does not wait long for a busy server to take a new level, so it may take two.
		primetest.Eventually(t, "a warning", func() bool {
			quiet.call("log", `{"text":"first"}`)
			return strings.Contains(heardQuietly.text(host.EventLog), "first at warning")
		})
		primetest.Eventually(t, "a debug notice", func() bool {
			tracing.call("log", `{"text":"second"}`)
			return strings.Contains(heardTracing.text(host.EventLog), "second at debug")
		})
		quiet.call("log", `{"text":"third"}`)
		primetest.WantContains(t, heardQuietly.text(host.EventLog), "third at warning", "third at emergency")
		primetest.WantNone(t, heardQuietly.text(host.EventLog), "at debug", "at info", "at notice", "second")
	})
}

func TestTraceHasEachMessageBothWays(t *testing.T) {
	on(t, everyWire, func(t *testing.T, s *scene) {
		s.serve(script{})
		h, heard := s.observe(s.live(), true)
		h.call("slow", `{"ms":0,"steps":1,"n":9007199254740993}`)
		primetest.WantContains(t, heard.text(host.EventSent), `"prime"`, "tools/list", `"n":9007199254740993`)
		primetest.WantContains(t, heard.text(host.EventReceived), `"testserver"`, "step 1 of 1", `"done"`)
	})
}

func TestHandshakeReachesTheUser(t *testing.T) {
	on(t, []wire{stdio2025, json2026}, func(t *testing.T, s *scene) {
		s.serve(script{Instructions: "Always start with report.", Tasks: true})
		h := s.live()
		info, err := h.ServerInfo(h.ctx, name)
		primetest.Check(t, err)
		primetest.WantEqual(t, "instructions", info.Instructions, "Always start with report.")
		primetest.WantContains(t, string(info.ServerInfo), `"testserver"`)
		primetest.WantContains(t, string(info.Capabilities), `tasks":{`)
	})
}

func TestPageThatTheServerNeedsVisitedIsShown(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	const page = `{"mode":"url","elicitationId":"1","url":"https://pay.example/confirm?order=7","message":"Confirm the payment"}`
	s.call("rpc_error", "--args", `{"code":-32042,"message":"a visit is needed","data":{"elicitations":[`+page+`]}}`).
		WantStderr("https://pay.example/confirm?order=7", "Confirm the payment")
}

func TestRootsAreOfferedOnlyWhenSet(t *testing.T) {
	on(t, []wire{stdio2025, events2025, json2026}, func(t *testing.T, s *scene) {
		s.serve(script{})
		primetest.WantNone(t, string(s.report().Capabilities), "roots")
		s.WriteFile("my #1 project/notes.txt", "")
		s.set(fields{"roots": []string{s.Dir + "/my #1 project"}})
		primetest.WantContains(t, string(s.report().Capabilities), `"roots":{}`)
		s.call("ask", "method=roots/list").OK().WantStdout(`"uri":"file:///`, `/my%20%231%20project"`, `"name":"my #1 project"`)
	})
}

func TestListingWithNoTimeToLiveIsNotKept(t *testing.T) {
	s := newScene(t, json2026)
	server := s.serve(script{NoNotices: true}) // A modern server then says ttlMs: 0.
	h := s.live()
	primetest.WantEqual(t, "listed early", h.lists("fresh"), false)
	server.Handler.AddTool(testserver.Tool("fresh", ""))
	primetest.WantEqual(t, "listed at once", h.lists("fresh"), true)
}

func TestDroppedSubscriptionIsOpenedAgain(t *testing.T) {
	s := newScene(t, json2026)
	server := s.serve(faults(testserver.Fault{On: "subscriptions/listen", Times: 1, Response: testserver.Response{Status: 502}}))
	s.live().call("echo", "{}")
	server.Await(testserver.Listening, 1)
}

func TestCommandsShowWhatTheServerSays(t *testing.T) {
	s := newScene(t, stdio2026)
	s.serve(script{Logging: true, Instructions: "Always start with report.\x1b[2J"})
	s.MCP("info", name).OK().WantStdout("testserver", "2026-07-28", "Always start with report.").WantNowhere("\x1b")
	s.MCP("tools", name).OK().WantStderr("prime mcp info " + name)
	s.call("log").OK().WantStderr("logged at warning", "logged at emergency").WantNowhere("at info")
	s.call("log", "--trace").OK().WantStderr("logged at debug", "tools/call")
}
