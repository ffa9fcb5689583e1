package faults

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestUntidyServerIsCalledOnce(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	for _, quirk := range testserver.Quirks() {
		if quirk.Unlistable {
			continue // The tests of listings cover these.
		}
		for _, transport := range quirk.Transports {
			t.Run(quirk.Name+"/"+transport, func(t *testing.T) {
				s := newScene(t, wire{transport, quirk.Script.Era, quirk.Script.HTTP.SSE})
				server := s.serve(quirk.Script, fields{"callTimeoutMs": 20_000})
				s.call("write", "then="+quirk.Then).OK().WantStdout("written")
				server.WantCount(testserver.Write, 1)
			})
		}
	}
}

func TestUntidyEnvelopeKeepsDataExact(t *testing.T) {
	on(t, readers, func(t *testing.T, s *scene) {
		s.serve(script{Envelope: `[{"id":"${id}","error":null,"result":${result}}]`, HTTP: testserver.HTTP{ContentType: "text/plain"}})
		primetest.WantEqual(t, "result", string(s.live().call("raw", rawArguments(exactResult))), exactResult)
	})
}

func TestFirstRevisionCanBePinned(t *testing.T) {
	s := newScene(t, json2025)
	s.serve(script{Version: "2024-10-07", RefuseOtherVersions: true}, fields{"protocolVersion": "2024-10-07"})
	primetest.WantEqual(t, "version header", s.report().Headers["Mcp-Protocol-Version"], "2024-10-07")
}

func TestCookiesStayWithTheirConnection(t *testing.T) {
	s := newScene(t, json2025)
	s.serve(script{HTTP: testserver.HTTP{Sticky: true}}, fields{"headers": map[string]string{"Cookie": "theme=dark"}})
	other := s.AddHTTP("other", script{}) // Cookies ignore the port, so one jar would leak.
	h := s.live()
	primetest.WantEqual(t, "cookies", h.report().Headers["Cookie"], "theme=dark; machine=1")
	result, err := h.Call(h.ctx, "other", "report", nil, nil)
	primetest.Check(t, err)
	primetest.WantNone(t, string(result), "machine=1")
	other.WantCount("tools/call", 1)
}

func TestUnreadableReplyFailsAtOnceAndSaysWhy(t *testing.T) {
	deep := `{"a":` + strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001) + "}"
	on(t, readers, func(t *testing.T, s *scene) {
		s.serve(script{})
		h := s.live()
		h.wantCount(1)
		for result, cause := range map[string]string{deep: "10,000", `{"ratio":NaN}`: "invalid character 'N'"} {
			failure := wantError(t, h.try("raw", rawArguments(result)), host.CodeOutcomeUnknown, cause)
			primetest.WantEqual(t, "waited for the deadline", failure.Timeout, false)
		}
		h.wantCount(2)
	})
}

func TestUnknownResultTypeIsAnError(t *testing.T) {
	on(t, []wire{stdio2026, json2026}, func(_ *testing.T, s *scene) {
		server := s.serve(script{})
		s.call("raw", "--args", rawArguments(`{"content":[],"resultType":"deferred"}`)).WantExit(primetest.ExitUnknown).WantStderr("resultType", "deferred")
		server.WantCount("tools/call", 1)
		s.call("raw", "--args", rawArguments(`{"structuredContent":{"resultType":"deferred"}}`)).OK()
	})
}

func TestNestedArgumentIsMirroredHoweverLargeItsParent(t *testing.T) {
	s := newScene(t, json2026)
	s.serve(script{Tools: []string{`{"name":"report","inputSchema":{"type":"object","properties":{"job":{"type":"object","properties":` +
		`{"a.b":{"type":"string","x-mcp-header":"Zone"},"n":{"type":"integer","x-mcp-header":"N"},"off":{"type":"boolean","x-mcp-header":"Off"}}}}}}`}})
	var report testserver.Report
	arguments := `{"job":{"pad":"` + strings.Repeat("x", 40<<10) + `","huge":1e400,"a.b":"west","n":7.0,"off":null}}`
	primetest.Decode(t, s.live().call("report", arguments).Structured(), &report)
	_, sentNull := report.Headers["Mcp-Param-Off"]
	primetest.WantEqual(t, "headers", fmt.Sprint(report.Headers["Mcp-Param-Zone"], " ", report.Headers["Mcp-Param-N"], " ", sentNull), "west 7 false")
}

func TestFallbackThatGotFurthestIsReported(t *testing.T) {
	const reason = "the licence has lapsed"
	type failure struct {
		wire   wire
		script script
		// url picks the address to save, if it is not the wire's own.
		url func(*primetest.Server) string
	}
	olderURL := func(server *primetest.Server) string { return server.SSEURL }
	refusal := testserver.Fault{On: "initialize", Skip: 1, Response: testserver.Response{Status: http.StatusInternalServerError, Body: reason}}
	each(t, map[string]failure{
		"the older transport": {json2025, script{Errors: map[string]string{"initialize": reason}}, olderURL},
		"the modern revision": {stdio2026, script{Errors: map[string]string{"server/discover": reason}}, nil},
		"the probe":           {json2026, script{Errors: map[string]string{"server/discover": reason}}, nil},
		"an older revision":   {json2025, script{Version: "2025-06-18", RefuseOtherVersions: true, HTTP: faults(refusal).HTTP}, nil},
		"initialize":          {stdio2025, script{Errors: map[string]string{"initialize": reason}, Probe: testserver.ProbeExits}, nil},
	}, func(t *testing.T, c failure) {
		s := newScene(t, c.wire)
		server := s.serve(c.script)
		if c.url != nil {
			s.set(fields{"url": c.url(server)})
		}
		err := s.live().try("echo", "{}")
		primetest.WantContains(t, fmt.Sprint(err), reason)
	})
}

func TestEitherHTTPTransportIsFoundUnderTheOthersName(t *testing.T) {
	s := newScene(t, olderSSE)
	server := s.serve(script{})
	s.set(fields{"url": server.URL})
	primetest.WantEqual(t, "path", s.report().URL, "/mcp")

	// Some frameworks open the older transport's stream whatever the method.
	anyMethod := s.HTTP(script{Era: testserver.Legacy}, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/sse" {
				r.Method, r.Body = http.MethodGet, http.NoBody
			}
			next.ServeHTTP(w, r)
		})
	})
	s.SetServer(name, fields{"url": anyMethod.SSEURL})
	primetest.WantContains(t, s.report().URL, "/sse/messages")
}
