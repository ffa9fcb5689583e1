package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/fault"
	"github.com/prime-mcp/prime/internal/contract/pb"
	"github.com/prime-mcp/prime/sdk"
)

// abandonedTime is how long a server may still ask about a call that its caller
// has left. A server that honours the cancellation never says that it has stopped.
const abandonedTime = 10 * time.Minute

// takeQuestion answers a question from the plugin, in the background.
func (s *Session) takeQuestion(ctx context.Context, q *pb.Question) {
	ctx, cancel := context.WithCancel(ctx)
	s.questions.Store(q.Id, cancel)
	// The owner is settled now, before another call can begin or end.
	var owners []*activeCall
	if q.GetElicitation() != nil {
		owners = s.ownersOf(q.GetElicitation())
	}
	go func() {
		defer cancel()
		defer s.questions.Delete(q.Id)
		answer := &pb.Answer{Id: q.Id}
		var err error
		switch {
		case q.GetCredential() != nil && s.connect.Credential != nil:
			answer.Headers, answer.Generation, err = s.credential(ctx, q.GetCredential())
		case q.GetElicitation() != nil:
			answer.ResultJson, err = askOne(ctx, owners, q.GetElicitation())
		default:
			err = sdk.Errorf(sdk.Invalid, "this host cannot answer that question")
		}
		if err != nil {
			answer.Error = pb.ErrorFrom(err, pb.Error_UNAVAILABLE)
		}
		s.send(&pb.HostMessage{Message: &pb.HostMessage_Answer{Answer: answer}})
	}()
}

func (s *Session) credential(ctx context.Context, q *pb.CredentialQuestion) (headers map[string]string, generation uint64, err error) {
	value, _ := s.calls.Load(q.HeldCallId)
	call, holding := value.(*activeCall)
	if holding {
		call.held.Store(true)
	}
	r := q.GetRequest()
	req := &sdk.HTTPRequest{Method: r.GetMethod(), URL: r.GetUrl(), BodySHA256: r.GetBodySha256(), DPoPNonce: r.GetDpopNonce()}
	headers, generation, err = s.connect.Credential(ctx, req, fault.ChallengeFromWire(q.Challenge), q.Generation)
	// A call that was reported as not sent must stay so.
	if holding && err == nil && !call.held.Swap(false) {
		return nil, 0, context.Canceled
	}
	return headers, generation, err
}

// ownersOf returns the calls that a question may concern, or none if they are not all one caller's.
func (s *Session) ownersOf(q *pb.ElicitationQuestion) (candidates []*activeCall) {
	for _, value := range s.calls.Range {
		call := value.(*activeCall)
		if call.id == q.CallId {
			return []*activeCall{call}
		}
		if q.CallId == 0 && call.mayBeAsked() {
			candidates = append(candidates, call)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	caller := candidates[0].Caller
	isOthers := func(call *activeCall) bool { return caller == "" || call.Caller != caller || call.Elicit == nil }
	oneCaller := len(candidates) == 1 || !slices.ContainsFunc(candidates, isOthers)
	if oneCaller && s.abandoned.allBelongTo(caller) {
		slices.SortFunc(candidates, func(a, b *activeCall) int { return cmp.Compare(b.id, a.id) })
		return candidates
	}
	for _, call := range candidates {
		if call.Unasked != nil {
			call.Unasked()
		}
	}
	return nil
}

// askOne puts a question to the first of owners, and to the next if that call returns meanwhile.
func askOne(ctx context.Context, owners []*activeCall, q *pb.ElicitationQuestion) (answer json.RawMessage, err error) {
	answer = cancelled
	for _, owner := range owners {
		if owner.Pause != nil {
			defer owner.Pause()()
		}
	}
	for _, owner := range owners {
		if answer, err = owner.ask(ctx, q); owner.waiting.Err() == nil || ctx.Err() != nil {
			break
		}
	}
	return answer, err
}

var cancelled = json.RawMessage(`{"action":"cancel"}`)

// noteAbandoned remembers a call that the server may still be running. One that
// was left at a question is not: the server was waiting, and has been refused.
func (s *Session) noteAbandoned(call *activeCall) {
	if call.mayBeAsked() && call.unanswered.Load() == 0 {
		s.abandoned.add(call)
	}
	if call.answered.Load() {
		s.abandoned.remove(call.id)
	}
}

// abandonedCalls are those that nobody waits for, and the server has not answered.
type abandonedCalls struct {
	mu   sync.Mutex
	byID map[uint64]abandonedCall
}

type abandonedCall struct {
	caller string
	at     time.Time
}

func (a *abandonedCalls) add(call *activeCall) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byID == nil {
		a.byID = map[uint64]abandonedCall{}
	}
	maps.DeleteFunc(a.byID, func(_ uint64, old abandonedCall) bool { return time.Since(old.at) > abandonedTime })
	a.byID[call.id] = abandonedCall{call.Caller, time.Now()}
}

func (a *abandonedCalls) remove(id uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.byID, id)
}

func (a *abandonedCalls) allBelongTo(caller string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, call := range a.byID {
		if time.Since(call.at) <= abandonedTime && (caller == "" || call.caller != caller) {
			return false
		}
	}
	return true
}

// mayBeAsked reports whether a server might ask a question about the call, even
// if nobody is there to answer. Listings and pings that the host makes for
// itself do not count, or they would cost a caller its questions.
func (c *activeCall) mayBeAsked() bool {
	if c.Method == "subscriptions/listen" {
		return false // It lasts as long as its client.
	}
	return c.Elicit != nil || (c.Method != "ping" && !strings.HasSuffix(c.Method, "/list"))
}

// ask puts a question to the call's caller. With nobody to ask, it cancels.
func (c *activeCall) ask(ctx context.Context, q *pb.ElicitationQuestion) (json.RawMessage, error) {
	if c.Elicit == nil {
		return cancelled, nil
	}
	c.unanswered.Add(1)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.waiting, cancel)()
	answer, err := c.Elicit(ctx, cmp.Or(q.Method, "elicitation/create"), q.ParamsJson)
	// A caller who leaves may dismiss the question before the call returns.
	if err == nil && rawjson.View(answer).Get("action").Str != "cancel" {
		c.unanswered.Add(-1)
	}
	return answer, err
}
