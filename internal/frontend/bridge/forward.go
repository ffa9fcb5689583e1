package bridge

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/prime-mcp/prime/host"
)

// ErrNotForwarded means that a request has not run, and is for the bridge's own host.
var ErrNotForwarded = errors.New("the session did not serve the request")

// A Forwarder passes some of one caller's requests on to a session.
type Forwarder interface {
	// Forward returns the session's reply, or [ErrNotForwarded]. opts is not nil.
	Forward(ctx context.Context, method string, atMostOnce bool, params Params, opts *host.CallOptions) (json.RawMessage, error)
	// Host is where the other requests run.
	Host() *host.Host
	// Close lets the requests under way finish.
	Close() error
}

// answer runs a request in the session that the client has joined, or else here.
func (r *request) answer(m method) (any, error) {
	if r.forwarder != nil && r.Connection != "" && m.forwardable {
		raw, err := r.forwarder.Forward(r.ctx, r.method, m.atMostOnce, *r.Params, r.opts)
		if !errors.Is(err, ErrNotForwarded) {
			return raw, err
		}
	}
	return m.answer(r)
}
