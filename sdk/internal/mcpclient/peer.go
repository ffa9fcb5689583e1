package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

// cancelTime bounds the wait for a cancellation to reach the server.
const cancelTime = 400 * time.Millisecond

// A link carries messages to the server, and gives the server's to [peer.receive].
// If it fails with a *pb.Error, that says whether the server may have acted.
type link interface {
	// request delivers r. It may return before the reply has come.
	request(ctx context.Context, r *request) error
	// send delivers a notification or a reply.
	send(ctx context.Context, msg jsonrpc.Message) error
	close()
}

// A request is one JSON-RPC request of ours.
type request struct {
	jsonrpc.Request
	// call is the call that it serves, or nil.
	call *call
	// header is what the modern revision adds over streamable HTTP.
	header http.Header

	answered     context.Context // ends once reply is set
	markAnswered context.CancelFunc
	reply        *jsonrpc.Response
}

func (r *request) isAnswered() bool { return r.answered.Err() != nil }

// A peer is our end of JSON-RPC on one link: it numbers requests, matches their
// replies, and cancels them. Each try at a handshake has its own.
type peer struct {
	session *session
	link    link
	modern  bool

	// ctx ends when the link does, with the reason as its cause. It outlasts the
	// session's context, so that cancellations can still go out.
	ctx  context.Context
	fail context.CancelCauseFunc

	mu      sync.Mutex
	lastID  int64
	pending map[int64]*request
	// cancelled holds the host's ids of the latest calls that were cancelled, by request number.
	cancelled map[int64]uint64
	// notified is set from when we send anything but a request until the next reply.
	notified bool
}

func newPeer(s *session, modern bool) *peer {
	p := &peer{session: s, modern: modern, pending: map[int64]*request{}, cancelled: map[int64]uint64{}}
	p.ctx, p.fail = context.WithCancelCause(context.Background())
	return p
}

func (p *peer) close() {
	p.fail(errClosedByHost)
	p.link.close()
}

// request sends r, once, and returns its result. Ending ctx cancels it at the server.
func (p *peer) request(ctx context.Context, r *request) ([]byte, error) {
	if err := cmp.Or(context.Cause(ctx), context.Cause(p.ctx)); err != nil {
		return nil, notSent(err)
	}
	number := p.register(r)
	defer p.take(number)
	p.session.trace(true, &r.Request, r.call)

	err := p.link.request(ctx, r)
	if err == nil {
		select {
		case <-r.answered.Done():
		case <-ctx.Done():
		case <-p.ctx.Done():
			err = unknownOutcome(context.Cause(p.ctx))
		}
	}
	known := wireError(err)
	switch {
	case r.isAnswered():
		return resultOf(r.reply)
	case known != nil && !known.MaybeExecuted:
		return nil, err
	case ctx.Err() != nil:
		p.abandon(number, r)
		p.cancel(r)
		return nil, unknownOutcome(context.Cause(ctx))
	}
	return nil, unknownOutcome(closedError(err))
}

func resultOf(reply *jsonrpc.Response) ([]byte, error) {
	if rpc, ok := errors.AsType[*jsonrpc.Error](reply.Error); ok {
		return nil, rpcError(rpc)
	}
	if reply.Error != nil {
		return nil, unknownOutcome(reply.Error)
	}
	if !bytes.HasPrefix(reply.Result, []byte("{")) {
		return nil, unknownOutcome(pb.Errorf(pb.Error_UNAVAILABLE, "the server's result is not a JSON object"))
	}
	return reply.Result, nil
}

// abandon stops waiting for r, but notes it for [peer.reportLateReply].
func (p *peer) abandon(number int64, r *request) {
	const most = 1000
	if r.call == nil || r.Method != r.call.Method {
		return
	}
	p.mu.Lock()
	p.cancelled[number] = r.call.Id
	if len(p.cancelled) > most {
		delete(p.cancelled, slices.Min(slices.Collect(maps.Keys(p.cancelled))))
	}
	p.mu.Unlock()
	if p.take(number) == nil {
		p.reportLateReply(number) // It has only just come.
	}
}

