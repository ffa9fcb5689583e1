package faults

import (
	"net/http"
	"testing"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestExpiredSessionIsRebuiltOnceForAllCallers(t *testing.T) {
	answers := map[string]testserver.Response{
		"404 with text":     {Status: 404, Body: "gone"},
		"404 with JSON-RPC": {Status: 404, Body: `{"jsonrpc":"2.0","id":${id},"error":{"code":-32001,"message":"Session not found"}}`},
		"404 with bad JSON": {Status: 404, Body: `{"jsonrpc":`},
		"400 that says so":  {Status: 400, Body: `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`},
	}
	each(t, answers, func(t *testing.T, answer testserver.Response) {
		s := newScene(t, json2025)
		server := s.serve(script{HTTP: testserver.HTTP{UnknownSession: answer}})
		h := s.live()
		h.wantCount(1)
		server.Handler.ExpireSessions()

		var calls []<-chan error
		for range 4 {
			calls = append(calls, h.start("write", "{}"))
		}
		for _, done := range calls {
			primetest.Check(t, <-done)
		}
		server.WantCount(testserver.Write, 4)
		server.WantCount("initialize", 2)
		server.WantCount("tools/list", 2)
		h.wantCount(1)
	})
}

func TestSessionThatIsAlwaysUnknownDoesNotLoop(t *testing.T) {
	s := newScene(t, json2025)
	server := s.serve(faults(testserver.Fault{On: "tools/call", Response: testserver.Response{Status: http.StatusNotFound}}))
	wantError(t, s.live().try("write", "{}"), host.CodeStartup)
	server.WantCount("tools/call", 2)
}

func TestOtherBadRequestIsNotTakenForAnExpiredSession(t *testing.T) {
	s := newScene(t, json2025)
	server := s.serve(faults(testserver.Fault{On: "tools/call", Times: 1, AfterRunning: true, Response: testserver.Response{
		Status: http.StatusBadRequest,
		Body:   `{"jsonrpc":"2.0","id":${id},"error":{"code":-32602,"message":"the title of a training session is too long"}}`,
	}}))
	wantError(t, s.live().try("write", "{}"), host.CodeRPC, "too long")
	server.WantCount(testserver.Write, 1)
}

func TestBadEventStreamNeitherEndsTheSessionNorSpins(t *testing.T) {
	refuse := func(skip, status int) []testserver.Fault {
		return []testserver.Fault{{On: http.MethodGet, Skip: skip, Response: testserver.Response{Status: status}}}
	}
	streams := map[string]testserver.HTTP{
		"closes at once":   {Stream: testserver.StreamCloses},
		"only pings":       {Stream: testserver.StreamPings},
		"pings, then 405":  {Stream: testserver.StreamPings, Faults: refuse(1, 405)},
		"pings, then 400":  {Stream: testserver.StreamPings, Faults: refuse(1, 400)},
		"404 from a route": {Faults: refuse(0, 404)},
		"500":              {Faults: refuse(0, 500)},
		"sends no headers": {Stream: testserver.StreamWithholds},
	}
	primetest.Slow(t)
	t.Parallel()
	// All are checked once one stream has been reopened twice, after its pauses.
	var closing *primetest.Server
	var checks []func()
	for label, stream := range streams {
		s := &scene{World: primetest.New(t), t: t, wire: json2025}
		server := s.serve(script{HTTP: stream})
		start := time.Now()
		h := s.live()
		h.wantCount(1)
		server.Await(http.MethodGet, 1)
		if stream.Stream == testserver.StreamCloses {
			closing = server
		}
		checks = append(checks, func() {
			t.Log("stream:", label)
			h.wantCount(2)
			if gets := server.Count(http.MethodGet); gets > 4+int(time.Since(start).Seconds()) {
				t.Errorf("%d GETs in %v", gets, time.Since(start))
			}
		})
	}
	closing.Await(http.MethodGet, 3)
	for _, check := range checks {
		check()
	}
}

func TestSessionIsEndedOnExit(t *testing.T) {
	s := newScene(t, json2025)
	server := s.serve(script{})
	s.call("echo").OK()
	server.WantCount(http.MethodDelete, 1)
}

func TestServerWithoutSessionsWorks(t *testing.T) {
	s := newScene(t, json2025)
	server := s.serve(script{HTTP: testserver.HTTP{Sessionless: true}})
	primetest.WantEqual(t, "version header", s.live().report().Headers["Mcp-Protocol-Version"], "2025-11-25")
	server.WantCount("initialize", 1)
}

func TestCallsShareOneConnectionAndOverlap(t *testing.T) {
	on(t, everyWire, func(t *testing.T, s *scene) {
		server := s.serve(script{})
		h := s.live()
		var calls []<-chan error
		for range 12 {
			calls = append(calls, h.start("barrier", `{"n":12}`))
		}
		for _, done := range calls {
			primetest.Check(t, <-done)
		}
		if s.wire.era == testserver.Legacy {
			server.WantCount("initialize", 1)
		} else {
			server.WantCount("server/discover", 1)
		}
	})
}

func TestSettingsChangeTakesEffectOnTheNextCall(t *testing.T) {
	s := newScene(t, stdio2025)
	server := s.serve(script{})
	h := s.live()
	h.wantCount(1)

	s.SetServer("unrelated", server.Fields())
	h.wantCount(2)

	s.set(fields{"disabledTools": []string{"echo"}})
	wantError(t, h.try("echo", "{}"), host.CodeExcluded)

	s.set(fields{"cwd": s.Home})
	primetest.WantEqual(t, "directory", h.report().Cwd, s.Home)
	server.Await(testserver.CleanExit, server.Count(testserver.Started)-1)

	s.set(fields{"enabled": false})
	wantError(t, h.try("echo", "{}"), host.CodeDisabled)
}

func TestSettingsChangeLetsARunningCallFinish(t *testing.T) {
	s := newScene(t, json2025)
	server := s.serve(script{})
	h := s.live()
	first := h.start("barrier", `{"n":2}`)
	server.Await(testserver.Waiting, 1)
	s.set(fields{"headers": map[string]string{"X-Team": "blue"}})
	h.call("barrier", `{"n":2}`)
	primetest.WantEqual(t, "error of the earlier call", <-first, nil)
	primetest.WantEqual(t, "header", h.report().Headers["X-Team"], "blue")
}

func TestServerThatNeverEndsItsSessionCannotHoldUpExit(t *testing.T) {
	s := newScene(t, json2025)
	server := s.HTTP(script{Era: testserver.Legacy}, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodDelete {
				<-r.Context().Done()
			}
			next.ServeHTTP(w, r)
		})
	})
	s.SetServer(name, server.Fields())
	s.call("say", "text=hello").OK().WantStdout("hello")
}

