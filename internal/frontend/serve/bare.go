package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

func (s *Server) bareID() string { return s.opts.Connections[0] }

// serveBare answers as the one connection's server would. A request goes there as it
// is, unless it is about tools, which pass the host's guards, or differs between eras.
func (c *caller) serveBare(ctx context.Context, r *request) (result json.RawMessage, err error) {
	switch r.method {
	case methodInitialize, methodDiscover:
		result, err = c.welcomeBare(ctx, r)
	case methodListTools:
		result, err = c.listBare(ctx, r)
	case methodCallTool:
		result, err = c.callBare(ctx, r)
	case methodListen:
		result, err = c.listenBare(ctx, r)
	case methodSubscribe:
		result, err = c.subscribe(ctx, r)
	case methodUnsubscribe:
		result, err = c.unsubscribe(r)
	case methodSetLevel:
		if _, err = c.serverInfo(ctx); err == nil && !c.setsItsOwnLevel() {
			return c.setLevel(r)
		}
		fallthrough
	default:
		result, err = c.relay(ctx, r, func(ctx context.Context, opts host.CallOptions) (json.RawMessage, error) {
			return c.guarded(c.request(ctx, opts, c.bareID(), r.method, "", nil))
		})
	}
	return result, asTheServerSaid(err)
}

// asTheServerSaid undoes the host's wording of a server's JSON-RPC error.
func asTheServerSaid(err error) error {
	if err == nil {
		return nil
	}
	if e := hostError(err); e.Code == host.CodeRPC && e.RPCCode != 0 {
		return &jsonrpc.Error{Code: e.RPCCode, Message: e.RPCMessage, Data: e.RPCData}
	}
	return err
}

// serverInfo opens the connection, and returns what its server says of itself.
func (c *caller) serverInfo(ctx context.Context) (*host.ServerInfo, error) {
	if err := c.follow(ctx, c.bareID()); err != nil {
		return nil, err
	}
	if info := c.bareInfo.Load(); info != nil {
		return info, nil
	}
	info, err := daemon.Do(ctx, c.client, bridge.Info, bridge.Params{Connection: c.bareID()}, nil)
	if err != nil {
		return nil, unsent{err}
	}
	c.bareInfo.Store(info)
	return info, nil
}

func sharesEra(r *request, info *host.ServerInfo) bool {
	return r.isModern() == (info.ProtocolVersion >= modernVersion)
}

// setsItsOwnLevel reports whether the client has a legacy server to itself, which then keeps its log level.
func (c *caller) setsItsOwnLevel() bool {
	info := c.bareInfo.Load()
	return c.own != nil && info != nil && info.ProtocolVersion < modernVersion
}

func (c *caller) welcomeBare(ctx context.Context, r *request) (json.RawMessage, error) {
	if _, hasWorked := c.host.StoredListing(c.bareID()); !hasWorked {
		defer c.directory.lockDiscovery(c.bareID())() // Its command may be this very one.
	}
	info, err := c.serverInfo(ctx)
	if err != nil && hostError(err).Code == host.CodeNotFound && c.isPlacedByRoot() {
		// It may be a server of the project that the client has yet to name.
		return r.handshakeResult(c.ownInfo()), nil
	}
	if err != nil {
		return nil, err
	}

	shown := *info
	if c.own == nil || !sharesEra(r, info) {
		shown.ProtocolVersion = r.version
	}
	if !sharesEra(r, info) {
		// Each era has its own kind of task, so prime waits for them.
		capabilities := without(rawjson.ParseObject(info.Capabilities), "tasks", "extensions")
		if extensions := extensionsOf(rawjson.View(info.Capabilities)); extensions != nil {
			capabilities = capabilities.With("extensions", extensions)
		}
		shown.Capabilities = capabilities.Bytes()
	}
	return r.handshakeResult(&shown), nil
}

func (c *caller) listBare(ctx context.Context, r *request) (json.RawMessage, error) {
	info, err := c.serverInfo(ctx)
	if err != nil {
		return nil, err
	}
	tools, err := daemon.Do(ctx, c.client, bridge.Tools, bridge.Params{Connection: c.bareID()}, nil)
	if c.opts.ReadOnly {
		tools = slices.DeleteFunc(tools, func(tool host.Tool) bool { return !c.host.IsReadOnly(c.bareID(), tool) })
	}
	definitions := make([]json.RawMessage, len(tools))
	for i, tool := range tools {
		definitions[i] = toolDefinition(tool, tool.Name(), r.isModern())
		// This client starts a task itself.
		if execution := rawjson.View(tool).Get("execution"); sharesEra(r, info) && execution.Get("taskSupport").Str == "required" {
			definitions[i] = rawjson.ParseObject(definitions[i]).With("execution", rawjson.Bytes(execution)).Bytes()
		}
	}
	return listResult(toolList, definitions), err
}

