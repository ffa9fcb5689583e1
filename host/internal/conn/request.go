package conn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/approval"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

// CallOptions are the optional parts of a request.
type CallOptions struct {
	// Notice is told, every time, what whoever made the call should know about it,
	// such as that the server has lost its state. If it is nil, the caller's Warn is.
	Notice func(text string)
	// LastCall is when this caller's last call to the connection ended. With it, the caller
	// hears of lost state even if another caller of the same copy has heard first.
	LastCall time.Time
	// Progress receives the server's updates, in order and before the call returns.
	Progress func(Progress)
	// Elicit answers the server's questions, if the caller's Elicitation is set.
	// Without it, questions are cancelled. The call cannot time out during a
	// question, and its timeout starts again after the answer.
	Elicit func(context.Context, Elicitation) (Answer, error)
	// Approve asks a person whether a call may run, if its settings want that. Without
	// it, or without a yes, the call fails and waits for an approval by its id.
	Approve func(context.Context, approval.Request) (yes bool, err error)
	// Timeout, if not zero, takes the place of the entry's CallTimeoutMs. With
	// neither, a call ends after a minute without progress, or an hour in all.
	Timeout time.Duration
	// Unlisted calls a tool even if the server does not list it. The policy still holds.
	Unlisted bool
	// ReadOnly refuses a tool that does not count as read-only.
	ReadOnly bool
	// Relay is set for the request of an MCP client behind the caller.
	Relay *Relay
}

// Progress is how far a call has come.
type Progress struct {
	Progress float64 `json:"progress"`
	// Total is zero if the server does not know it.
	Total   float64 `json:"total,omitempty"`
	Message string  `json:"message,omitempty"`
}

// Call sends a tool call, which the gate must have admitted.
func (op *Operation) Call(ctx context.Context, tool string, arguments json.RawMessage, opts CallOptions) (json.RawMessage, error) {
	op.step = failure.StepCall
	params := slices.Concat([]byte(`{"name":`), resolve.Marshal(tool), []byte(`,"arguments":`), arguments, opts.Relay.otherMembers(), []byte("}"))
	result, err := op.send(ctx, "tools/call", params, opts)
	if IsError(result) {
		result = op.conn.secrets.JSON(result)
		op.notifyOfSandbox(opts, result)
	}
	return result, err
}

// IsError reports whether the server flagged a tool's result as an error.
func IsError(result []byte) bool {
	// The search spares a large result a parse.
	return bytes.Contains(result, []byte("isError")) && rawjson.View(result).Get("isError").Type == gjson.True
}

// Request sends a request that changes nothing at the server.
func (op *Operation) Request(ctx context.Context, method string, params json.RawMessage, opts CallOptions) (json.RawMessage, error) {
	op.step = failure.StepRequest
	return op.send(ctx, method, params, opts)
}

// Secrets returns the connection's secrets.
func (op *Operation) Secrets() *Secrets { return &op.conn.secrets }

func (op *Operation) send(ctx context.Context, method string, params json.RawMessage, opts CallOptions) (json.RawMessage, error) {
	limits := limitsFor(opts.Timeout, op.Target.Entry.CallTimeout())
	if opts.Relay != nil && opts.Relay.Verbatim && limits[0].idle {
		limits = []limit{{duration: maxVerbatimTime, name: "the default limit for a relayed call"}}
	}
	ctx, timer := startCallTimer(ctx, limits)
	if err := op.awaitWrite(ctx); err != nil {
		timer.stop()
		return nil, err
	}
	if method == "tools/call" {
		op.called = rawjson.View(params).Get("name").Str
		op.notifyOfCopy(opts)
	}
	call := op.newCall(method, params, limits[0].duration)
	call.Caller, call.Pause = op.caller.Instance, timer.pause
	call.Unasked = func() { op.notify(opts, unaskedNotice) }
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
		call.Elicit = func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
			defer timer.pause()()
			return op.ask(ctx, method, params, opts)
		}
	}
	if opts.Relay != nil {
		op.relay(&call, opts.Relay)
	}

	reply, err := op.conn.session.Request(ctx, call)
	if errors.Is(err, launch.ErrHeld) {
		op.step = failure.StepRequest // Nothing has changed at the server.
		plugin := cmp.Or(op.Target.Auth, op.Target.Headers).Plugin.Name
		err = pluginError{sdk.Errorf(sdk.Unavailable, "plugin %s gave no credential in that time, and the call has not run", plugin)}
	}
	err = op.switchRevision(ended(ctx, err), opts)
	op.expired = timer.stop()
	if err != nil {
		return nil, err
	}
	op.conn.health.answered()
	return reply.Result, nil
}

const unaskedNotice = "the server asked a question without saying for which call, so nobody was asked and it was told to cancel. " +
	"Try again when no other caller's call to it is running or was just interrupted."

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
