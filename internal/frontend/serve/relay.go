package serve

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

// An operation is a request's work at a server. Its options lead the server's
// notices and questions to the client that made the request.
type operation func(context.Context, host.CallOptions) (json.RawMessage, error)

// relay runs an operation once. If the request only answers a question, it goes
// on with the operation that asked.
func (c *caller) relay(ctx context.Context, r *request, run operation) (json.RawMessage, error) {
	switch {
	case c.answersParked(r):
		return c.resume(ctx, r)
	case r.isModern() && r.takesRounds() && (r.takesForms() || r.takesPages() || c.own != nil):
		return c.startParkable(ctx, r, run)
	case r.isModern() || strings.HasSuffix(r.method, "/list"):
		return run(ctx, c.options(r, r.hearer(c.guest), nil))
	}
	return run(ctx, c.options(r, r.hearer(c.guest), func(ctx context.Context, method string, params []byte) (host.Answer, error) {
		return c.peer.ask(ctx, r.stream, method, params)
	}))
}

// options returns those of a request. ask is nil if its client cannot be asked.
func (c *caller) options(r *request, hear hearer, ask asker) host.CallOptions {
	opts := host.CallOptions{
		Notice: func(text string) { c.remember(text) },
		Relay: &host.Relay{
			Params:    c.paramsToRelay(r),
			Verbatim:  c.opts.Bare,
			Anonymous: c.peer == nil,
			Hear:      hear,
		},
	}
	if ask == nil {
		return opts
	}
	if r.takesForms() {
		opts.Approve = ask.approve
	}
	if r.takesForms() || r.takesPages() || c.own != nil {
		opts.Elicit = func(ctx context.Context, q host.Elicitation) (host.Answer, error) {
			return c.putQuestion(ctx, r, ask, q)
		}
	}
	return opts
}

// paramsToRelay returns the params that go to the server as they are. For a tool
// call they lack its name and arguments.
func (c *caller) paramsToRelay(r *request) json.RawMessage {
	params, meta := without(r.params, "_meta"), r.meta
	if r.method == methodCallTool {
		params = without(params, "name", "arguments")
	}
	if !c.opts.Bare {
		params = without(params, "task") // prime waits for a task.
	}
	if r.isModern() {
		meta = meta.With(mcp.MetaKeyClientCapabilities, withoutSampling(r.capabilities))
	} else if level := c.level.Load(); level != nil && !c.setsItsOwnLevel() {
		meta = meta.With(metaLogLevel, plainjson.Quote(*level))
	}
	if len(meta) > 0 {
		params = params.With("_meta", meta.Bytes())
	}
	return params.Bytes()
}

// request sends a connection the client's request, with a new value for one of its
// params unless that one's name is empty.
func (c *caller) request(ctx context.Context, opts host.CallOptions, connection, method, param string, value []byte) (json.RawMessage, error) {
	params := opts.Relay.Params
	if param != "" {
		params = rawjson.ParseObject(params).With(param, value).Bytes()
	}
	if err := c.follow(ctx, connection); err != nil {
		return nil, err
	}
	opts.Relay.Params = nil
	return daemon.Do(ctx, c.client, bridge.Request, bridge.Params{Connection: connection, Name: method, Arguments: params}, &opts)
}

// A hearer takes a server's notifications. It must not block.
type hearer = func(method string, params json.RawMessage)

// hearer leads the notifications of r's operation to its client.
func (r *request) hearer(g *guest) hearer {
	return func(method string, params json.RawMessage) {
		switch method {
		case "notifications/progress":
			if token := r.meta.Get("progressToken"); token != nil {
				r.notify(method, rawjson.ParseObject(params).With("progressToken", token).Bytes())
			}
		case methodLog:
			if r.wantsLog(g, params) {
				r.notify(method, params)
			}
		case "notifications/tasks/status":
			if r.params.Get("task") != nil || strings.HasPrefix(r.method, "tasks/") { // Otherwise the task is prime's.
				r.notify(method, params)
			}
		default:
			if g.server.opts.Bare {
				r.notify(method, params)
			}
		}
	}
}

// logLevels are those of RFC 5424, the least severe first.
var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

func (r *request) wantsLog(g *guest, notice json.RawMessage) bool {
	if !r.isModern() {
		return g.wantsLog(notice)
	}
	level := rawjson.View(r.meta.Get(metaLogLevel))
	return level.Exists() && isAtLeast(notice, level.Str)
}

// wantsLog reports whether a legacy client has not set its level above a notice's.
func (g *guest) wantsLog(notice json.RawMessage) bool {
	level := g.level.Load()
	return level == nil || isAtLeast(notice, *level)
}

func isAtLeast(notice json.RawMessage, level string) bool {
	return slices.Index(logLevels, rawjson.View(notice).Get("level").Str) >= slices.Index(logLevels, level)
}

// setLevel keeps a legacy client's log level, which then goes with each of its requests.
func (g *guest) setLevel(r *request) (json.RawMessage, error) {
	level := r.param("level").Str
	if !slices.Contains(logLevels, level) {
		return nil, refusef(host.CodeUsage, "the level must be one of %s", strings.Join(logLevels, ", "))
	}
	g.level.Store(&level)
	return []byte("{}"), nil
}
