package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

// A Client has those methods of [host.Host] that reach a server, and runs them
// in a session. Once that is lost it runs them itself, except for a call that
// the session may have made. It is for one goroutine.
type Client struct {
	name string
	// remote is nil once the session has been lost.
	remote *bridge.Client
	local  *host.Host
	warn   func(string)
}

// Join returns a client that works for this process, or nil if the session is
// not there to use. h is the host to do without it.
func (s *Session) Join(h *host.Host, caller host.Caller, warn func(string)) *Client {
	conn, err := s.dial()
	if errors.Is(err, errNotRunning) {
		return nil
	}
	c := &Client{name: s.Name, local: h.For(caller), warn: warn}
	if err != nil {
		c.warnUnused(err)
		return nil
	}
	if caller.Dir, err = os.Getwd(); err != nil {
		conn.Close()
		warn(fmt.Sprintf("not using session %q: the working directory is gone. Change to one that exists.", s.Name))
		return nil
	}
	caller.Env, caller.Warn = os.Environ(), warn
	c.remote = bridge.NewClient(conn, ownBuild(), caller)
	return c
}

// Close leaves the session, which stays.
func (c *Client) Close() error {
	if c.remote == nil {
		return nil
	}
	return c.remote.Close()
}

func (c *Client) warnUnused(cause error) {
	c.warn(fmt.Sprintf(`not using session %q: %v. Run "prime mcp session start" for one that works.`, c.name, cause))
}

// do makes a request in the session, or else runs local.
func do[T any](ctx context.Context, c *Client, method string, params bridge.Params, opts *host.CallOptions, local func() (T, error)) (result T, err error) {
	// The bridge takes an empty name for a missing param, in words that are not a command's.
	if c.remote == nil || ctx.Err() != nil || params.Missing(method) != "" {
		return local()
	}
	raw, err := c.remote.Do(ctx, method, params, opts)
	if err == nil {
		err = decode(raw, &result)
		return result, err
	}
	lost, ok := errors.AsType[*bridge.LostError](err)
	if !ok {
		return result, withCause(err)
	}

	c.remote = nil
	switch {
	case lost.MayHaveRun && method == "call":
		return result, withCause(c.lostCall(ctx, params.Connection))
	case !hungUp(lost) && ctx.Err() == nil:
		c.warnUnused(lost)
	}
	return local()
}

func (c *Client) lostCall(ctx context.Context, id string) *host.Error {
	e := &host.Error{
		Code:    host.CodeOutcomeUnknown,
		Message: fmt.Sprintf("%s: session %q was lost during the call; the outcome is unknown", id, c.name),
		Hint:    "The tool may have run. Check its effect before you call it again.",
	}
	if ctx.Err() != nil {
		e.Code = host.CodeInterrupted
	}
	return e
}

// decode spares a single payload, which may be large, from being scanned.
func decode(raw json.RawMessage, into any) error {
	switch into := into.(type) {
	case *host.Result:
		*into = host.Result(raw)
	case *host.Tool:
		*into = host.Tool(raw)
	case *json.RawMessage:
		*into = raw
	default:
		if err := json.Unmarshal(raw, into); err != nil {
			return &host.Error{Code: host.CodeFailed, Message: "cannot read the session's reply: " + err.Error()}
		}
	}
	return nil
}

// withCause makes an error that has crossed the socket wrap what it wrapped before.
func withCause(err error) error {
	switch e, _ := errors.AsType[*host.Error](err); {
	case e.Code == host.CodeInterrupted:
		return caused{e, context.Canceled}
	case e.Timeout:
		return caused{e, context.DeadlineExceeded}
	}
	return err
}

type caused struct {
	error
	cause error
}

func (c caused) Unwrap() []error { return []error{c.error, c.cause} }

// Call is [host.Host.Call].
func (c *Client) Call(ctx context.Context, id, tool string, arguments json.RawMessage, opts *host.CallOptions) (host.Result, error) {
	local := func() (host.Result, error) { return c.local.Call(ctx, id, tool, arguments, opts) }
	if len(arguments) == 0 {
		arguments = nil
	} else if len(arguments) > host.MaxMessageBytes || !json.Valid(arguments) {
		return local() // They fit no line. The host refuses them in its own words.
	}
	return do(ctx, c, "call", bridge.Params{Connection: id, Tool: tool, Arguments: arguments}, opts, local)
}

// Tools is [host.Host.Tools].
func (c *Client) Tools(ctx context.Context, id string) ([]host.Tool, error) {
	return do(ctx, c, "tools", bridge.Params{Connection: id}, nil,
		func() ([]host.Tool, error) { return c.local.Tools(ctx, id) })
}

// Tool is [host.Host.Tool].
func (c *Client) Tool(ctx context.Context, id, name string) (host.Tool, error) {
	return do(ctx, c, "describe", bridge.Params{Connection: id, Tool: name}, nil,
		func() (host.Tool, error) { return c.local.Tool(ctx, id, name) })
}

// SearchTools is [host.Host.SearchTools].
func (c *Client) SearchTools(ctx context.Context, query, id string, limit int) (*host.ToolSearch, error) {
	return do(ctx, c, "search", bridge.Params{Query: query, Connection: id, Limit: limit}, nil,
		func() (*host.ToolSearch, error) { return c.local.SearchTools(ctx, query, id, limit) })
}

// Resources is [host.Host.Resources].
func (c *Client) Resources(ctx context.Context, id string) ([]json.RawMessage, error) {
	return do(ctx, c, "resources", bridge.Params{Connection: id}, nil,
		func() ([]json.RawMessage, error) { return c.local.Resources(ctx, id) })
}

// ResourceTemplates is [host.Host.ResourceTemplates].
func (c *Client) ResourceTemplates(ctx context.Context, id string) ([]json.RawMessage, error) {
	return do(ctx, c, "templates", bridge.Params{Connection: id}, nil,
		func() ([]json.RawMessage, error) { return c.local.ResourceTemplates(ctx, id) })
}

// ReadResource is [host.Host.ReadResource].
func (c *Client) ReadResource(ctx context.Context, id, uri string, opts *host.CallOptions) (json.RawMessage, error) {
	return do(ctx, c, "read", bridge.Params{Connection: id, URI: uri}, opts,
		func() (json.RawMessage, error) { return c.local.ReadResource(ctx, id, uri, opts) })
}

// Prompts is [host.Host.Prompts].
func (c *Client) Prompts(ctx context.Context, id string) ([]json.RawMessage, error) {
	return do(ctx, c, "prompts", bridge.Params{Connection: id}, nil,
		func() ([]json.RawMessage, error) { return c.local.Prompts(ctx, id) })
}

// GetPrompt is [host.Host.GetPrompt].
func (c *Client) GetPrompt(ctx context.Context, id, name string, arguments map[string]string, opts *host.CallOptions) (json.RawMessage, error) {
	encoded, _ := json.Marshal(arguments) // Strings always can be.
	return do(ctx, c, "prompt", bridge.Params{Connection: id, Name: name, Arguments: encoded}, opts,
		func() (json.RawMessage, error) { return c.local.GetPrompt(ctx, id, name, arguments, opts) })
}