func (c *caller) callBare(ctx context.Context, r *request) (json.RawMessage, error) {
	params := bridge.Params{Connection: c.bareID(), Tool: r.param("name").Str, Arguments: r.arguments()}
	if r.mirrorsParams() {
		// The call reports a failure.
		tool, _ := daemon.Do(ctx, c.client, bridge.Describe, bridge.Params{Connection: params.Connection, Tool: params.Tool, Cached: true}, nil)
		if mismatch := r.checkHeaders(tool); mismatch != nil {
			return nil, mismatch
		}
	}
	result, err := c.relay(ctx, r, func(ctx context.Context, opts host.CallOptions) (json.RawMessage, error) {
		if err := c.follow(ctx, params.Connection); err != nil {
			c.host.LogUnsent(params.Connection, params.Tool, params.Arguments, hostError(err))
			return nil, err
		}
		opts.Unlisted, opts.ReadOnly = true, c.opts.ReadOnly
		extend := c.carryApproval(r, &opts)
		result, err := daemon.Do(ctx, c.client, bridge.Call, params, &opts)
		extend(result)
		return c.guarded(json.RawMessage(result), err)
	})

	// A client that asked for a task expects no tool's result yet.
	if _, isServers := asTheServerSaid(err).(*jsonrpc.Error); isServers || (err != nil && r.param("task").IsObject()) { //nolint:errorlint // It is not wrapped.
		return nil, err
	}
	return c.toolResult(r, result, err), nil
}

// carryApproval makes one yes last through the rounds of a call whose server has
// questions of its own. Call extend with the result of this round.
func (c *caller) carryApproval(r *request, opts *host.CallOptions) (extend func(host.Result)) {
	approve := opts.Approve
	if approve == nil || !r.isModern() {
		return func(host.Result) {}
	}
	// A yes holds for the call as the person saw it, and the state that its server gave.
	var terms atomic.Pointer[string]
	opts.Approve = func(ctx context.Context, call host.Approval) (yes bool, err error) {
		digest := call.Digest()
		isLaterRound := r.param("requestState").Exists() || r.param("inputResponses").Exists()
		if isLaterRound {
			_, yes = c.approved.LoadAndDelete(digest + r.param("requestState").Str)
		}
		if !yes {
			yes, err = approve(ctx, call)
		}
		if yes && err == nil {
			terms.Store(&digest)
		}
		return yes, err
	}
	return func(result host.Result) {
		if digest := terms.Load(); digest != nil && asksForInput(result) {
			key := *digest + rawjson.View(result).Get("requestState").Str
			c.approved.Store(key, true)
			time.AfterFunc(answerTimeout, func() { c.approved.Delete(key) })
		}
	}
}

func asksForInput(result []byte) bool {
	// The search spares a large result a parse.
	return bytes.Contains(result, []byte("input_required")) && rawjson.View(result).Get("resultType").Str == "input_required"
}

// guarded holds the questions in a modern server's result to the rules for those that it could send by itself.
func (c *caller) guarded(result json.RawMessage, err error) (json.RawMessage, error) {
	if err != nil || !bytes.Contains(result, []byte("inputRequests")) {
		return result, err
	}
	members := rawjson.ParseObject(result)
	questions := rawjson.View(members.Get("inputRequests"))
	if !questions.IsObject() {
		return result, nil
	}
	edited := editObject(questions, func(_ string, question gjson.Result) string {
		switch question.Get("method").Str {
		case "sampling/createMessage":
			err = &host.Error{Code: host.CodeFailed, Message: c.bareID() + ": the server needs sampling, which prime does not relay"}
		case methodElicit:
			params := attributed(c.bareID(), rawjson.Bytes(question.Get("params")))
			return string(rawjson.ParseObject(rawjson.Bytes(question)).With("params", params.Bytes()).Bytes())
		}
		return question.Raw
	})
	return members.With("inputRequests", []byte(edited)).Bytes(), err
}

// listenBare passes on a modern client's subscription. If the server ends, the client subscribes again.
func (c *caller) listenBare(ctx context.Context, r *request) (json.RawMessage, error) {
	params := rawjson.ParseObject(c.paramsToRelay(r)).WithDefault("notifications", []byte("{}"))
	opts := &host.CallOptions{Relay: &host.Relay{Verbatim: true, Hear: r.notifySubscriber}}
	_, err := daemon.Do(ctx, c.client, bridge.Listen, bridge.Params{Connection: c.bareID(), Arguments: params.Bytes()}, opts)
	return withSubscription(nil, rawjson.Bytes(r.id)), err
}

// hearBare takes what the server says outside of any request. A modern client
// hears that only through a subscription.
func (c *caller) hearBare(method string, params json.RawMessage) {
	if !c.isModern() && (method != methodLog || c.wantsLog(params)) {
		c.peer.unprompted.post(outgoing("", method, params))
	}
}

// askUnprompted asks what the server asks outside of any request, such as the client's roots.
func (c *caller) askUnprompted(ctx context.Context, q host.Elicitation) (host.Answer, error) {
	r := &request{version: c.version, capabilities: c.capabilities}
	if c.isModern() {
		return c.putQuestion(ctx, r, askVia(c.waiting), q)
	}
	select {
	case <-c.greeted:
	case <-ctx.Done():
		return host.Answer{}, ctx.Err()
	}
	return c.putQuestion(ctx, r, func(ctx context.Context, method string, params []byte) (host.Answer, error) {
		return c.peer.ask(ctx, c.peer.unprompted, method, params)
	}, q)
}

// passOn sends the client's own server a notification, if that server is running.
func (c *caller) passOn(m *message) {
	if _, running := c.followed.Load(c.bareID()); running {
		_, _ = c.host.Request(c.ctx, c.bareID(), m.method, m.params.Bytes(), nil) // A notification has no reply to fail.
	}
}