func (p *peer) reportLateReply(number int64) {
	p.mu.Lock()
	callID, cancelled := p.cancelled[number]
	delete(p.cancelled, number)
	p.mu.Unlock()
	if cancelled {
		p.session.host.notify(pb.NoticeLateReply, nil, callID)
	}
}

// cancel tells the server that nobody waits for r any more.
func (p *peer) cancel(r *request) {
	switch r.Method {
	case methodInitialize, methodDiscover, methodTaskGet, methodTaskResult, methodTaskUpdate, methodTaskCancel:
		return // A handshake cannot be cancelled, and a task has its own way.
	}
	if p.modern && p.overHTTP() != nil {
		return // Closing the response was the cancellation.
	}
	ctx, stop := context.WithTimeout(p.ctx, cancelTime)
	defer stop()
	params := fmt.Appendf(nil, `{"requestId":%d,"reason":"the caller stopped waiting"}`, requestNumber(r.ID))
	_ = p.send(ctx, &jsonrpc.Request{Method: methodCancelled, Params: params}, r.call) // Nothing more can be done.
}

// abort cancels r and fails it with err, unless it has had its reply.
func (p *peer) abort(r *request, err error) {
	if p.take(requestNumber(r.ID)) == nil {
		return
	}
	p.cancel(r)
	r.reply = &jsonrpc.Response{ID: r.ID, Error: err}
	r.markAnswered()
}

// send sends a notification or a reply. owner may be nil.
func (p *peer) send(ctx context.Context, msg jsonrpc.Message, owner *call) error {
	p.mu.Lock()
	p.notified = true
	p.mu.Unlock()
	p.session.trace(true, msg, owner)
	return p.link.send(ctx, msg)
}

// receive takes a message from the server. via is the request in whose HTTP
// response it came, or nil.
func (p *peer) receive(msg jsonrpc.Message, via *request) {
	switch msg := msg.(type) {
	case *jsonrpc.Request:
		p.session.inbound(p, msg, via)
	case *jsonrpc.Response:
		r := p.take(p.addressee(msg, via))
		if r == nil {
			// The reply is late, or it answers a notification.
			p.session.trace(false, msg, nil)
			p.reportLateReply(requestNumber(msg.ID))
			if msg.Error != nil {
				_, _ = fmt.Fprintln(&p.session.output, msg.Error)
			}
			return
		}
		p.session.trace(false, msg, r.call)
		r.reply = msg
		r.markAnswered()
	}
}

// addressee returns the number of the request that reply answers, or zero.
func (p *peer) addressee(reply *jsonrpc.Response, via *request) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	if number := requestNumber(reply.ID); number != 0 {
		p.notified = false
		return number
	}
	// A reply with no id of ours can be about nothing but the request that it came with.
	if via != nil {
		return requestNumber(via.ID)
	}
	// On a shared stream, an error is about the only thing that is unanswered.
	// That may be a notification, though JSON-RPC 2.0, section 4.1, forbids an answer
	// to one. See the quirk "error for a notification" in testserver.
	if reply.Error == nil || p.notified {
		return 0
	}
	var only int64
	for number, r := range p.pending {
		if r.Method == methodListen {
			continue
		}
		if only != 0 {
			return 0
		}
		only = number
	}
	return only
}

func (p *peer) register(r *request) int64 {
	r.answered, r.markAnswered = context.WithCancel(context.Background())
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastID++
	r.ID = numberedID(p.lastID)
	p.pending[p.lastID] = r
	return p.lastID
}

// take removes a request from those that await a reply. It may return nil.
func (p *peer) take(number int64) *request {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.pending[number]
	delete(p.pending, number)
	return r
}

// callOf returns the call of a request that awaits its reply, or nil.
func (p *peer) callOf(number int64) *call {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r := p.pending[number]; r != nil {
		return r.call
	}
	return nil
}

// overHTTP returns the link if it is streamable HTTP, or else nil.
func (p *peer) overHTTP() *httpLink {
	link, _ := p.link.(*httpLink)
	return link
}
