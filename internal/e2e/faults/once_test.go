package faults

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestWriteThatLosesItsConnectionRunsOnce(t *testing.T) {
	on(t, everyWire, func(_ *testing.T, s *scene) {
		server := s.serve(script{})
		s.call("write", "then=drop").WantExit(primetest.ExitUnknown).WantStderr(name)
		server.WantCount(testserver.Write, 1)
	})
}

func TestNextCallWorksAfterALostConnection(t *testing.T) {
	on(t, everyWire, func(t *testing.T, s *scene) {
		server := s.serve(script{})
		h := s.live()
		h.call("write", "{}") // so that the loss hits a reused socket, which net/http likes to retry
		wantError(t, h.try("write", `{"then":"drop"}`), host.CodeOutcomeUnknown)
		h.call("echo", "{}")
		server.WantCount(testserver.Write, 2)
	})
}

func TestToolErrorIsNotRetried(t *testing.T) {
	on(t, readers, func(_ *testing.T, s *scene) {
		server := s.serve(script{})
		s.call("write", "then=fail").WantExit(primetest.ExitToolError).WantStderr("written, but badly")
		server.WantCount(testserver.Write, 1)
	})
}

func TestStreamThatEndsWithoutAReplyIsAnUnknownOutcome(t *testing.T) {
	hows := map[string]string{"ends": testserver.EndStream, "resets": testserver.ResetStream}
	each(t, hows, func(t *testing.T, how string) {
		on(t, streamable, func(t *testing.T, s *scene) {
			server := s.serve(script{})
			h := s.live()
			failure := wantError(t, h.try("write", `{"then":"`+how+`"}`), host.CodeOutcomeUnknown)
			primetest.WantEqual(t, "waited for the deadline", failure.Timeout, false)
			server.WantCount(testserver.Write, 1)
			h.call("echo", "{}")
		})
	})
}

func TestBrokenStreamIsResumedFromItsLastEvent(t *testing.T) {
	s := newScene(t, events2025)
	server := s.serve(script{})
	primetest.WantEqual(t, "result", s.live().call("write", `{"then":"resume"}`).Text(), "written")
	server.WantCount(testserver.Write, 1)
	server.WantCount(testserver.Resumed, 1)
}

func TestErrorWithoutAnIDBelongsToItsRequest(t *testing.T) {
	on(t, []wire{json2025, json2026, events2025, events2026}, func(t *testing.T, s *scene) {
		server := s.serve(script{})
		h := s.live()
		h.wantCount(1)
		wantError(t, h.try("write", `{"then":"null-id"}`), host.CodeRPC, "lost track of the request")
		server.WantCount(testserver.Write, 1)
		h.wantCount(2)
	})
}

func TestGatewayErrorIsAnUnknownOutcomeAndKeepsTheSession(t *testing.T) {
	statuses := map[string]int{"500": 500, "502": 502, "503": 503, "504": 504}
	each(t, statuses, func(t *testing.T, status int) {
		on(t, streamable, func(t *testing.T, s *scene) {
			server := s.serve(faults(testserver.Fault{On: "tools/call", Skip: 1, Times: 1, AfterRunning: true, Response: testserver.Response{
				Status: status,
				Header: map[string]string{"Content-Type": "text/html", "Retry-After": "0"},
				Body:   "<html><h1>upstream\x1b[2J went away</h1>" + strings.Repeat("<p>filler</p>", 5000),
			}}))
			h := s.live()
			h.wantCount(1)
			failure := wantError(t, h.try("write", "{}"), host.CodeOutcomeUnknown, strconv.Itoa(status), "went away")
			if len(failure.Message) > 1000 || strings.Contains(failure.Message, "\x1b") {
				t.Errorf("the excerpt is not short and clean: %.1200q", failure.Message)
			}
			server.WantCount(testserver.Write, 1)
			h.wantCount(2)
		})
	})
}

func TestReplyThatIsNotMCPIsAnUnknownOutcome(t *testing.T) {
	replies := map[string]testserver.Response{
		"a web page":   {Header: map[string]string{"Content-Type": "text/html"}, Body: "<html>Welcome</html>"},
		"cut-off JSON": {Body: `{"jsonrpc":"2.0","id":${id},"result":{"content":[`},
		"other JSON":   {Body: `{"ok":true}`},
		"another's id": {Body: `{"jsonrpc":"2.0","id":987654,"result":{"content":[]}}`},
	}
	each(t, replies, func(t *testing.T, reply testserver.Response) {
		on(t, streamable, func(t *testing.T, s *scene) {
			server := s.serve(faults(testserver.Fault{On: "tools/call", Times: 1, AfterRunning: true, Response: reply}))
			h := s.live()
			failure := wantError(t, h.try("write", "{}"), host.CodeOutcomeUnknown)
			primetest.WantEqual(t, "waited for the deadline", failure.Timeout, false)
			server.WantCount(testserver.Write, 1)
			h.call("echo", "{}")
		})
	})
}

