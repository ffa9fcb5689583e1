package daemon

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prime-mcp/prime/host"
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
	caller        host.Caller
	// spare holds a connection to the session that no request is using. While
	// there is one the session is not idle, so its servers last as long as this client.
	spare chan *bridge.Client

	closed atomic.Bool

	onWarn func(string)
	warned sync.Map
	// alone holds the ids that the session could not serve, and why. They stay in local,
	// which now has their state.
	alone sync.Map
	// lastCalls holds, by id, when the last call that reached a server in the session ended.
	lastCalls sync.Map
}

// Local returns a client that runs everything in h.
func Local(h *host.Host) *Client { return &Client{local: h} }

// Client returns a client for a command. It uses the session for everything if
// the user started it, and for keepAlive servers in any case, starting it if need
// be. The rest runs in h. Warnings about the session go to caller.Warn.
func (s *Session) Client(h *host.Host, caller host.Caller) *Client {
	caller.Sharing.StateDir = s.stateDir()
	c := s.KeepAliveClient(h, caller)
	c.keepAliveOnly = false
	return c
}

// KeepAliveClient is like [Session.Client], but uses the session only for
// keepAlive servers. So the others end with h.
func (s *Session) KeepAliveClient(h *host.Host, caller host.Caller) *Client {
	c := &Client{session: s, keepAliveOnly: true, onWarn: caller.Warn, spare: make(chan *bridge.Client, 1)}
	if caller.Warn != nil {
		caller.Warn = c.warn
	}
	caller.Sharing.Recheck, caller.Sharing.List = c.recheck, c.list
	caller.Instance = cmp.Or(caller.Instance, rand.Text())
	c.caller, c.local = caller, h.For(caller)
	return c
}

// Host returns the client's own host, which works for its caller.
func (c *Client) Host() *host.Host { return c.local }

// Close leaves the session running, and the host open.
func (c *Client) Close() error {
	c.closed.Store(true)
	select {
	case remote := <-c.spare:
		remote.Close()
	default:
	}
	return nil
}

// Do runs an operation in the session or in the client's own host, with the same
// result. It never repeats a tool call that may have run. opts may be nil.
func Do[R any](ctx context.Context, c *Client, op *bridge.Operation[R], params bridge.Params, opts *host.CallOptions) (R, error) {
	// The host refuses bad params in words that suit a command.
	if !op.Accepts(params) {
		return op.Run(ctx, c.local, params, opts)
	}
	noticing := *cmp.Or(opts, new(host.CallOptions))
	if noticing.Notice == nil {
		noticing.Notice = c.onWarn
	}
	raw, err := c.Forward(ctx, op.Method, op.AtMostOnce, params, &noticing)
	if errors.Is(err, bridge.ErrNotForwarded) {
		return op.Run(ctx, c.local, params, &noticing)
	}
	if err != nil {
		var none R
		return none, err
	}
	return op.Decode(raw)
}

// Forward implements [bridge.Forwarder].
func (c *Client) Forward(ctx context.Context, method string, atMostOnce bool, params bridge.Params, opts *host.CallOptions) (json.RawMessage, error) {
	id := params.Connection
	if c.session == nil || c.searchesStored(method, id) {
		return nil, bridge.ErrNotForwarded
	}
	var raw json.RawMessage
	err := bridge.ErrNotForwarded
	if c.wantsSession(id) {
		dated := *opts
		if last, ok := c.lastCalls.Load(id); ok {
			dated.LastCall = last.(time.Time)
		}
		raw, err = c.inSession(ctx, method, atMostOnce, params, &dated)
	}
	isCall := method == bridge.Call.Method
	if isCall && (err == nil || hasCode(err, host.CodeRPC, host.CodeOutcomeUnknown)) {
		c.lastCalls.Store(id, time.Now())
	}
	// A separate copy may fail to start for want of the first one's lock.
	if (isCall || hasCode(err, host.CodeStartup)) && opts.Notice != nil {
		c.tellIfApart(id, opts.Notice)
	}
	return raw, err
}

func hasCode(err error, codes ...host.Code) bool {
	e, ok := errors.AsType[*host.Error](err)
	return ok && slices.Contains(codes, e.Code)
}

// tellIfApart tells a caller whose call does not reach the server that other commands share.
func (c *Client) tellIfApart(id string, notice func(string)) {
	if why, alone := c.alone.Load(id); alone {
		// A command has had the warning. A client of serve sees only notices.
		if c.keepAliveOnly {
			notice(why.(string))
		}
		return
	}
	servesAll := !c.keepAliveOnly && c.session.hasOutside(orderFile)
	if servesAll || (c.session.hasOutside(lockFile) && c.keepAlive(id)) {
		notice(fmt.Sprintf("%s: this is a separate copy, since session %q runs outside this sandbox", id, c.session.Name))
	}
}

