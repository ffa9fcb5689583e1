package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

const (
	// maxOpenRequests bounds the server's requests that await our answer.
	maxOpenRequests = 1000
	// backlogTime is how long a request past that limit waits for a place, since
	// a burst is no fault while the server keeps reading our answers.
	backlogTime = 2 * time.Second
	// maxAnswersAtOnce bounds the answers being sent, each of which may need a socket.
	maxAnswersAtOnce = 16
)

// openRequests are the server's requests that await our answer.
type openRequests struct {
	places  chan struct{}
	sending chan struct{}
	cancels sync.Map // the text of an id to its context.CancelFunc
}

func newOpenRequests() *openRequests {
	return &openRequests{places: make(chan struct{}, maxOpenRequests), sending: make(chan struct{}, maxAnswersAtOnce)}
}

func tooManyRequestsError() *pb.Error {
	return pb.Errorf(pb.Error_TOO_LARGE, "the server has passed the limit of 1,000 requests that await an answer")
}

// inbound takes a notification or a request from the server, without waiting for
// the answer. via is the request in whose HTTP response it came, or nil.
func (s *session) inbound(p *peer, msg *jsonrpc.Request, via *request) {
	owner := s.ownerOf(p, msg, via)
	s.trace(false, msg, owner)
	switch {
	case msg.IsCall():
		s.admit(p, msg, owner, via)
	case msg.Method == methodCancelled:
		if cancel, ok := s.asked.cancels.Load(rawjson.View(msg.Params).Get("requestId").String()); ok {
			cancel.(context.CancelFunc)()
		}
	case msg.Method == methodProgress && owner == nil:
		// Its call has ended.
	case msg.Method == methodProgress:
		owner.lastProgress.Store((*[]byte)(&msg.Params))
		s.host.notify(msg.Method, msg.Params, owner.Id)
	case msg.Method == methodTaskStatus && owner != nil && owner.task.Load() != nil:
		owner.task.Load().hear(rawjson.View(msg.Params))
	default:
		s.relayNotice(msg.Method, msg.Params, owner)
	}
}

// ownerOf returns the call that a message is known to concern, or nil.
func (s *session) ownerOf(p *peer, msg *jsonrpc.Request, via *request) *call {
	params := rawjson.View(msg.Params)
	if msg.Method == methodProgress {
		value, _ := s.calls.Load(params.Get("progressToken").Uint())
		owner, _ := value.(*call)
		return owner
	}
	taskID := rawjson.View(relatedTaskIn(msg.Params)).Get("taskId")
	if msg.Method == methodTaskStatus {
		taskID = params.Get("taskId")
	}
	if t, ok := s.tasks.Load(taskID.String()); ok {
		return t.(*task).call
	}
	if via != nil {
		return via.call
	}
	return p.callOf(params.Get(`_meta.io\.modelcontextprotocol/subscriptionId`).Int())
}

func relatedTaskIn(params []byte) []byte {
	return rawjson.ParseObject(rawjson.ParseObject(params).Get("_meta")).Get(relatedTask)
}

// admit answers a request in the background. Past the limit it ends the link,
// because a server that does not read our answers would not read a refusal.
func (s *session) admit(p *peer, req *jsonrpc.Request, owner *call, via *request) {
	select {
	case s.asked.places <- struct{}{}:
	case <-p.ctx.Done():
		return
	case <-time.After(backlogTime):
		p.fail(tooManyRequestsError())
		return
	}
	ctx, cancel := context.WithCancel(p.ctx)
	id := fmt.Sprint(req.ID.Raw())
	s.asked.cancels.Store(id, cancel)
	go func() {
		defer func() { <-s.asked.places }()
		defer cancel()
		defer s.asked.cancels.Delete(id)
		err := s.respond(ctx, p, req, owner)
		if err == nil || ctx.Err() != nil {
			return
		}
		hclog.Default().Debug("cannot answer the server", "method", req.Method, "error", err)
		if via != nil && req.Method == methodElicit {
			// The server will wait for this answer, so its call would wait in vain.
			e := pb.ErrorFrom(err, pb.Error_UNAVAILABLE)
			e.Message = "cannot deliver the answer to the server's question: " + e.Message
			p.abort(via, e)
		}
	}()
}

func (s *session) respond(ctx context.Context, p *peer, req *jsonrpc.Request, owner *call) error {
	reply := &jsonrpc.Response{ID: req.ID}
	result, err := s.answer(ctx, req.Method, req.Params, owner)
	switch {
	case errors.As(err, new(notOfferedError)):
		reply.Error = &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "method not found"}
	case isKind(err, pb.Error_RPC): // A client behind the host has refused.
		refusal := wireError(err)
		reply.Error = &jsonrpc.Error{Code: refusal.RpcCode, Message: refusal.Message, Data: refusal.RpcDataJson}
	case err != nil:
		reply.Error = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the user could not be asked"}
	default:
		reply.Result = withRelatedTask(result, relatedTaskIn(req.Params))
	}
	select {
	case s.asked.sending <- struct{}{}:
		defer func() { <-s.asked.sending }()
	case <-ctx.Done():
	}
	// A server that withdrew its request, or whose session is ending, gets no answer.
	if ctx.Err() != nil || s.ctx.Err() != nil {
		return nil
	}
	if req.Method == methodListRoots {
		defer s.roots.markSent()
	}
	return p.send(ctx, reply, owner)
}

// withRelatedTask names, in an answer, the task that its question named.
func withRelatedTask(result, related []byte) []byte {
	if related == nil {
		return result
	}
	answer := rawjson.ParseObject(result)
	meta := rawjson.ParseObject(answer.Get("_meta")).With(relatedTask, related)
	return answer.With("_meta", meta.Bytes()).Bytes()
}

// A notOfferedError is a request for something that the client did not declare.
type notOfferedError struct{ error }

func (e notOfferedError) Unwrap() error { return e.error }

// answer returns the result of a request from the server, in either era.
func (s *session) answer(ctx context.Context, method string, params []byte, owner *call) ([]byte, error) {
	switch {
	case method == methodPing:
		return []byte("{}"), nil
	case method == methodListRoots && len(s.config.Roots) > 0:
		return s.listRoots()
	case method == methodElicit && s.config.Elicitation:
		return s.ask(ctx, method, params, owner)
	case method != methodSample && s.client.isExclusive():
		return s.relayQuestion(ctx, method, params, owner)
	}
	e := pb.Errorf(pb.Error_RPC, "the server needs an answer to %s, which this caller does not offer", method)
	if method == methodListRoots {
		e.Hint = "Set roots in the server's settings to offer it some directories."
	}
	return nil, notOfferedError{e}
}

func (s *session) ask(ctx context.Context, method string, params []byte, owner *call) ([]byte, error) {
	question := &pb.ElicitationQuestion{ParamsJson: params, CallId: owner.id()}
	if method != methodElicit {
		question.Method = pb.ValidText(method)
	}
	answer, err := s.host.ask(ctx, &pb.Question{Question: &pb.Question_Elicitation{Elicitation: question}})
	if err != nil {
		return nil, err
	}
	if !rawjson.IsObject(answer.ResultJson) {
		return nil, pb.Errorf(pb.Error_INVALID, "the answer to the server's question is not a JSON object")
	}
	return answer.ResultJson, nil
}
