package bridge

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/system"
)

const maxTimeoutMs = math.MaxInt64 / int64(time.Millisecond)

// A request is a client's request while it is in flight.
type request struct {
	conn   *conn
	stop   context.CancelFunc
	id     id
	method string
	// input's host works for the caller as it was when the request was read.
	input
	forwarder Forwarder
	// asked are its questions, open or not. conn.mu guards them.
	asked []id
}

func (c *conn) accept(m *message) (*request, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case m.ID == "":
		return nil, refusef(codeBadRequest, "%.64q needs an id", m.Method)
	case c.running[m.ID.key()] != nil:
		// A reply under that id would be taken for the first request's.
		taken := m.ID
		m.ID = ""
		return nil, refusef(codeBadRequest, "the id %.64s is already in flight; nothing was sent", taken)
	case len(c.running) >= maxInFlight:
		return nil, refusef(codeBadRequest, "the limit of %d requests in flight has been reached; nothing was sent", maxInFlight)
	}
	r := &request{conn: c, id: m.ID, method: m.Method, forwarder: c.forwarder, input: input{host: c.host, Params: &m.Params}}
	r.ctx, r.stop = context.WithCancel(c.ctx)
	c.running[m.ID.key()] = r.stop
	c.work.add()
	return r, nil
}

func (c *conn) cancel(target id) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stop := c.running[target.key()]; stop != nil {
		stop()
	}
}

func (r *request) run() {
	c := r.conn
	defer c.work.done()
	defer system.ReleaseMemoryAfter(len(r.Arguments))
	result, err := r.dispatch()
	r.stop()

	// The id and the place in flight are free by the time that the client sees the reply.
	c.mu.Lock()
	delete(c.running, r.id.key())
	for _, question := range r.asked {
		c.withdraw(question)
	}
	c.mu.Unlock()
	if err != nil {
		c.out.send(errorLine(r.id, err))
		return
	}
	reply := resultLine(r.id, result)
	reply.exact = r.Exact
	c.out.send(reply)
}

func (r *request) dispatch() (any, error) {
	if extra := r.conn.Extra[r.method]; extra != nil {
		return extra(), nil
	}
	method, known := methods[r.method]
	if !known {
		return nil, refusef(codeUnknownMethod, "there is no method %.64q", r.method)
	}
	if what := method.needs.unmet(r.Params); what != "" {
		return nil, refusef(codeBadParams, "%s needs %s", r.method, what)
	}
	if r.TimeoutMs < 0 || r.TimeoutMs > maxTimeoutMs {
		return nil, refusef(codeBadParams, "params.timeoutMs must be from 0 to %d", maxTimeoutMs)
	}
	r.opts = r.options()
	if r.Card && r.method == Call.Method {
		return r.callWithCard()
	}
	return r.answer(method)
}

// heard is a server's notification for a relayed request.
type heard struct {
	ID     id              `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params,omitempty"`
}

// options turns the progress and questions that the client asked for into messages.
func (r *request) options() *host.CallOptions {
	opts := host.CallOptions{Timeout: time.Duration(r.TimeoutMs) * time.Millisecond, Unlisted: r.Unlisted, ReadOnly: r.ReadOnly, LastCall: r.LastCall}
	opts.Notice = func(text string) { r.conn.out.post(requestLine("", "warning", warning{r.id, text})) }
	if r.Progress {
		opts.Progress = func(p host.Progress) {
			r.conn.out.update(requestLine("", "progress", struct {
				ID id `json:"id"`
				host.Progress
			}{r.id, p}))
		}
	}
	if opts.Relay = r.Relay; opts.Relay != nil {
		opts.Relay.Hear = func(method string, params json.RawMessage) {
			r.conn.out.update(requestLine("", "heard", heard{r.id, method, params}))
		}
	}
	if r.Elicit {
		opts.Elicit = r.elicit
	}
	if r.Approve {
		opts.Approve = r.approve
	}
	return &opts
}
