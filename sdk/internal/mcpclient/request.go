package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/sdk/internal/pb"
	"github.com/prime-mcp/prime/sdk/internal/rawjson"
)

const (
	// cancelTime bounds the wait for a cancellation to be written.
	cancelTime = 400 * time.Millisecond
	// codeRejected is how go-sdk marks a failed write. It is not from the server.
	codeRejected = -32005
)

// A call is one request from the host. It travels to the tap in the context.
type call struct {
	*pb.Call
	deadline time.Time

	// arguments are a tool's, if go-sdk was shown only part of them.
	arguments json.RawMessage

	// open is set while the server may be acting on the request.
	open atomic.Bool
	// cancelled is closed once the server has been told to stop.
	cancelled     chan struct{}
	markCancelled func()

	// result and stubbedTools are written by the tap before go-sdk returns.
	result       json.RawMessage
	stubbedTools []string
}

type callKey struct{}

// callFrom returns the call on whose behalf method is sent, or nil. go-sdk can
// send other methods under a call's context, to list again after a header mismatch.
func callFrom(ctx context.Context, method string) *call {
	if c, ok := ctx.Value(callKey{}).(*call); ok && c.Method == method {
		return c
	}
	return nil
}

// sentCancellation tells the call behind ctx, if any, that it may return.
func sentCancellation(ctx context.Context) {
	if c, ok := ctx.Value(callKey{}).(*call); ok {
		c.markCancelled()
	}
}

func (s *session) request(ctx context.Context, req *pb.Call) *pb.Reply {
	s.inFlight.RLock()
	defer s.inFlight.RUnlock()
	select {
	case <-s.ready:
	case <-s.ctx.Done():
	}
	if s.ctx.Err() != nil {
		return &pb.Reply{Error: s.failure(nil, false)}
	}

	if s.listening != nil && req.Method != "tools/list" {
		<-s.listening
	}

	c := &call{Call: req, cancelled: make(chan struct{})}
	c.markCancelled = sync.OnceFunc(func() { close(c.cancelled) })
	if req.TimeoutMs > 0 {
		c.deadline = time.Now().Add(time.Duration(req.TimeoutMs) * time.Millisecond)
	}
	ctx, cancel := context.WithCancel(context.WithValue(ctx, callKey{}, c))
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()

	hclog.Default().Trace("request", "id", req.Id, "method", req.Method, "bytes", len(req.ParamsJson))
	excluded, err := s.roundTrips(ctx, c)
	if err == nil {
		return &pb.Reply{ResultJson: c.result, ExcludedTools: excluded}
	}
	if ctx.Err() != nil && c.open.Load() {
		select {
		case <-c.cancelled:
		case <-time.After(cancelTime):
		}
	}
	return &pb.Reply{Error: s.failure(err, c.open.Load())}
}

// send makes one round trip, and leaves its result in c.
func (s *session) send(ctx context.Context, c *call, input inputs) (excluded []string, err error) {
	params := rawjson.View(c.ParamsJson)
	var meta mcp.Meta
	if c.Progress {
		meta = mcp.Meta{"progressToken": c.Id}
	}
	cursor := cursorOf(params)

	switch c.Method {
	case "tools/call":
		call := &mcp.CallToolParams{Meta: meta, Name: params.Get("name").Str, InputResponses: input.responses, RequestState: input.state}
		if arguments := rawjson.Bytes(params.Get("arguments")); arguments != nil {
			call.Arguments = s.showArguments(c, arguments)
		}
		_, err = s.client.CallTool(ctx, call)
	case "tools/list":
		return s.listTools(ctx, c, cursor)
	case "resources/list":
		_, err = s.client.ListResources(ctx, &mcp.ListResourcesParams{Cursor: cursor})
	case "resources/templates/list":
		_, err = s.client.ListResourceTemplates(ctx, &mcp.ListResourceTemplatesParams{Cursor: cursor})
	case "resources/read":
		_, err = s.client.ReadResource(ctx, &mcp.ReadResourceParams{Meta: meta, URI: params.Get("uri").Str, InputResponses: input.responses, RequestState: input.state})
	case "prompts/list":
		_, err = s.client.ListPrompts(ctx, &mcp.ListPromptsParams{Cursor: cursor})
	case "prompts/get":
		get := &mcp.GetPromptParams{Meta: meta, Name: params.Get("name").Str, Arguments: map[string]string{}, InputResponses: input.responses, RequestState: input.state}
		for name, value := range params.Get("arguments").Map() {
			get.Arguments[name] = value.Str
		}
		_, err = s.client.GetPrompt(ctx, get)
	default:
		err = pb.Errorf(pb.Error_INVALID, "this plugin does not know the method %q", c.Method)
	}
	return nil, err
}

// listTools also names the tools whose header annotations go-sdk found invalid.
func (s *session) listTools(ctx context.Context, c *call, cursor string) (excluded []string, err error) {
	listed, err := s.client.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
	if err != nil {
		return nil, err
	}
	valid := make(map[string]bool, len(listed.Tools))
	for _, tool := range listed.Tools {
		valid[tool.Name] = true
	}
	return slices.DeleteFunc(c.stubbedTools, func(name string) bool { return valid[name] }), nil
}

// failure describes why a request failed. open says whether the server has it.
func (s *session) failure(err error, open bool) *pb.Error {
	e, known := errors.AsType[*pb.Error](err)
	rpc, answered := errors.AsType[*jsonrpc.Error](err)
	switch {
	case known:
	case answered && rpc.Code != codeRejected:
		e = rpcError(rpc)
	case s.ctx.Err() != nil:
		e = pb.ErrorFrom(context.Cause(s.ctx), pb.Error_CLOSED)
	default:
		e = closedError(err)
	}
	if e.Kind == pb.Error_CLOSED {
		e = s.explain(e)
	}
	e = pb.ErrorFrom(e, e.Kind)
	e.MaybeExecuted = e.MaybeExecuted || open
	return e
}

func rpcError(rpc *jsonrpc.Error) *pb.Error {
	return &pb.Error{Kind: pb.Error_RPC, Message: rpc.Message, RpcCode: rpc.Code, RpcDataJson: rpc.Data}
}

// emptyCursor stands in for "", a valid cursor that go-sdk would leave out.
const emptyCursor = "\x00empty"

func cursorOf(params gjson.Result) string {
	cursor := params.Get("cursor")
	if cursor.Raw == `""` {
		return emptyCursor
	}
	return cursor.Str
}

func sendEmptyCursor(next mcp.MethodHandler) mcp.MethodHandler {
	type params struct {
		mcp.Params `json:"-"`
		Meta       map[string]any `json:"_meta,omitempty"`
		Cursor     string         `json:"cursor"`
	}
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if c := callFrom(ctx, method); c != nil && cursorOf(rawjson.View(c.ParamsJson)) == emptyCursor {
			req = &mcp.ClientRequest[*params]{
				Session: req.GetSession().(*mcp.ClientSession),
				Params:  &params{Params: req.GetParams(), Meta: req.GetParams().GetMeta()},
			}
		}
		return next(ctx, method, req)
	}
}
