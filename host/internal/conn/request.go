package conn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

// RequestOptions are the optional parts of a request. host.CallOptions documents them.
type RequestOptions struct {
	Progress           func(Progress)
	Elicit             func(context.Context, Question) (Answer, error)
	Timeout            time.Duration
	Unlisted, ReadOnly bool
}

// Progress is how far a request has come.
type Progress struct {
	Progress, Total float64
	Message         string
}

// Call calls a tool, if the server lists it and the policy allows it.
func (op *Operation) Call(ctx context.Context, tool string, arguments json.RawMessage, opts RequestOptions) (json.RawMessage, error) {
	definition, err := op.findTool(ctx, tool, opts.Unlisted)
	if err != nil {
		return nil, err
	}
	if err := op.Target.CheckTool(tool, definition, opts.ReadOnly); err != nil {
		return nil, err
	}
	op.step = failure.StepCall
	params := slices.Concat([]byte(`{"name":`), resolve.Marshal(tool), []byte(`,"arguments":`), arguments, []byte("}"))
	return op.send(ctx, "tools/call", params, opts)
}

// Request sends a request that changes nothing at the server.
func (op *Operation) Request(ctx context.Context, method string, params json.RawMessage, opts RequestOptions) (json.RawMessage, error) {
	op.step = failure.StepRequest
	return op.send(ctx, method, params, opts)
}

// Secrets returns the connection's secrets.
func (op *Operation) Secrets() *Secrets { return &op.conn.secrets }

func (op *Operation) send(ctx context.Context, method string, params json.RawMessage, opts RequestOptions) (json.RawMessage, error) {
	limits := limitsFor(opts.Timeout, op.Target.Entry.CallTimeout())
	ctx, timer := startCallTimer(ctx, limits)
	call := op.newCall(method, params, limits[0].duration)
	call.Progress = func(params json.RawMessage) {
		timer.heard()
		if opts.Progress != nil {
			opts.Progress(op.progress(params))
		}
	}
	call.Notice = func(method string, params json.RawMessage) {
		switch method {
		case "notifications/tasks/status":
			timer.heard()
		case methodLog:
			op.log(params)
		default:
			op.conn.notice(method, params)
		}
	}
	if opts.Elicit != nil {
		call.Elicit = func(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
			defer timer.pause()()
			return elicit(ctx, op.conn.secrets.Data(params), opts.Elicit)
		}
	}

	reply, err := op.conn.session.Request(ctx, call)
	if errors.Is(err, launch.ErrHeld) {
		op.step = failure.StepRequest // Nothing has changed at the server.
		plugin := cmp.Or(op.Target.Auth, op.Target.Headers).Plugin.Name
		err = pluginError{sdk.Errorf(sdk.Unavailable, "plugin %s gave no credential in that time, and the call has not run", plugin)}
	}
	err = ended(ctx, err)
	op.expired = timer.stop()
	if err != nil {
		return nil, err
	}
	op.conn.health.answered()
	return reply.Result, nil
}

func (op *Operation) newCall(method string, params json.RawMessage, patience time.Duration) launch.Call {
	call := launch.Call{Method: method, Params: params, Patience: patience}
	if op.caller.Trace {
		call.Trace = op.trace
	}
	return call
}

func (op *Operation) progress(params json.RawMessage) Progress {
	update := rawjson.View(params)
	return Progress{
		Progress: update.Get("progress").Num,
		Total:    update.Get("total").Num,
		Message:  termtext.Line(failure.Redact(&op.conn.secrets, update.Get("message").Str)),
	}
}
