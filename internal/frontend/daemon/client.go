package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

// maxAttempts allows for starting a session, and for one that ends as we arrive.
const maxAttempts = 3

// A Client is how a front end reaches servers; see [Do]. It is safe for
// concurrent use.
type Client struct {
	local *host.Host
	// session is nil if everything runs in local.
	session       *Session
	keepAliveOnly bool
	dialer        dialer

	onWarn func(string)
	warned sync.Map
	// alone holds the ids that the session could not serve. They stay in local,
	// which now has their state.
	alone sync.Map
}

// Local returns a client that runs everything in h.
func Local(h *host.Host) *Client { return &Client{local: h} }

// Client returns a client for a command. It uses the session for everything if
// the user started it, and for keepAlive servers in any case, starting it if need
// be. The rest runs in h. Warnings about the session go to caller.Warn.
func (s *Session) Client(h *host.Host, caller host.Caller) *Client {
	c := &Client{session: s, onWarn: caller.Warn}
	if caller.Warn != nil {
		caller.Warn = c.warn
	}
	c.local = h.For(caller)
	c.dialer.session, c.dialer.caller = s, caller
	return c
}

// KeepAliveClient is like [Session.Client], but uses the session only for
// keepAlive servers. So the others end with h.
func (s *Session) KeepAliveClient(h *host.Host, caller host.Caller) *Client {
	c := s.Client(h, caller)
	c.keepAliveOnly = true
	return c
}

// Close leaves the session running, and the host open.
func (c *Client) Close() error {
	c.dialer.close()
	return nil
}

// Do runs an operation in the session or in the client's own host, with the same
// result. It never repeats a tool call that may have run. opts may be nil.
func Do[R any](ctx context.Context, c *Client, op *bridge.Operation[R], params bridge.Params, opts *host.CallOptions) (R, error) {
	// The host refuses bad params in words that suit a command.
	if !c.wantsSession(params.Connection) || !op.Accepts(params) || c.searchesStored(op.Method, params.Connection) {
		return op.Run(ctx, c.local, params, opts)
	}
	raw, err := c.inSession(ctx, request{op.Method, op.AtMostOnce, params, opts})
	if errors.Is(err, errRunAlone) {
		return op.Run(ctx, c.local, params, opts)
	}
	if err != nil {
		var none R
		return none, err
	}
	return op.Decode(raw)
}

type request struct {
	method     string
	atMostOnce bool
	params     bridge.Params
	opts       *host.CallOptions
}

var errRunAlone = errors.New("the session did not serve the request")

func (c *Client) wantsSession(id string) bool {
	if _, alone := c.alone.Load(id); alone || c.session == nil {
		return false
	}
	return (!c.keepAliveOnly && c.session.startedByUser()) || c.keepAlive(id)
}

// searchesStored reports whether a request is a search that a stored listing
// answers. It needs no server, and so must not start a session.
func (c *Client) searchesStored(method, id string) bool {
	if method != bridge.Search.Method {
		return false
	}
	_, stored := c.local.StoredListing(id)
	return stored
}

func (c *Client) keepAlive(id string) bool {
	if id == "" {
		return false
	}
	server, err := c.local.Server(id)
	return err == nil && server.KeepAlive && (server.Enabled == nil || *server.Enabled)
}

// inSession returns the session's reply, or errRunAlone if it is safe and
// necessary to run the request here.
func (c *Client) inSession(ctx context.Context, r request) (json.RawMessage, error) {
	id := r.params.Connection
	for attempt := 1; ctx.Err() == nil; attempt++ {
		remote, err := c.dialer.get(ctx, func() bool { return c.keepAlive(id) })
		if err == nil {
			var raw json.RawMessage
			raw, err = remote.Do(ctx, r.method, r.params, r.opts)
			lost, isLost := errors.AsType[*bridge.LostError](err)
			if !isLost {
				c.dialer.put(remote)
				return raw, err
			}
			if lost.MayHaveRun && r.atMostOnce {
				return nil, c.lostCall(ctx, id)
			}
		}
		if ctx.Err() == nil && !c.recover(ctx, id, err, attempt) {
			break
		}
	}
	return nil, errRunAlone
}

// recover reports whether to try the session again after cause. It starts one
// for a keepAlive server, and warns if the user would be surprised to run alone.
func (c *Client) recover(ctx context.Context, id string, cause error, attempt int) bool {
	absent := errors.Is(cause, errNotRunning) || hungUp(cause)
	if !c.keepAlive(id) {
		if !absent {
			c.runAlone(id, fmt.Sprintf("not using session %q: %v. %s", c.session.Name, cause, advice(cause)))
		}
		return false
	}
	err := cause
	if attempt < maxAttempts && (absent || refused(cause)) {
		err = c.startSession(ctx, refused(cause))
	}
	if err != nil && ctx.Err() == nil {
		c.runAlone(id, fmt.Sprintf("%s has keepAlive, but will end with this command, which cannot use a session: %v", id, err))
	}
	return err == nil
}

func (c *Client) startSession(ctx context.Context, wasRefused bool) error {
	build, launched, err := c.session.startAutomatic(ctx, c.automaticIdle())
	if err != nil {
		return err
	}
	if launched && wasRefused {
		c.warn(fmt.Sprintf("session %q was outdated or ending, so a new one has started. Its servers have lost their state.", c.session.Name))
	}
	c.dialer.setBuild(build)
	return nil
}

func (c *Client) automaticIdle() time.Duration {
	text := os.Getenv(IdleVariable)
	if text == "" {
		return automaticIdle
	}
	idle, err := ParseIdle(text)
	if err != nil {
		c.warn(fmt.Sprintf("ignoring $%s, which %v", IdleVariable, err))
		return automaticIdle
	}
	return idle
}

func advice(cause error) string {
	switch {
	case errors.Is(cause, errNoDirectory):
		return "Change to one that exists."
	case errors.Is(cause, os.ErrPermission):
		return "A sandbox may be denying Unix sockets."
	}
	return fmt.Sprintf(`Run "%s" for one that works.`, program.Command("session", "start"))
}

func (c *Client) runAlone(id, warning string) {
	c.alone.Store(id, true)
	c.warn(warning)
}

// warn passes on a message once, though both hosts may have it to give.
func (c *Client) warn(message string) {
	_, repeated := c.warned.LoadOrStore(message, true)
	if !repeated && c.onWarn != nil {
		c.onWarn(message)
	}
}

func (c *Client) lostCall(ctx context.Context, id string) *host.Error {
	e := &host.Error{
		Code:       host.CodeOutcomeUnknown,
		Connection: id,
		Message:    fmt.Sprintf("%s: session %q was lost during the call; the outcome is unknown", id, c.session.Name),
	}
	if ctx.Err() != nil {
		e.Code = host.CodeInterrupted
	}
	return e.Advise(host.RemedyCheckEffect)
}
