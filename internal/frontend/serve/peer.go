package serve

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/rawjson"
)

// A peer is our end of JSON-RPC with one client: over stdio, in an HTTP session, or
// for one HTTP request that has no session.
type peer struct {
	server    *Server
	overStdio bool
	// ctx ends when the client leaves, and with it every request.
	ctx   context.Context
	leave context.CancelFunc
	// unprompted takes the messages that belong to no request.
	unprompted *outbox
	// silent is closed when the client can send nothing more.
	silent chan struct{}
	// guest is nil until the client has sent initialize.
	guest atomic.Pointer[guest]

	open      sync.Map // the key of a request's id to its context.CancelCauseFunc
	asked     sync.Map // the key of the id of a request of ours to a chan *message
	lastAsked atomic.Int64
}

// A route is how a message came.
type route struct {
	// stream takes the notifications and questions that belong to it.
	stream *outbox
	// header is nil on stdio.
	header http.Header
}

var errCancelled = errors.New("the client cancelled the request")

func (s *Server) newPeer() *peer {
	p := &peer{server: s, unprompted: newOutbox(), silent: make(chan struct{})}
	p.ctx, p.leave = context.WithCancel(s.ctx)
	return p
}

// receive takes a message, or a batch of them, which revision 2025-03-26 allows. It
// waits for no server. answer is called once, now or later.
func (p *peer) receive(data []byte, via route, answer func(reply)) {
	members, valid := rawjson.Scan(data)
	view := rawjson.View(data)
	switch {
	case !valid:
		answer(errorReply(view.Get("id"), http.StatusBadRequest, rpcErrorf(jsonrpc.CodeParseError, "%v", rawjson.Validate(data))))
	case view.IsArray() && view.Get("0").Exists():
		p.receiveBatch(view.Array(), via, answer)
	default:
		p.receiveOne(members, via, answer)
	}
}

func (p *peer) receiveBatch(items []gjson.Result, via route, answer func(reply)) {
	replies := make([]reply, len(items))
	var awaited sync.WaitGroup
	awaited.Add(len(items))
	for i, item := range items {
		p.receiveOne(rawjson.ParseObject(rawjson.Bytes(item)), via, func(r reply) {
			replies[i] = r
			awaited.Done()
		})
	}
	go func() {
		awaited.Wait()
		var all [][]byte
		joined := accepted
		for _, r := range replies {
			if r.data == nil {
				continue
			}
			if all = append(all, r.data); joined.status != http.StatusOK {
				joined.status = r.status
			}
		}
		if all != nil {
			joined.data = arrayOf(all)
		}
		answer(joined)
	}()
}

func (p *peer) receiveOne(members rawjson.Object, via route, answer func(reply)) {
	m, err := parseMessage(members)
	switch {
	case err != nil:
		answer(invalid(m.id, "%v", err))
	case m.method == "":
		if asker, ok := p.asked.LoadAndDelete(idKey(m.id)); ok {
			asker.(chan *message) <- m
		}
		answer(accepted)
	case !m.id.Exists():
		p.notified(m)
		answer(accepted)
	default:
		p.start(m, via, answer)
	}
}

func (p *peer) notified(m *message) {
	if m.method != methodCancelled {
		if g := p.guest.Load(); g != nil {
			g.notified(m)
		}
	} else if cancel, ok := p.open.Load(idKey(rawjson.View(m.params.Get("requestId")))); ok {
		cancel.(context.CancelCauseFunc)(errCancelled)
	}
}

// start runs a request in the background. Who it is from is settled first, as the
// next message may depend on that.
func (p *peer) start(m *message, via route, answer func(reply)) {
	r, failure := p.newRequest(m, via)
	if failure != nil {
		answer(errorReply(m.id, http.StatusBadRequest, failure))
		return
	}
	key := idKey(m.id)
	ctx, cancel := context.WithCancelCause(p.ctx)
	if _, inUse := p.open.LoadOrStore(key, cancel); inUse {
		cancel(nil)
		// Under that id, the error would pass for the reply to the first request.
		answer(invalid(gjson.Result{}, "the id %s is in use; nothing was sent", m.id.Raw))
		return
	}
	g := p.guestOf(r)
	go func() {
		defer cancel(nil)
		growStack()
		result, err := g.serve(ctx, r)
		p.open.Delete(key)
		if errors.Is(context.Cause(ctx), errCancelled) {
			answer(reply{status: http.StatusOK})
		} else {
			answer(r.reply(result, err))
		}
	}()
}

// growStack has the runtime move a new goroutine's stack once, while it is empty.
// Moving it as a call deepens was 7% of serve's CPU in a profile of make bench.
//
//go:noinline
func growStack() {
	var frame [24 << 10]byte
	runtime.KeepAlive(&frame)
}

// ask sends a legacy client a request, and returns its Result or Refusal.
func (p *peer) ask(ctx context.Context, stream *outbox, method string, params []byte) (host.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	id, answered := strconv.FormatInt(p.lastAsked.Add(1), 10), make(chan *message, 1)
	p.asked.Store(id, answered)
	defer p.asked.Delete(id)

	stream.post(outgoing(id, method, params))
	select {
	case m := <-answered:
		if m.result != nil {
			return host.Answer{Result: m.result}, nil
		}
		return host.Answer{Refusal: m.refusal}, nil
	case <-ctx.Done():
		stream.post(outgoing("", methodCancelled, []byte(`{"requestId":`+id+"}")))
	case <-p.silent:
	case <-p.ctx.Done():
	}
	return host.Answer{}, errors.New("the client gave no answer")
}