func TestOlderTransportRecoversFromALostSession(t *testing.T) {
	s := newScene(t, olderSSE)
	server := s.serve(script{})
	h := s.live()
	h.wantCount(1)
	server.Handler.ExpireSessions()
	h.call("write", "{}")
	server.WantCount(testserver.Write, 1)
}

func TestExpiredSessionDoesNotResendACallThatIsRunning(t *testing.T) {
	s := newScene(t, json2025)
	server := s.serve(script{})
	h := s.live()
	running := h.start("barrier", `{"n":2}`)
	server.Await(testserver.Waiting, 1)
	server.Handler.ExpireSessions()
	h.wantCount(1)
	h.call("barrier", `{"n":2}`)
	primetest.WantEqual(t, "error of the running call", <-running, nil)
	server.WantCount(testserver.Waiting, 2)
}

func TestToolsOwnWordOfASessionIsNoLeaveToResend(t *testing.T) {
	s := newScene(t, json2025)
	server := s.serve(faults(testserver.Fault{On: "tools/call", Times: 1, AfterRunning: true, Response: testserver.Response{
		Status: http.StatusBadRequest,
		Body:   `{"jsonrpc":"2.0","id":${id},"error":{"code":-32603,"message":"order saved, but the checkout session expired"}}`,
	}}))
	h := s.live()
	wantError(t, h.try("write", "{}"), host.CodeOutcomeUnknown, "order saved")
	server.WantCount(testserver.Write, 1)
	h.wantCount(1)
}
