package bridge

import (
	"context"
	"encoding/json"

	"github.com/prime-mcp/prime/host"
)

// An Operation is a method of the protocol whose result has the type R.
type Operation[R any] struct {
	Method string
	// AtMostOnce means that it must not be repeated once it may have run.
	AtMostOnce bool

	needs needs
	run   func(input) (R, error)
}

// input is what an operation works with.
type input struct {
	ctx  context.Context
	host *host.Host
	*Params
	opts *host.CallOptions
}

// A method is an operation as the server sees it, whatever its result's type.
type method struct {
	needs  needs
	answer func(*request) (any, error)
	// forwardable is set for an [Operation], and atMostOnce as there.
	forwardable, atMostOnce bool
}

// methods holds everything that has been declared, by name.
var methods = map[string]method{}

func declare[R any](name string, needs needs, run func(input) (R, error)) *Operation[R] {
	methods[name] = method{needs: needs, forwardable: true, answer: func(r *request) (any, error) { return run(r.input) }}
	return &Operation[R]{Method: name, needs: needs, run: run}
}

func declareAtMostOnce[R any](name string, needs needs, run func(input) (R, error)) *Operation[R] {
	op := declare(name, needs, run)
	m := methods[name]
	op.AtMostOnce, m.atMostOnce = true, true
	methods[name] = m
	return op
}

// Run runs the operation in h. opts may be nil.
func (op *Operation[R]) Run(ctx context.Context, h *host.Host, params Params, opts *host.CallOptions) (R, error) {
	return op.run(input{ctx, h, &params, opts})
}

// Accepts reports whether params fit in a request, and a server would take them.
func (op *Operation[R]) Accepts(params Params) bool {
	arguments := params.Arguments
	if len(arguments) > host.MaxMessageBytes || (len(arguments) > 0 && !json.Valid(arguments)) {
		return false
	}
	return op.needs.unmet(&params) == ""
}

// Decode reads the result that [Client.Do] returned.
func (op *Operation[R]) Decode(raw json.RawMessage) (result R, err error) {
	// A single payload may be large, so it is not scanned.
	switch into := any(&result).(type) {
	case *host.Result:
		*into = host.Result(raw)
	case *host.Tool:
		*into = host.Tool(raw)
	case *json.RawMessage:
		*into = raw
	default:
		err = json.Unmarshal(raw, into)
	}
	if err != nil {
		return result, &host.Error{Code: host.CodeFailed, Message: "cannot read the reply to " + op.Method + ": " + err.Error()}
	}
	return result, nil
}
