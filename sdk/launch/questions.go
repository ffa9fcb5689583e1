package launch

import (
	"context"
	"encoding/json"

	"github.com/prime-mcp/prime/sdk"
	"github.com/prime-mcp/prime/sdk/internal/pb"
)

// takeQuestion answers a question from the plugin, in the background.
func (s *Session) takeQuestion(ctx context.Context, q *pb.Question) {
	ctx, cancel := context.WithCancel(ctx)
	s.questions.Store(q.Id, cancel)
	go func() {
		defer cancel()
		defer s.questions.Delete(q.Id)
		answer := &pb.Answer{Id: q.Id}
		var err error
		switch credential := q.GetCredential(); {
		case credential != nil && s.connect.Credential != nil:
			answer.Headers, answer.Generation, err = s.credential(ctx, credential)
		case q.GetElicitation() != nil:
			answer.ResultJson, err = s.elicit(ctx, q.GetElicitation())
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
	headers, generation, err = s.connect.Credential(ctx, req, challengeFromWire(q.Challenge), q.Generation)
	// A call that was reported as not sent must stay so.
	if holding && err == nil && !call.held.Swap(false) {
		return nil, 0, context.Canceled
	}
	return headers, generation, err
}

func (s *Session) elicit(ctx context.Context, q *pb.ElicitationQuestion) (json.RawMessage, error) {
	// Where the protocol does not say which call asks, the newest is the best guess.
	var asker *activeCall
	for id, value := range s.calls.Range {
		call := value.(*activeCall)
		if call.Elicit != nil && (id == q.CallId || q.CallId == 0 && (asker == nil || call.id > asker.id)) {
			asker = call
		}
	}
	if asker == nil {
		return json.RawMessage(`{"action":"cancel"}`), nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(asker.waiting, cancel)()
	return asker.Elicit(ctx, q.ParamsJson)
}
