package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

// A call is one request from the host. It may take many requests to the server.
type call struct {
	*pb.Call
	deadline time.Time
	// level is the log level that a relayed call asks for, and filter what a listener does.
	level  string
	filter gjson.Result
	// passesThrough is set if the client and the server need nothing translated.
	passesThrough bool
	// lastProgress holds the params of the server's latest progress notice.
	lastProgress atomic.Pointer[[]byte]
	// task is set once the server runs the call as a task.
	task atomic.Pointer[task]
}

// callKey finds the call in the context of its HTTP requests.
type callKey struct{}

// id returns the host's id for c, or zero if c is nil.
func (c *call) id() uint64 {
	if c == nil {
		return 0
	}
	return c.Id
}

// request sees a call through to its final result.
func (s *session) request(ctx context.Context, req *pb.Call) *pb.Reply {
	s.inFlight.RLock()
	defer s.inFlight.RUnlock()
	select {
	case <-s.ready:
	case <-s.ctx.Done():
	}
	if s.ctx.Err() != nil {
		return &pb.Reply{Error: notSent(s.explain(context.Cause(s.ctx)))}
	}
	if len(req.ParamsJson) > 0 && !rawjson.IsObject(req.ParamsJson) {
		return &pb.Reply{Error: pb.Errorf(pb.Error_INVALID, "the params of %s are not a JSON object of at most 10,000 levels", req.Method)}
	}

	c, params := &call{Call: req}, rawjson.ParseObject(compact(req.ParamsJson))
	if c.Relayed {
		s.readEnvelope(c, params)
		c.filter = rawjson.View(params.Get("notifications"))
	}
	if req.TimeoutMs > 0 {
		c.deadline = time.Now().Add(time.Duration(req.TimeoutMs) * time.Millisecond)
	}
	s.calls.Store(c.Id, c)
	defer s.calls.Delete(c.Id)
	if c.Trace {
		s.tracers.Add(1)
		defer s.tracers.Add(-1)
	}
	// The session's cause stays out of ctx. net/http would return it as the
	// request's error, where it would seem to say that the call did not run.
	ctx, cancel := context.WithCancel(context.WithValue(ctx, callKey{}, c))
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()

	hclog.Default().Trace("request", "id", req.Id, "method", req.Method, "bytes", len(req.ParamsJson))
	s.prepareLegacyServer(c)
	result, err := s.perform(ctx, c, params)
	if err != nil {
		return &pb.Reply{Error: s.failure(err)}
	}
	reply := &pb.Reply{ResultJson: result}
	if c.Method == methodListTools {
		reply.ExcludedTools = s.learnTools(result)
	}
	return reply
}

// compact drops the white space from params, and keeps every digit and escape.
// It spares large ones the pass, unless they have line breaks. In BenchmarkCompact
// that saves over nine tenths of the time.
func compact(params []byte) []byte {
	const large = 32 << 10
	if len(params) > large && !bytes.Contains(params, []byte("\n")) {
		return params
	}
	var compacted bytes.Buffer
	_ = json.Compact(&compacted, params) // They are valid, or empty.
	return compacted.Bytes()
}

// prepareLegacyServer waits, briefly, until the server has its roots, and all
// that it says about c will be heard. A modern request needs no such preparing.
func (s *session) prepareLegacyServer(c *call) {
	if s.peer.modern {
		return
	}
	levelSet := s.logs.request(s, c)
	if link := s.peer.overHTTP(); link != nil {
		<-link.listener.opened.Done()
	}
	if c.Method != methodListTools && c.Method != methodListen {
		s.roots.await(s)
		<-levelSet
	}
}

func (s *session) perform(ctx context.Context, c *call, params rawjson.Object) ([]byte, error) {
	switch c.Method {
	case methodCallTool:
		return s.callTool(ctx, c, params)
	case methodListen:
		return s.listen(ctx, c, params)
	}
	if strings.HasPrefix(c.Method, "notifications/") {
		return []byte("{}"), s.peer.send(ctx, &jsonrpc.Request{Method: c.Method, Params: params.Bytes()}, c)
	}
	return s.roundTrips(ctx, c, params)
}

// deliver sends the call's own request, once.
func (s *session) deliver(ctx context.Context, c *call, params rawjson.Object) ([]byte, error) {
	return s.peer.request(context.WithValue(ctx, delivers{}, c.Id), s.peer.newRequest(c.Method, params, c))
}

// newRequest adds to params what the revision needs, and changes nothing else
// in them. c is the call that the request serves, or nil.
func (p *peer) newRequest(method string, params rawjson.Object, c *call) *request {
	meta := rawjson.ParseObject(params.Get("_meta"))
	if c != nil && c.Progress && method == c.Method {
		meta = meta.With("progressToken", strconv.AppendUint(nil, c.Id, 10))
	}
	switch {
	case !p.modern:
		meta = withoutEnvelope(meta)
	case c == nil || !c.passesThrough || method != c.Method:
		meta = p.withEnvelope(meta, c)
	}
	params = slices.DeleteFunc(slices.Clone(params), func(m rawjson.Member) bool { return m.Name == "_meta" })
	if len(meta) > 0 {
		params = append(params, rawjson.NewMember("_meta", meta.Bytes()))
	}
	r := &request{Request: jsonrpc.Request{Method: method, Params: params.Bytes()}, call: c}
	if p.mirrorsParams() {
		r.header = p.session.mirroredHeaders(method, params)
	}
	return r
}

// withEnvelope adds what the modern revision puts in _meta in place of a handshake. c may be nil.
func (p *peer) withEnvelope(meta rawjson.Object, c *call) rawjson.Object {
	meta = meta.
		With(mcp.MetaKeyProtocolVersion, plainjson.Quote(modernRevision)).
		With(mcp.MetaKeyClientInfo, p.session.clientInfo()).
		With(mcp.MetaKeyClientCapabilities, p.capabilities(modernRevision, c == nil || !c.Unattended))
	if c == nil {
		return meta
	}
	return meta.With(metaLogLevel, plainjson.Quote(logLevel(c)))
}

// failure describes why a call failed. If the session ended under it, that is why.
func (s *session) failure(err error) *pb.Error {
	e := pb.ErrorFrom(err, pb.Error_CLOSED)
	if e.Kind != pb.Error_CLOSED {
		return e
	}
	reason := s.explain(cmp.Or[error](context.Cause(s.peer.ctx), context.Cause(s.ctx), e))
	if e.MaybeExecuted {
		return unknownOutcome(reason)
	}
	return notSent(reason)
}
