package mcpclient

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/sdk/internal/pb"
	"github.com/prime-mcp/prime/sdk/internal/rawjson"
)

const (
	methodElicit       = "elicitation/create"
	methodCancelled    = "notifications/cancelled"
	methodProgress     = "notifications/progress"
	methodToolsChanged = "notifications/tools/list_changed"
)

// inbound takes a notification or a request from the server, without waiting
// for the answer. callID is the call on whose stream it came, or zero.
func (s *session) inbound(req *jsonrpc.Request, callID uint64, respond func(context.Context, jsonrpc.Message) error) {
	params := rawjson.View(req.Params)
	switch {
	case req.IsCall():
		ctx, cancel := context.WithCancel(s.ctx)
		id := fmt.Sprint(req.ID.Raw())
		s.questions.Store(id, cancel)
		go func() {
			defer cancel()
			defer s.questions.Delete(id)
			if reply := s.answer(ctx, req, callID); ctx.Err() == nil {
				if err := respond(ctx, reply); err != nil {
					hclog.Default().Debug("cannot answer the server", "method", req.Method, "error", err)
				}
			}
		}()
	case req.Method == methodCancelled:
		if cancel, ok := s.questions.Load(params.Get("requestId").String()); ok {
			cancel.(context.CancelFunc)()
		}
	case req.Method == methodProgress:
		s.host.notify(req.Method, req.Params, params.Get("progressToken").Uint())
	default:
		s.host.notify(req.Method, req.Params, callID)
	}
}

func (s *session) answer(ctx context.Context, req *jsonrpc.Request, callID uint64) *jsonrpc.Response {
	reply := &jsonrpc.Response{ID: req.ID}
	switch {
	case req.Method == "ping":
		reply.Result = json.RawMessage("{}")
	case req.Method == methodElicit && s.config.Elicitation:
		result, err := s.elicit(ctx, req.Params, callID)
		if reply.Result = result; err != nil {
			reply.Error = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the user could not be asked"}
		}
	default:
		reply.Error = &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "method not found"}
	}
	return reply
}

func (s *session) elicit(ctx context.Context, params []byte, callID uint64) (json.RawMessage, error) {
	question := &pb.ElicitationQuestion{ParamsJson: params, CallId: callID}
	answer, err := s.host.ask(ctx, &pb.Question{Question: &pb.Question_Elicitation{Elicitation: question}})
	return answer.GetResultJson(), err
}
