package host

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/sdk"
	"github.com/prime-mcp/prime/sdk/launch"
)

// CallOptions are the optional parts of a request.
type CallOptions struct {
	// Progress receives the server's updates, in order and before the call returns.
	Progress func(Progress)
	// Elicit answers the server's questions, if [Caller.Elicitation] is set. The
	// call's timeout stands still meanwhile. Without it, questions are cancelled.
	Elicit func(context.Context, Elicitation) (Answer, error)
}

// Progress is how far a call has come.
type Progress struct {
	Progress float64 `json:"progress"`
	// Total is zero if the server does not know it.
	Total   float64 `json:"total,omitempty"`
	Message string  `json:"message,omitempty"`
}

// Call calls a tool with arguments, a JSON object or nil. opts may be nil.
//
// A result that the server flagged as an error is still a result: see
// [Result.Err]. Ending ctx cancels the call at the server. An error with
// [CodeOutcomeUnknown] or [CodeInterrupted] means that the tool may have run.
func (h *Host) Call(ctx context.Context, id, tool string, arguments json.RawMessage, opts *CallOptions) (Result, error) {
	result, err := h.call(ctx, id, tool, arguments, opts)
	if result.IsError() {
		result = h.secrets.JSON(result)
	}
	return result, h.public(err)
}

func (h *Host) call(ctx context.Context, id, tool string, arguments json.RawMessage, opts *CallOptions) (Result, error) {
	params, err := callParams(tool, arguments)
	if err != nil {
		return nil, err
	}
	t, err := h.usable(id)
	if err != nil {
		return nil, err
	}
	if err := t.checkPolicy(tool); err != nil {
		return nil, err
	}
	var result Result
	err = h.use(ctx, h.pool, t, func(v *visit) error {
		if err := v.listTools(ctx, has(tool)); err != nil {
			return err
		}
		if _, err := t.pick(v.tools, tool); err != nil {
			return err
		}
		v.phase = calling
		raw, err := h.request(ctx, v, "tools/call", params, opts)
		result = Result(raw)
		return err
	})
	return result, err
}

func callParams(tool string, arguments json.RawMessage) (json.RawMessage, error) {
	// What the protocol wraps around the params fits in this.
	const envelope = 1 << 10
	if arguments = bytes.TrimSpace(arguments); len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	if len(tool)+len(arguments) > sdk.MaxMessageBytes-envelope {
		return nil, errorf(CodeUsage, "the arguments are over the limit of %d MiB for one message; nothing was sent", sdk.MaxMessageBytes>>20)
	}
	if arguments[0] != '{' || !json.Valid(arguments) {
		return nil, errorf(CodeUsage, "the arguments must be a JSON object")
	}
	return slices.Concat([]byte(`{"name":`), marshal(tool), []byte(`,"arguments":`), arguments, []byte("}")), nil
}

// request sends one request within the call timeout.
func (h *Host) request(ctx context.Context, v *visit, method string, params json.RawMessage, opts *CallOptions) (json.RawMessage, error) {
	limit := v.server.callTimeout()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(limit, func() { cancel(context.DeadlineExceeded) })
	defer timer.Stop()

	call := launch.Call{Method: method, Params: params, Patience: limit}
	if opts != nil && opts.Progress != nil {
		call.Progress = func(params json.RawMessage) {
			update := view(params)
			opts.Progress(Progress{
				Progress: update.Get("progress").Num,
				Total:    update.Get("total").Num,
				Message:  termtext.Line(h.secrets.Text(update.Get("message").Str)),
			})
		}
	}
	if opts != nil && opts.Elicit != nil {
		call.Elicit = func(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
			timer.Stop()
			defer timer.Reset(limit)
			return elicit(ctx, v.id, h.plainSecrets.JSON(params), opts.Elicit)
		}
	}
	reply, err := v.Request(ctx, call)
	if err == nil {
		return reply.Result, nil
	}
	held := errors.Is(err, launch.ErrHeld)
	if context.Cause(ctx) == context.DeadlineExceeded { //nolint:errorlint // A cause is not wrapped.
		err = context.DeadlineExceeded
	}
	if held {
		v.phase = reading // Nothing has changed at the server.
		err = errors.Join(err, sdk.Errorf(sdk.Unavailable, "plugin %s gave no credential in that time, and the call has not run", cmp.Or(v.auth, v.headers).plugin.Name))
	}
	return nil, err
}
