package faults

import (
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// attended returns a live host that tells servers that they may ask questions.
func (s *scene) attended() live {
	h := s.live()
	h.Host = h.For(host.Caller{Dir: s.Dir, Env: s.Environ(), Elicitation: true})
	return h
}

// An askedCall is a call that has returned, and how often its caller was asked.
type askedCall struct {
	result host.Result
	err    error
	asked  int32
}

// startAs makes a call in the background, for a caller who answers with their name.
func (l live) startAs(caller, tool, arguments string) <-chan askedCall {
	done := make(chan askedCall, 1)
	go func() {
		var asked atomic.Int32
		result, err := l.Call(l.ctx, name, tool, json.RawMessage(arguments), &host.CallOptions{
			Elicit: func(context.Context, host.Elicitation) (host.Answer, error) {
				asked.Add(1)
				return host.Answer{Action: "accept", Content: json.RawMessage(`{"name":"` + caller + `"}`)}, nil
			},
		})
		done <- askedCall{result, err, asked.Load()}
	}()
	return done
}

func (c askedCall) wantAsked(t *testing.T, times int32, inResult string) {
	t.Helper()
	primetest.Check(t, c.err)
	primetest.WantEqual(t, "questions", c.asked, times)
	primetest.WantContains(t, string(c.result), inResult)
}

// sharedStreams are the wires on which a question does not say which call it is about.
var sharedStreams = []wire{stdio2025, olderSSE}

func TestLoneCallerIsAsked(t *testing.T) {
	on(t, everyWire, func(t *testing.T, s *scene) {
		s.serve(script{})
		(<-s.attended().startAs("alone", "elicit", "{}")).wantAsked(t, 1, `"name":"alone"`)
	})
}

func TestQuestionGoesToItsOwnerOrToNobody(t *testing.T) {
	on(t, everyWire, func(t *testing.T, s *scene) {
		server := s.serve(script{})
		h := s.attended()
		owner := h.startAs("owner", "elicit", `{"n":2}`)
		server.Await(testserver.Waiting, 1)
		ctx, leave := context.WithCancel(h.ctx)
		defer leave()
		newer := live{h.Host, t, ctx}.startAs("newer", "slow", "{}")
		server.Await(testserver.Waiting, 2)
		h.call("barrier", `{"n":2}`)
		if s.wire.era == testserver.Modern {
			h.call("barrier", `{"n":2}`) // The call comes again, with its answer.
		}

		if s.wire == stdio2025 || s.wire == olderSSE {
			(<-owner).wantAsked(t, 0, `"action":"cancel"`)
		} else {
			(<-owner).wantAsked(t, 1, `"name":"owner"`)
		}
		leave()
		primetest.WantEqual(t, "questions to the newer caller", (<-newer).asked, 0)
	})
}

func TestQuestionForACallerWhoCannotAnswerGoesToNobodyElse(t *testing.T) {
	on(t, sharedStreams, func(t *testing.T, s *scene) {
		server := s.serve(script{})
		h := s.attended()
		other := h.startAs("other", "barrier", `{"n":2}`)
		server.Await(testserver.Waiting, 1)
		primetest.WantContains(t, string(h.call("elicit", "{}")), `"action":"cancel"`)
		h.call("barrier", `{"n":2}`)
		(<-other).wantAsked(t, 0, "met")
	})
}

func TestQuestionAboutAnAbandonedCallGoesToNobody(t *testing.T) {
	on(t, sharedStreams, func(t *testing.T, s *scene) {
		server := s.serve(script{})
		h := s.attended()
		ctx, leave := context.WithCancel(h.ctx)
		abandoned := live{h.Host, t, ctx}.startAs("gone", "elicit", `{"n":2,"late":true}`)
		server.Await(testserver.Waiting, 1)
		leave()
		<-abandoned

		// The next call releases the abandoned one, and both then ask.
		(<-h.startAs("next", "elicit", `{"n":2}`)).wantAsked(t, 0, `"action":"cancel"`)
	})
}

func TestCallerWhoLeftAtAQuestionIsAskedNextTime(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	h := s.attended()
	ctx, leave := context.WithCancel(h.ctx)
	_, err := h.Call(ctx, name, "elicit", nil, &host.CallOptions{
		Elicit: func(ctx context.Context, _ host.Elicitation) (host.Answer, error) {
			leave()
			<-ctx.Done()
			return host.Answer{}, ctx.Err()
		},
	})
	wantError(t, err, host.CodeInterrupted)
	(<-h.startAs("again", "elicit", "{}")).wantAsked(t, 1, `"name":"again"`)
}

func TestBurstOfPingsIsAnswered(t *testing.T) {
	s := newScene(t, stdio2025)
	s.serve(script{})
	s.call("ask", "burst:=5000").OK().WantStdout(`"result":{}`)
}

func TestPingsWhoseAnswersGoUnreadMeetALimit(t *testing.T) {
	primetest.Slow(t)
	s := newScene(t, stdio2025)
	s.serve(script{})
	h := s.live()
	failure := wantError(t, h.try("ask", `{"burst":100000,"deaf":true}`), host.CodeOutcomeUnknown, "1,000")
	primetest.WantEqual(t, "waited for the deadline", failure.Timeout, false)
	h.wantCount(1)
}

func TestUnattendedCallDeclaresNoElicitation(t *testing.T) {
	s := newScene(t, json2026)
	s.serve(script{})
	h := s.attended()
	primetest.WantEqual(t, "declared", strings.Contains(string(h.report().Capabilities), "elicitation"), false)
	(<-h.startAs("here", "report", "{}")).wantAsked(t, 0, `"elicitation":{`)
}

func TestCallFailsAtOnceIfItsAnswerCannotBeDelivered(t *testing.T) {
	s := newScene(t, events2025)
	server := s.serve(script{})
	h := s.attended()
	_, err := h.Call(h.ctx, name, "elicit", nil, &host.CallOptions{
		Elicit: func(context.Context, host.Elicitation) (host.Answer, error) {
			server.Handler.ExpireSessions()
			return host.Answer{Action: "decline"}, nil
		},
	})
	failure := wantError(t, err, host.CodeOutcomeUnknown, "cannot deliver the answer")
	primetest.WantEqual(t, "waited for the deadline", failure.Timeout, false)
	server.WantCount("tools/call", 1)
}

func TestCallerIsAskedWhenOnlyItsOwnCallsOverlap(t *testing.T) {
	on(t, sharedStreams, func(t *testing.T, s *scene) {
		server := s.serve(script{})
		h := s.live()
		h.Host = h.For(host.Caller{Dir: s.Dir, Env: s.Environ(), Elicitation: true, Instance: "one"})
		other := h.startAs("one", "barrier", `{"n":2}`)
		server.Await(testserver.Waiting, 1)
		(<-h.startAs("one", "elicit", "{}")).wantAsked(t, 1, `"name":"one"`)
		h.call("barrier", `{"n":2}`)
		<-other
	})
}

func TestQuestionsResumeOnceAnAbandonedCallIsAnswered(t *testing.T) {
	s := newScene(t, stdio2025)
	server := s.serve(script{})
	h := s.attended()
	ctx, leave := context.WithCancel(h.ctx)
	abandoned := live{h.Host, t, ctx}.startAs("gone", "slow", `{"late":true}`)
	server.Await(testserver.Waiting, 1)
	leave()
	<-abandoned
	primetest.Eventually(t, "a question", func() bool { return (<-h.startAs("next", "elicit", "{}")).asked == 1 })
}
