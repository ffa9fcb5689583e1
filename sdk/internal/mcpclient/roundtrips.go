package mcpclient

import (
	"bytes"
	"context"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

// maxInputRounds bounds how often a server may come back with questions.
const maxInputRounds = 10

// The values of resultType.
const (
	resultComplete      = "complete"
	resultInputRequired = "input_required"
	resultTask          = "task"
)

// roundTrips sends c, and sends it again for as long as the server answers that
// it needs more input. That is how the modern revision asks questions.
func (s *session) roundTrips(ctx context.Context, c *call, params rawjson.Object) ([]byte, error) {
	var pause backoff
	for next, rounds := params, 0; ; {
		result, err := s.deliver(ctx, c, next)
		// A legacy server has no round trips, so it may well have run the call.
		if err != nil || c.passesThrough || !s.peer.modern {
			return result, err
		}
		switch kind := resultType(result); {
		case kind == resultInputRequired:
		case kind == resultComplete:
			return result, nil
		case kind == resultTask && c.Method == methodCallTool:
			return s.followTask(ctx, c, rawjson.View(result))
		default:
			return nil, unknownResultError(kind)
		}

		view := rawjson.View(result)
		questions, state := view.Get("inputRequests"), view.Get("requestState")
		next = params
		if state.Type != gjson.Null {
			next = next.With("requestState", rawjson.Bytes(state))
		}
		switch {
		case len(questions.Map()) > 0:
			rounds++
			if rounds == maxInputRounds {
				return nil, pb.Errorf(pb.Error_RPC, "the server still asks for more input after %d rounds", maxInputRounds)
			}
			answers, err := s.answerAll(ctx, c, questions, nil)
			if err != nil {
				return nil, err
			}
			next = next.With("inputResponses", answers.Bytes())
			pause.reset()
		case state.Type == gjson.Null:
			return nil, pb.Errorf(pb.Error_RPC, "the server needs more input, but does not say what")
		case !system.Sleep(ctx, pause.next()): // With only a state, the server says "not yet".
			return nil, unknownOutcome(ctx.Err())
		}
	}
}

// answerAll answers a server's inputRequests, except those whose keys are in skip.
func (s *session) answerAll(ctx context.Context, c *call, questions gjson.Result, skip map[string]bool) (rawjson.Object, error) {
	if count := len(questions.Map()); count > maxOpenRequests {
		return nil, tooManyRequestsError()
	}
	var answers rawjson.Object
	for key, question := range questions.ForEach {
		if skip[key.Str] {
			continue
		}
		method := question.Get("method").Str
		answer, err := s.answer(ctx, method, rawjson.Bytes(question.Get("params")), c)
		if err != nil {
			return nil, err
		}
		answers = answers.With(key.Str, answer)
	}
	return answers, nil
}

// resultType returns the type of a result, which is complete unless it says otherwise.
func resultType(result []byte) string {
	// Searching spares a large result a second parse.
	for rest := result; ; {
		_, after, found := bytes.Cut(rest, []byte(`resultType"`))
		if !found {
			return resultComplete
		}
		if !bytes.HasPrefix(bytes.TrimLeft(after, ": "), []byte(`"complete"`)) {
			break
		}
		rest = after
	}
	if kind := rawjson.View(result).Get("resultType").String(); kind != "" {
		return kind
	}
	return resultComplete
}

func unknownResultError(kind string) *pb.Error {
	return unknownOutcome(pb.Errorf(pb.Error_UNAVAILABLE, "the server answered with the unknown resultType %q", kind))
}
