package faults

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

var taskWires = []wire{stdio2025, stdio2026, events2025, json2026, olderSSE}

func TestTaskGivesItsResultAndProgress(t *testing.T) {
	on(t, taskWires, func(t *testing.T, s *scene) {
		server := s.serve(script{Tasks: true})
		h := s.live()
		var seen []string
		result, err := h.Call(h.ctx, name, "job", json.RawMessage(`{"polls":5}`), &host.CallOptions{
			Progress: func(p host.Progress) { seen = append(seen, p.Message) },
		})
		primetest.Check(t, err)
		primetest.WantEqual(t, "result", string(result.Structured()), testserver.JobResult)
		primetest.WantEqual(t, "progress", strings.Join(seen, ", "), "stage 0, stage 1, stage 2")
		server.WantCount("tools/call", 1)
		server.WantCount("tasks/cancel", 0)
	})
}

func TestTaskAsksItsOwnCallerOnce(t *testing.T) {
	on(t, taskWires, func(t *testing.T, s *scene) {
		server := s.serve(script{Tasks: true})
		h := s.attended()
		bystander := h.startAs("bystander", "barrier", `{"n":2}`)
		server.Await(testserver.Waiting, 1)
		owner := <-h.startAs("owner", "job", `{"polls":1,"ask":true}`)
		owner.wantAsked(t, 1, `"name":"owner"`)
		h.call("barrier", `{"n":2}`)
		(<-bystander).wantAsked(t, 0, "met")
		server.WantCount(testserver.Write, 1)
	})
}

func TestTaskThatEndsBadlyEndsTheCall(t *testing.T) {
	on(t, []wire{stdio2025, json2026}, func(t *testing.T, s *scene) {
		server := s.serve(script{Tasks: true})
		s.call("job", "polls=1", "then="+testserver.TaskToolError).WantExit(primetest.ExitToolError).WantStderr("the job went badly")
		h := s.live()
		ending := func(how string) error { return h.try("job", `{"polls":1,"then":"`+how+`"}`) }
		primetest.WantEqual(t, "code", wantError(t, ending(testserver.TaskFails), host.CodeRPC, "the job went wrong").RPCCode, -32050)
		wantError(t, ending(testserver.TaskCancelled), host.CodeOutcomeUnknown, "cancelled")
		wantError(t, ending(testserver.TaskExpires), host.CodeOutcomeUnknown, "Task not found")
		server.WantCount(testserver.Write, 4)
	})
}

func TestInterruptCancelsTheTask(t *testing.T) {
	on(t, taskWires, func(_ *testing.T, s *scene) {
		server := s.serve(script{Tasks: true, NoNotices: true})
		prime := s.startCall("job")
		server.Await("tasks/get", 1)
		prime.SignalGroup(syscall.SIGINT)
		prime.Wait().WantExit(primetest.ExitInterrupted)
		server.Await("tasks/cancel", 1)
		server.WantCount("notifications/cancelled", 0)
	})
}

func TestTimeoutCancelsTheTask(t *testing.T) {
	on(t, []wire{stdio2025, json2026}, func(_ *testing.T, s *scene) {
		server := s.serve(script{Tasks: true}, fields{"callTimeoutMs": 1500})
		s.call("job").WantExit(primetest.ExitUnknown).WantStderr("callTimeoutMs")
		server.Await("tasks/cancel", 1)
		server.WantCount(testserver.Write, 1)
	})
}

// failingTaskRequests makes the server refuse requests about a task, but not the call that starts one.
func failingTaskRequests(times int, answer testserver.Response) script {
	sc := faults(testserver.Fault{On: "tasks/get", Times: times, Response: answer}, testserver.Fault{On: "tasks/result", Times: times, Response: answer})
	sc.Tasks = true
	return sc
}

func TestPollThatFailsForAWhileIsRepeated(t *testing.T) {
	on(t, streamable, func(_ *testing.T, s *scene) {
		server := s.serve(failingTaskRequests(2, testserver.Response{Status: 503}))
		s.call("job", "polls=2").OK().WantStdout(testserver.JobResult)
		server.WantCount("tools/call", 1)
	})
}

// The host would send a call again after each of these, had the call itself got it.
func TestRefusedPollNeverRepeatsTheCall(t *testing.T) {
	each(t, map[string]testserver.Response{
		"unknown session": {Status: 404},
		"unauthorized":    {Status: 401},
		"header mismatch": {Status: 400, Body: `{"jsonrpc":"2.0","id":${id},"error":{"code":-32020,"message":"Header mismatch"}}`},
	}, func(t *testing.T, answer testserver.Response) {
		on(t, streamable, func(t *testing.T, s *scene) {
			server := s.serve(failingTaskRequests(0, answer), s.withCredentials())
			wantError(t, s.live().try("job", `{"polls":1}`), host.CodeOutcomeUnknown, "task")
			server.WantCount("tools/call", 1)
		})
	})
}
