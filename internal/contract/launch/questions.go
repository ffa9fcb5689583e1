package launch

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/fault"
	"github.com/prime-mcp/prime/internal/contract/pb"
	"github.com/prime-mcp/prime/sdk"
)

// abandonedTime is how long a server may still ask about a call that its caller
// has left. A server that honours the cancellation never says that it has stopped.
const abandonedTime = 30 * time.Second

// unownedWarning tells the callers why a question was cancelled.
const unownedWarning = `{"level":"warning","logger":"prime","data":"The server asked a question without saying for which call, ` +
	`so nobody was asked. Try again when no other call to it is running or was just interrupted."}`

// takeQuestion answers a question from the plugin, in the background.
func (s *Session) takeQuestion(ctx context.Context, q *pb.Question) {
	ctx, cancel := context.WithCancel(ctx)
	s.questions.Store(q.Id, cancel)
	// The owner is settled now, before another call can begin or end.
	var owner *activeCall
	if q.GetElicitation() != nil {
		owner = s.ownerOf(q.GetElicitation())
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
			answer.ResultJson, err = owner.ask(ctx, q.GetElicitation().ParamsJson)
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

// ownerOf returns the call that a question concerns, or nil if that cannot be known.
func (s *Session) ownerOf(q *pb.ElicitationQuestion) *activeCall {
	if q.CallId != 0 {
		value, _ := s.calls.Load(q.CallId)
		owner, _ := value.(*activeCall)
		return owner
	}
	// The server did not say, so there must be only one call that it can mean.
	var candidates []*activeCall
	for _, value := range s.calls.Range {
		if call := value.(*activeCall); call.mayBeAsked() {
			candidates = append(candidates, call)
		}
	}
	abandoned := s.lastAbandoned.Load()
	if len(candidates) == 1 && (abandoned == nil || time.Since(*abandoned) > abandonedTime) {
		return candidates[0]
	}
	if len(candidates) > 0 && s.connect.Notice != nil {
		s.connect.Notice("notifications/message", json.RawMessage(unownedWarning))
	}
	return nil
}

// noteAbandoned remembers a call that the server may still be running. One that
// was left at a question is not: the server was waiting, and has been refused.
func (s *Session) noteAbandoned(call *activeCall) {
	if call.mayBeAsked() && call.unanswered.Load() == 0 {
		s.lastAbandoned.Store(new(time.Now()))
	}
}

// mayBeAsked reports whether a server might ask a question about the call, even
// if nobody is there to answer. Listings and pings that the host makes for
// itself do not count, or they would cost a caller its questions.
func (c *activeCall) mayBeAsked() bool {
	return c.Elicit != nil || (c.Method != "ping" && !strings.HasSuffix(c.Method, "/list"))
}

// ask puts a question to the call's caller. With no call, or nobody to ask, it cancels.
func (c *activeCall) ask(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	if c == nil || c.Elicit == nil {
		return json.RawMessage(`{"action":"cancel"}`), nil
	}
	c.unanswered.Add(1)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.waiting, cancel)()
	answer, err := c.Elicit(ctx, params)
	// A caller who leaves may dismiss the question before the call returns.
	if err == nil && rawjson.View(answer).Get("action").Str != "cancel" {
		c.unanswered.Add(-1)
	}
	return answer, err
}
