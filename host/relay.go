package host

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
)

// ownMethods are for the host alone to send. Tools pass the gate, and the rest are the connection's own.
var ownMethods = []string{"tools/call", "tools/list", "initialize", "server/discover", "subscriptions/listen"}

// Request sends a server any request that is not about tools, and returns the result
// as the server sent it. A notification has an empty one. params is a JSON object
// or nil. opts may be nil.
func (h *Host) Request(ctx context.Context, id, method string, params json.RawMessage, opts *CallOptions) (json.RawMessage, error) {
	if slices.ContainsFunc(ownMethods, func(own string) bool { return strings.EqualFold(own, strings.TrimSpace(method)) }) {
		return nil, failure.New(failure.Usage, "%q cannot be sent as a plain request", method)
	}
	return do(ctx, h, id, func(op *conn.Operation) (json.RawMessage, error) {
		result, err := op.Request(ctx, method, params, orZero(opts))
		if strings.HasSuffix(method, "/list") {
			result = op.Secrets().Data(result)
		}
		return result, err
	})
}

// Listen gives a server's notifications to opts.Relay.Hear, until ctx or the connection ends.
// params are those of subscriptions/listen, whatever the server's revision, and it
// begins with that method's acknowledgement. With no params it hears all that belongs
// to no request, and opts.Elicit is asked what the server asks outside of any.
func (h *Host) Listen(ctx context.Context, id string, params json.RawMessage, opts *CallOptions) error {
	if opts == nil || opts.Relay == nil || opts.Relay.Hear == nil {
		return failure.New(failure.Usage, "there is nobody to listen to %s", id)
	}
	listen, err := do(ctx, h, id, func(op *conn.Operation) (func(context.Context) error, error) {
		return op.Listener(params, *opts)
	})
	if err != nil {
		return err
	}
	return failure.Worded(listen(ctx))
}

// Apart returns a host like h that shares no running server with it. Close it when it has done.
func (h *Host) Apart() *Host {
	other := *h
	other.shared = &shared{resolver: h.resolver, gate: h.gate, client: conn.NewClient(conn.Options{Logger: h.log}), log: h.log}
	return &other
}
