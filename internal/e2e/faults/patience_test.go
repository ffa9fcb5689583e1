package faults

import (
	"fmt"
	"net/http"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// failingPolls makes the server answer some GETs with status. The first GET, which opens the listening stream, passes.
func failingPolls(times, status int) script {
	return faults(testserver.Fault{On: http.MethodGet, Skip: 1, Times: times, Response: testserver.Response{Status: status}})
}

func TestResumableStreamIsPolledThroughSilenceAndFaults(t *testing.T) {
	primetest.Slow(t)
	s := newScene(t, events2025)
	server := s.serve(failingPolls(1, http.StatusServiceUnavailable))
	s.call("write", "then="+testserver.ResumeLate).OK().WantStdout("written")
	server.WantCount(testserver.Write, 1)
	server.WantCount(testserver.Resumed, testserver.EmptyPolls+1)
}

func TestPollingGoesOnUntilTheCallerLeavesAndDoesNotSpin(t *testing.T) {
	s := newScene(t, events2025)
	server := s.serve(script{})
	start := time.Now()
	prime := s.startCall("write", "then="+testserver.NeverResume)
	server.Await(testserver.Resumed, 5)
	if took := time.Since(start); took < time.Second {
		t.Errorf("five empty polls took only %v", took)
	}
	prime.SignalGroup(syscall.SIGINT)
	prime.Wait().WantExit(primetest.ExitInterrupted)
	server.Await("notifications/cancelled", 1)
	server.WantCount(testserver.Write, 1)
}

func TestRefusedPollIsAnUnknownOutcome(t *testing.T) {
	each(t, map[string]int{"unknown session": 404, "no GET": 405, "unauthorized": 401}, func(t *testing.T, status int) {
		s := newScene(t, events2025)
		server := s.serve(failingPolls(0, status))
		h := s.live()
		h.call("echo", "{}")
		server.Await(testserver.Listening, 1)
		failure := wantError(t, h.try("write", `{"then":"resume"}`), host.CodeOutcomeUnknown, "cannot be resumed")
		primetest.WantEqual(t, "waited for the deadline", failure.Timeout, false)
		server.WantCount(testserver.Write, 1)
	})
}

func TestReceiptWithNoStreamForTheReplyIsAnUnknownOutcome(t *testing.T) {
	on(t, streamable, func(t *testing.T, s *scene) {
		server := s.serve(faults(
			testserver.Fault{On: http.MethodGet, Response: testserver.Response{Status: http.StatusMethodNotAllowed}},
			testserver.Fault{On: "tools/call", AfterRunning: true, Response: testserver.Response{Status: http.StatusAccepted, Body: "Accepted"}},
		))
		failure := wantError(t, s.live().try("write", "{}"), host.CodeOutcomeUnknown)
		primetest.WantEqual(t, "waited for the deadline", failure.Timeout, false)
		server.WantCount(testserver.Write, 1)
	})
}

func TestServerThatSaysNotYetIsAskedAgainAfterPauses(t *testing.T) {
	primetest.Slow(t)
	const rounds = 11 // One more than a server with questions gets.
	s := newScene(t, json2026)
	server := s.serve(faults(testserver.Fault{On: "tools/call", Times: rounds, Response: testserver.Response{
		Body: `{"jsonrpc":"2.0","id":${id},"result":{"resultType":"input_required","requestState":"busy"}}`,
	}}))
	start := time.Now()
	s.call("write").OK()
	if took := time.Since(start); took < 2*time.Second {
		t.Errorf("%d rounds took only %v", rounds, took)
	}
	server.WantCount(testserver.Write, 1)
}

func TestRequestForNoInputIsNotAnswered(t *testing.T) {
	s := newScene(t, stdio2026)
	server := s.serve(script{})
	wantError(t, s.live().try("raw", rawArguments(`{"resultType":"input_required"}`)), host.CodeRPC, "does not say what")
	server.WantCount("tools/call", 1)
}

// The three calls share one wait, since the default limit is a whole minute.
func TestOnlySilenceMeetsTheDefaultLimit(t *testing.T) {
	primetest.Slow(t)
	s := newScene(t, stdio2025)
	s.serve(script{Tasks: true})
	calls := []struct {
		args []string
		exit int
		want string
	}{
		{[]string{"slow", "ms=65000", "steps=65"}, 0, "done"},
		{[]string{"job", "polls=1250"}, 0, testserver.JobResult}, // 50 ms apart
		{[]string{"slow"}, primetest.ExitUnknown, "without progress"},
	}
	var running sync.WaitGroup
	for _, c := range calls {
		running.Go(func() {
			cmd := s.Command(append([]string{"mcp", "call", name}, c.args...)...)
			output, _ := cmd.CombinedOutput()
			primetest.WantEqual(t, fmt.Sprint("exit code of ", c.args), cmd.ProcessState.ExitCode(), c.exit)
			primetest.WantContains(t, string(output), c.want)
		})
	}
	running.Wait()
}
