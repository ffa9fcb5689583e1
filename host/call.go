package host

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/gate"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// Call calls a tool with arguments, a JSON object or nil. opts may be nil.
//
// A result that the server flagged as an error is still a result: see
// [Result.Err]. Ending ctx cancels the call at the server. An error with
// [CodeOutcomeUnknown] or [CodeInterrupted] means that the tool may have run.
func (h *Host) Call(ctx context.Context, id, tool string, arguments json.RawMessage, opts *CallOptions) (Result, error) {
	arguments, err := checkArguments(tool, arguments)
	if err != nil {
		h.LogUnsent(id, tool, nil, err)
		return nil, failure.Worded(err)
	}
	call := &gate.Call{Gate: h.gate, Connection: id, Tool: tool, Arguments: arguments, Options: orZero(opts)}
	if call.Options.Notice == nil {
		call.Options.Notice = h.warnings.say
	}
	result, err := call.Run(ctx, h.view(), h.client)
	return Result(result), failure.Worded(err)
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

// do runs an operation on the connection of that id, and returns its result.
func do[T any](ctx context.Context, h *Host, id string, run func(*conn.Operation) (T, error)) (T, error) {
	var result, none T
	t, err := h.view().Usable(id)
	if err != nil {
		return none, failure.Worded(err)
	}
	err = h.client.Do(ctx, t, func(op *conn.Operation) (err error) {
		result, err = run(op)
		return err
	})
	if err != nil {
		return none, failure.Worded(err)
	}
	return result, nil
}

// orZero lets a method's options be nil.
func orZero[T any](opts *T) T { return *cmp.Or(opts, new(T)) }
