package host

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// CallOptions are the optional parts of a request.
type CallOptions struct {
	// Progress receives the server's updates, in order and before the call returns.
	Progress func(Progress)
	// Elicit answers the server's questions, if [Caller.Elicitation] is set.
	// Without it, questions are cancelled. The call cannot time out during a
	// question, and its timeout starts again after the answer.
	Elicit func(context.Context, Elicitation) (Answer, error)
	// Timeout, if not zero, takes the place of the entry's CallTimeoutMs. With
	// neither, a call ends after a minute without progress, or an hour in all.
	Timeout time.Duration
	// Unlisted calls a tool even if the server does not list it. The policy still holds.
	Unlisted bool
	// ReadOnly refuses a tool that its server does not mark readOnlyHint.
	ReadOnly bool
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
	arguments, err := checkArguments(tool, arguments)
	if err != nil {
		return nil, public(err)
	}
	t, err := h.view().Usable(id)
	if err == nil {
		err = t.CheckToolName(tool) // An excluded tool starts no server.
	}
	if err != nil {
		return nil, public(err)
	}
	var result Result
	err = h.client.Do(ctx, t, h.connCaller(), func(op *conn.Operation) error {
		raw, err := op.Call(ctx, tool, arguments, opts.request(id))
		result = Result(raw)
		if result.IsError() {
			result = op.Secrets().JSON(raw)
		}
		return err
	})
	return result, public(err)
}

func checkArguments(tool string, arguments json.RawMessage) (json.RawMessage, error) {
	// What the protocol wraps around the params fits in this.
	const envelope = 1 << 10
	arguments = bytes.TrimSpace(arguments)
	if len(arguments) == 0 {
		return json.RawMessage("{}"), nil
	}
	if len(tool)+len(arguments) > MaxMessageBytes-envelope {
		return nil, failure.New(failure.Usage, "the arguments are over the limit of %d MiB for one message; nothing was sent", MaxMessageBytes>>20)
	}
	err := rawjson.Validate(arguments)
	if errors.Is(err, rawjson.ErrTooDeep) {
		return nil, failure.New(failure.Usage, "the arguments: %v", err)
	}
	if err != nil || arguments[0] != '{' {
		return nil, failure.New(failure.Usage, "the arguments must be a JSON object").WithRemedy(failure.FixArguments, "")
	}
	return arguments, nil
}

// request converts the options of a request to connection id. opts may be nil.
func (opts *CallOptions) request(id string) conn.RequestOptions {
	if opts == nil {
		return conn.RequestOptions{}
	}
	converted := conn.RequestOptions{Timeout: opts.Timeout, Unlisted: opts.Unlisted, ReadOnly: opts.ReadOnly}
	if opts.Progress != nil {
		converted.Progress = func(p conn.Progress) { opts.Progress(Progress(p)) }
	}
	if opts.Elicit != nil {
		converted.Elicit = func(ctx context.Context, q conn.Question) (conn.Answer, error) {
			answer, err := opts.Elicit(ctx, Elicitation{Connection: id, Message: q.Message, Schema: q.Schema, URL: q.URL})
			return conn.Answer{Action: string(answer.Action), Content: answer.Content}, err
		}
	}
	return converted
}

// do runs an operation on the connection of that id, and returns its result.
func do[T any](ctx context.Context, h *Host, id string, run func(*conn.Operation) (T, error)) (T, error) {
	var result, none T
	t, err := h.view().Usable(id)
	if err != nil {
		return none, public(err)
	}
	err = h.client.Do(ctx, t, h.connCaller(), func(op *conn.Operation) (err error) {
		result, err = run(op)
		return err
	})
	if err != nil {
		return none, public(err)
	}
	return result, nil
}