func rateLimit(times int, retryAfter string) script {
	return faults(testserver.Fault{On: "tools/call", Times: times, Response: testserver.Response{
		Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": retryAfter}, Body: "slow down",
	}})
}

func TestShortRateLimitIsWaitedOut(t *testing.T) {
	on(t, overHTTP, func(t *testing.T, s *scene) {
		server := s.serve(rateLimit(1, "1"))
		h := s.live()
		start := time.Now()
		h.call("write", "{}")
		if waited := time.Since(start); waited < time.Second {
			t.Errorf("retried after %v, though told to wait a second", waited)
		}
		server.WantCount("tools/call", 2)
		server.WantCount(testserver.Write, 1)
	})
}

func TestLongRateLimitIsReportedAtOnce(t *testing.T) {
	on(t, overHTTP, func(t *testing.T, s *scene) {
		server := s.serve(rateLimit(1, "3600"))
		h := s.live()
		failure := wantError(t, h.try("write", "{}"), host.CodeStartup, "429", "3600")
		primetest.WantEqual(t, "waited for the deadline", failure.Timeout, false)
		server.WantCount("tools/call", 1)
		h.wantCount(1)
	})
}

func TestEndlessRateLimitIsNotHammered(t *testing.T) {
	s := newScene(t, json2026)
	server := s.serve(rateLimit(0, "0"))
	wantError(t, s.live().try("write", "{}"), host.CodeStartup, "429")
	if n := server.Count("tools/call"); n > 10 {
		t.Errorf("the call was sent %d times", n)
	}
}

func TestWaitingOutARateLimitCanBeInterrupted(t *testing.T) {
	s := newScene(t, json2026)
	server := s.serve(rateLimit(0, "55"))
	prime := s.startCall("write")
	server.Await("tools/call", 1)
	prime.SignalGroup(syscall.SIGINT)
	prime.Wait().WantExit(primetest.ExitInterrupted)
	server.WantCount("tools/call", 1)
}

func TestWordsInARefusalAreNoLeaveToResend(t *testing.T) {
	rpc := func(id string, code int, message string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, id, code, message)
	}
	each(t, map[string]testserver.Response{
		"other JSON":            {Status: 400, Body: `{"error":"order saved, but the checkout session expired"}`},
		"text":                  {Status: 400, Body: "order saved; upstream said: Invalid session ID"},
		"no id":                 {Status: 400, Body: rpc("null", -32000, "order saved, but the payment session is invalid")},
		"known words, thrown":   {Status: 400, Body: rpc("${id}", -32603, "Invalid session ID")},
		"404 for the tool's id": {Status: 404, Body: rpc("${id}", -32602, "order saved, but its receipt was not found")},
	}, func(t *testing.T, answer testserver.Response) {
		s := newScene(t, json2025)
		server := s.serve(faults(testserver.Fault{On: "tools/call", Skip: 1, Times: 1, AfterRunning: true, Response: answer}))
		h := s.live()
		h.wantCount(1)
		if err := h.try("write", "{}"); err == nil {
			t.Error("the write succeeded")
		}
		server.WantCount(testserver.Write, 1)
		h.wantCount(2)
	})
}

func TestKnownSDKsReplyToAnUnknownSessionIsLeaveToResend(t *testing.T) {
	each(t, map[string]string{
		"server-everything": `{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"},"id":${id}}`,
		"TypeScript":        `{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: Server not initialized"},"id":null}`,
		"Python":            "Bad Request: No valid session ID provided",
		"mcp-go":            "Invalid session ID\n",
	}, func(t *testing.T, body string) {
		s := newScene(t, json2025)
		server := s.serve(script{HTTP: testserver.HTTP{UnknownSession: testserver.Response{Status: 400, Body: body}}})
		h := s.live()
		h.wantCount(1)
		server.Handler.ExpireSessions()
		h.call("write", "{}")
		server.WantCount(testserver.Write, 1)
	})
}

func TestSessionLostInOtherWordsIsRebuiltForTheNextCall(t *testing.T) {
	s := newScene(t, json2025)
	server := s.serve(script{HTTP: testserver.HTTP{UnknownSession: testserver.Response{
		Status: 400, Body: `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Bad Request: please initialize"}}`,
	}}})
	h := s.live()
	h.wantCount(1)
	server.Handler.ExpireSessions()
	wantError(t, h.try("write", "{}"), host.CodeOutcomeUnknown, "please initialize")
	server.WantCount("tools/call", 2)
	h.wantCount(1)
}
