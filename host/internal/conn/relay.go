package conn

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

// A Relay makes a request that of an MCP client behind the caller.
type Relay struct {
	// Params are the params of a tool call besides its name and arguments, such as _meta.
	Params json.RawMessage `json:"params,omitempty"`
	// Verbatim leaves the server's questions as they are: see [Elicitation.Method].
	// A client of the server's own era also gets its input_required results and tasks.
	Verbatim bool `json:"verbatim,omitempty"`
	// Anonymous is set if the caller's other requests may be those of other clients.
	Anonymous bool `json:"anonymous,omitempty"`
	// Hear receives the request's notifications, with known secrets redacted. It must not block.
	Hear func(method string, params json.RawMessage) `json:"-"`
}

// otherMembers returns r.Params as the end of a call's params. r may be nil.
func (r *Relay) otherMembers() []byte {
	if r == nil {
		return nil
	}
	others := slices.DeleteFunc(rawjson.ParseObject(r.Params), func(m rawjson.Member) bool {
		// A lenient server could take these for the ones that the gate has checked.
		name := strings.NewReplacer("_", "", "-", "").Replace(m.Name)
		return strings.EqualFold(name, "name") || strings.EqualFold(name, "arguments")
	})
	if len(others) == 0 {
		return nil
	}
	object := others.Bytes()
	return append([]byte(","), object[1:len(object)-1]...)
}

// relay also leads a call's notifications to its client.
func (op *Operation) relay(call *launch.Call, r *Relay) {
	call.Relayed, call.Verbatim = true, r.Verbatim
	if r.Anonymous {
		call.Caller = ""
	}
	if r.Hear == nil {
		return
	}
	progress, notice := call.Progress, call.Notice
	call.Progress = func(params json.RawMessage) {
		progress(params)
		r.Hear("notifications/progress", op.conn.secrets.JSON(params))
	}
	call.Notice = func(method string, params json.RawMessage) {
		if method != methodLog { // The host has its own copy of one that belongs to no call.
			notice(method, params)
		}
		r.Hear(method, op.redactNotice(method, params))
	}
	// A server may behave otherwise when it is asked for progress.
	if r.Verbatim && !rawjson.View(call.Params).Get("_meta.progressToken").Exists() {
		call.Progress = nil
	}
}

func (op *Operation) redactNotice(method string, params json.RawMessage) json.RawMessage {
	if method == methodLog {
		return op.conn.secrets.JSON(params)
	}
	return op.conn.secrets.Data(params)
}

// ask puts a server's request to whoever made a call.
func (op *Operation) ask(ctx context.Context, method string, params json.RawMessage, opts CallOptions) (json.RawMessage, error) {
	params = op.conn.secrets.Data(params)
	if opts.Relay == nil || !opts.Relay.Verbatim {
		return elicit(ctx, op.Target.ID, params, opts.Elicit)
	}
	answer, err := opts.Elicit(ctx, Elicitation{Connection: op.Target.ID, Method: method, Params: params})
	if err != nil || answer.Refusal == nil {
		return answer.Result, err
	}
	refusal := rawjson.View(answer.Refusal)
	return nil, &sdk.Error{Kind: sdk.RPC, RPCCode: refusal.Get("code").Int(), Message: refusal.Get("message").Str, RPCData: rawjson.Bytes(refusal.Get("data"))}
}

// Listener returns a function that listens until its context or the connection ends.
// It runs after the operation, so that it holds up no replacement of the server.
// host.Listen documents params and opts.
func (op *Operation) Listener(params json.RawMessage, opts CallOptions) (func(context.Context) error, error) {
	op.step = failure.StepRequest
	relay := opts.Relay
	if err := op.Target.Transport.Require(sdk.FeatureRelay, "relaying a server's notices"); err != nil {
		if rawjson.View(params).Get("notifications").Exists() {
			return nil, err
		}
		return func(ctx context.Context) error {
			relay.Hear("notifications/subscriptions/acknowledged", nil)
			select {
			case <-ctx.Done():
			case <-op.conn.Done():
			}
			return nil
		}, nil
	}

	call := launch.Call{Method: "subscriptions/listen", Params: params, Relayed: true, Verbatim: relay.Verbatim}
	call.Notice = func(method string, params json.RawMessage) {
		if method == methodToolsChanged {
			op.conn.tools.markChanged() // The client may list before the host's own notice has come.
		}
		relay.Hear(method, op.redactNotice(method, params))
	}
	if opts.Elicit != nil {
		call.Elicit = func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
			return op.ask(ctx, method, params, opts)
		}
	}
	return func(ctx context.Context) error {
		if _, err := op.conn.session.Request(ctx, call); err != nil {
			return op.explain(ended(ctx, err), &op.conn.secrets)
		}
		return nil
	}, nil
}

const methodToolsChanged = "notifications/tools/list_changed"