// list has the session store the listing of a keepAlive server.
func (c *Client) list(ctx context.Context, id string) error {
	_, err := c.Forward(ctx, bridge.Tools.Method, false, bridge.Params{Connection: id, Brief: true}, &host.CallOptions{})
	if errors.Is(err, bridge.ErrNotForwarded) {
		return nil
	}
	return err
}

// recheck has the session verify a connection, if it has that open. It starts no session.
func (c *Client) recheck(ctx context.Context, id string) (tools int, checked bool, err error) {
	remote, err := c.connect(id)
	if err != nil {
		return 0, false, nil
	}
	raw, err := remote.Do(ctx, bridge.Recheck.Method, bridge.Params{Connection: id}, nil)
	if _, lost := errors.AsType[*bridge.LostError](err); lost {
		return 0, false, nil
	}
	c.release(remote)
	if err != nil {
		return 0, true, err
	}
	count, err := bridge.Recheck.Decode(raw)
	if count == nil {
		return 0, false, err
	}
	return *count, true, nil
}

var errNoDirectory = errors.New("the working directory is gone")

func (c *Client) wantsSession(id string) bool {
	if _, alone := c.alone.Load(id); alone {
		return false
	}
	if !c.keepAliveOnly {
		if _, byUser := c.session.order(); byUser {
			return true
		}
	}
	return c.keepAlive(id)
}

// searchesStored reports whether a request is a search that a stored listing
// answers. It needs no server, and so must not start a session.
func (c *Client) searchesStored(method, id string) bool {
	if method != bridge.Search.Method {
		return false
	}
	listing, stored := c.local.StoredListing(id)
	return stored && !listing.Stale
}

func (c *Client) keepAlive(id string) bool {
	return id != "" && c.local.KeepsAlive(id)
}

// inSession returns the session's reply, or bridge.ErrNotForwarded if it is safe and
// necessary to run the request here.
func (c *Client) inSession(ctx context.Context, method string, atMostOnce bool, params bridge.Params, opts *host.CallOptions) (json.RawMessage, error) {
	id := params.Connection
	for attempt := 1; ctx.Err() == nil; attempt++ {
		remote, err := c.connect(id)
		if err == nil {
			var raw json.RawMessage
			raw, err = remote.Do(ctx, method, params, opts)
			lost, isLost := errors.AsType[*bridge.LostError](err)
			if !isLost {
				c.release(remote)
				return raw, err
			}
			if lost.MayHaveRun && atMostOnce {
				return nil, c.lostCall(ctx, id)
			}
		}
		if ctx.Err() == nil && !c.recover(ctx, id, err, attempt) {
			break
		}
	}
	return nil, bridge.ErrNotForwarded
}

// connect gives a request a connection of its own. So its questions and events
// reach nobody else, and if the session is lost, it knows whether it was received.
func (c *Client) connect(id string) (*bridge.Client, error) {
	select {
	case remote := <-c.spare:
		return remote, nil
	default:
	}
	caller := c.caller
	caller.Env, caller.Dir = caller.Environ(), caller.WorkingDir()
	if caller.Dir == "" && c.keepAlive(id) {
		caller.Dir = caller.Getenv("PWD")
	}
	if !filepath.IsAbs(caller.Dir) {
		return nil, errNoDirectory
	}
	conn, err := c.session.dial()
	if err != nil {
		return nil, err
	}
	return bridge.NewClient(conn, caller), nil
}

func (c *Client) release(remote *bridge.Client) {
	select {
	case c.spare <- remote:
	default:
		remote.Close()
	}
	if c.closed.Load() {
		c.Close()
	}
}

// recover reports whether to try the session again after err. It starts one
// for a keepAlive server, and warns if the user would be surprised to run alone.
func (c *Client) recover(ctx context.Context, id string, err error, attempt int) bool {
	if !c.keepAlive(id) {
		if !absent(err) {
			c.runAlone(id, fmt.Sprintf("not using session %q: %v", c.session.Name, err))
		}
		return false
	}
	if attempt < maxAttempts && absent(err) {
		_, err = c.session.ensure(ctx, c.automaticIdle(), "")
	}
	if err != nil && ctx.Err() == nil {
		c.runAlone(id, fmt.Sprintf("%s has keepAlive, but will end with this command, which cannot use a session: %v", id, err))
	}
	return err == nil
}

func (c *Client) automaticIdle() time.Duration {
	text := c.caller.Getenv(IdleVariable)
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

func (c *Client) runAlone(id, warning string) {
	c.alone.Store(id, warning)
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
