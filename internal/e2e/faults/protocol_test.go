package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestEveryRevisionIsSpoken(t *testing.T) {
	revisions := map[string]string{"oldest": "2024-11-05", "march": "2025-03-26", "june": "2025-06-18", "november": "2025-11-25"}
	each(t, revisions, func(t *testing.T, revision string) {
		on(t, []wire{stdio2025, json2025}, func(t *testing.T, s *scene) {
			s.serve(script{Version: revision})
			primetest.WantEqual(t, "version", s.live().report().Version, revision)
		})
	})
}

func TestRejectedProbeFallsBackToInitialize(t *testing.T) {
	canned := func(status int, body string) script {
		return faults(testserver.Fault{On: "server/discover", Response: testserver.Response{Status: status, Body: body}})
	}
	each(t, map[string]script{
		"method not found": {},
		"invalid params":   {Probe: testserver.ProbeInvalidParams},
		"null id":          {Probe: testserver.ProbeNullID},
		"400 in text":      canned(400, "Bad Request: Unsupported protocol version"),
		"400 in JSON-RPC":  canned(400, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`),
		"404":              canned(404, "not found"),
		"500":              canned(500, "KeyError: 'server/discover'"),
	}, func(t *testing.T, sc script) {
		s := newScene(t, json2025)
		s.serve(sc)
		primetest.WantEqual(t, "version", s.live().report().Version, "2025-11-25")
	})
}

func TestStdioServerIsNotProbed(t *testing.T) {
	each(t, map[string]script{
		"that would exit":   {Probe: testserver.ProbeExits},
		"that would ignore": {Ignore: []string{"server/discover"}},
	}, func(t *testing.T, sc script) {
		s := newScene(t, stdio2025)
		server := s.serve(sc)
		s.live().call("echo", "{}")
		server.WantCount("server/discover", 0)
		server.WantCount(testserver.Started, 1)
	})
}

func TestPinnedVersionReachesAServerThatWillNotNegotiate(t *testing.T) {
	on(t, []wire{stdio2025, json2025}, func(t *testing.T, s *scene) {
		server := s.serve(script{Version: "2025-06-18", RefuseOtherVersions: true}, fields{"protocolVersion": "2025-06-18"})
		primetest.WantEqual(t, "version", s.live().report().Version, "2025-06-18")
		server.WantCount("server/discover", 0)
	})
}

func TestPinningTheNewEraSkipsInitialize(t *testing.T) {
	s := newScene(t, stdio2026)
	server := s.serve(script{}, fields{"protocolVersion": "2026-07-28"})
	primetest.WantEqual(t, "version", s.live().report().Version, "2026-07-28")
	server.WantCount("initialize", 0)
}

func TestUnknownRevisionIsNamed(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{Version: "2019-01-01"})
	wantError(t, s.live().try("echo", "{}"), host.CodeStartup, "2019-01-01")
}

func TestMarkedArgumentsAreMirroredInHeaders(t *testing.T) {
	s := newScene(t, json2026)
	server := s.serve(script{})
	h := s.live()
	regions := []string{"eu-west", "Zürich", " padded ", "a\r\nX-Injected: 1", "=?base64?eA==?="}
	for _, region := range regions {
		arguments, _ := json.Marshal(map[string]string{"region": region})
		primetest.WantEqual(t, "arguments", string(h.call("regional", string(arguments)).Structured()), string(arguments))
	}
	server.WantCount("tools/call", len(regions))
}

func TestHeaderMismatchListsAgainAndRetriesOnce(t *testing.T) {
	s := newScene(t, json2026)
	server := s.serve(script{NoNotices: true, TTLMs: 600_000, Tools: []string{testserver.Tool("deploy", "")}})
	h := s.live()
	h.call("deploy", `{"zone":"a"}`)
	server.Handler.AddTool(`{"name":"deploy","inputSchema":{"type":"object","properties":{"zone":{"type":"string","x-mcp-header":"Zone"}}}}`)
	h.call("deploy", `{"zone":"a"}`)
	server.WantCount("tools/call", 3)
}

func TestLastingHeaderMismatchDoesNotLoop(t *testing.T) {
	s := newScene(t, json2026)
	server := s.serve(faults(testserver.Fault{On: "tools/call", Response: testserver.Response{
		Status: 400, Body: `{"jsonrpc":"2.0","id":${id},"error":{"code":-32020,"message":"Header mismatch"}}`,
	}}))
	wantError(t, s.live().try("echo", "{}"), host.CodeRPC, "Header mismatch")
	if n := server.Count("tools/call"); n > 2 {
		t.Errorf("the call was sent %d times", n)
	}
}

func TestOnlyImplementedCapabilitiesAreAdvertised(t *testing.T) {
	on(t, []wire{stdio2025, json2026}, func(t *testing.T, s *scene) {
		s.serve(script{})
		want := "{}"
		if s.wire.era == testserver.Modern {
			want = `{"extensions":{"io.modelcontextprotocol/tasks":{}}}`
		}
		primetest.WantEqual(t, "capabilities", string(s.live().report().Capabilities), want)
	})
}

func TestServersOwnRequestsAreAnswered(t *testing.T) {
	on(t, []wire{stdio2025, events2025, olderSSE}, func(t *testing.T, s *scene) {
		s.serve(script{Ignore: []string{"ping"}})
		h := s.live()
		h.wantCount(1)
		for method, want := range map[string]string{"ping": `"result":{}`, "roots/list": `"code":-32601`, "made/up": `"code":-32601`} {
			primetest.WantContains(t, string(h.call("ask", `{"method":"`+method+`"}`).Structured()), want)
		}
		h.wantCount(2)
	})
}

func TestRPCErrorKeepsItsCodeAndData(t *testing.T) {
	on(t, readers, func(t *testing.T, s *scene) {
		s.serve(script{})
		h := s.live()
		h.wantCount(1)
		// A client library may use any of these for failures of its own.
		for _, code := range []int64{-32603, -32000, -32001, -32003, -32004, -32005} {
			arguments := fmt.Sprintf(`{"code":%d,"message":"no such row","data":{"id":9007199254740993}}`, code)
			failure := wantError(t, h.try("rpc_error", arguments), host.CodeRPC, "no such row")
			primetest.WantEqual(t, "code", failure.RPCCode, code)
			primetest.WantEqual(t, "data", string(failure.RPCData), `{"id":9007199254740993}`)
		}
		h.wantCount(2)
	})
}

func TestTimeoutCancelsAtTheServerAndNamesItsSetting(t *testing.T) {
	on(t, []wire{stdio2025, json2025, json2026, olderSSE}, func(_ *testing.T, s *scene) {
		server := s.serve(script{}, fields{"callTimeoutMs": 1000})
		s.call("slow").WantExit(primetest.ExitUnknown).WantStderr("callTimeoutMs")
		server.Await(testserver.Cancelled, 1)
	})
}

func TestInterruptCancelsAtTheServer(t *testing.T) {
	on(t, everyWire, func(_ *testing.T, s *scene) {
		server := s.serve(script{})
		prime := s.startCall("slow")
		server.Await(testserver.Waiting, 1)
		prime.SignalGroup(syscall.SIGINT)
		prime.Wait().WantExit(primetest.ExitInterrupted)
		server.Await(testserver.Cancelled, 1)
	})
}

func TestCancellingKeepsTheConnectionAndDiscardsALateReply(t *testing.T) {
	on(t, everyWire, func(t *testing.T, s *scene) {
		server := s.serve(script{})
		h := s.live()
		h.wantCount(1)
		bystander := h.start("barrier", `{"n":2}`)

		impatient := h
		var cancel context.CancelFunc
		impatient.ctx, cancel = context.WithCancel(h.ctx)
		defer cancel()
		cancelled := impatient.start("slow", `{"late":true}`)
		server.Await(testserver.Waiting, 2)
		cancel()
		wantError(t, <-cancelled, host.CodeInterrupted)
		server.Await(testserver.LateReply, 1)

		h.wantCount(2)
		h.call("barrier", `{"n":2}`)
		primetest.WantEqual(t, "error of the other call", <-bystander, nil)
	})
}

func TestProgressArrivesInOrder(t *testing.T) {
	on(t, everyWire, func(t *testing.T, s *scene) {
		s.serve(script{})
		h := s.live()
		var seen []string
		_, err := h.Call(h.ctx, name, "slow", json.RawMessage(`{"ms":0,"steps":3}`), &host.CallOptions{
			Progress: func(p host.Progress) { seen = append(seen, p.Message) },
		})
		primetest.WantEqual(t, "error", err, nil)
		primetest.WantEqual(t, "progress", strings.Join(seen, ", "), "step 1 of 3, step 2 of 3, step 3 of 3")
	})
}

func TestSilentServerFailsAtTheStartupDeadline(t *testing.T) {
	on(t, []wire{stdio2025, json2025, olderSSE}, func(t *testing.T, s *scene) {
		s.serve(script{Ignore: []string{"initialize", "server/discover"}}, fields{"startupTimeoutMs": 300})
		failure := wantError(t, s.live().try("write", "{}"), host.CodeStartup, "startupTimeoutMs")
		primetest.WantEqual(t, "timeout", failure.Timeout, true)
	})
}

func TestClosingTheHostCancelsAtTheServer(t *testing.T) {
	on(t, everyWire, func(t *testing.T, s *scene) {
		server := s.serve(script{})
		h := s.live()
		var calls []<-chan error
		for range 8 {
			calls = append(calls, h.start("slow", "{}"))
		}
		server.Await(testserver.Waiting, len(calls))
		h.Close()
		for _, done := range calls {
			if <-done == nil {
				t.Error("a call that never ended succeeded")
			}
		}
		server.Await(testserver.Cancelled, len(calls))
	})
}
