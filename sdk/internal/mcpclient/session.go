package mcpclient

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

var errClosedByHost = pb.Errorf(pb.Error_CLOSED, "the connection was closed")

// A session is one conversation with one server.
type session struct {
	server *Server
	config *pb.Connect
	client declaration
	target Target
	host   *hostLink

	// ctx ends when the session starts to close, with the reason as its cause.
	ctx      context.Context
	end      context.CancelCauseFunc
	finished chan struct{}

	// peer and agreed are set by the handshake, and read only once ready is closed.
	ready  chan struct{}
	peer   *peer
	agreed *pb.Ready

	// inFlight is read-locked by each call, so that closing can wait for their
	// cancellations to reach the server.
	inFlight sync.RWMutex
	calls    sync.Map // the host's id to *call
	tasks    sync.Map // the server's id to *task
	tools    toolTable
	asked    *openRequests
	logs     legacyLogs
	roots    *rootsDelivery
	// listening ends once a client listens to all that the server says.
	listening     context.Context
	markListening context.CancelFunc
	subscribing   sync.Mutex
	// tracers counts the calls that are tracing, and the handshake if it is.
	tracers atomic.Int32

	child atomic.Pointer[system.Process]
	// output is what the server printed that was not JSON-RPC.
	output system.Tail
}

func newSession(server *Server, config *pb.Connect, stream pb.Transport_OpenServer) *session {
	s := &session{
		server:   server,
		config:   config,
		client:   parseDeclaration(config.ClientJson),
		host:     newHostLink(stream),
		finished: make(chan struct{}),
		ready:    make(chan struct{}),
		asked:    newOpenRequests(),
		roots:    newRootsDelivery(),
	}
	s.ctx, s.end = context.WithCancelCause(context.Background())
	s.listening, s.markListening = context.WithCancel(context.Background())
	s.target = s.newTarget()
	return s
}

// run connects, waits for the end, cleans up, and says why the session ended.
func (s *session) run() *pb.Error {
	defer close(s.finished)
	go s.host.receive(func() { s.end(errClosedByHost) })

	if s.config.Trace {
		s.tracers.Store(1)
	}
	err := s.connect()
	s.tracers.Store(0)
	if err != nil {
		s.end(err)
		return s.explain(context.Cause(s.ctx))
	}
	context.AfterFunc(s.peer.ctx, func() { s.end(context.Cause(s.peer.ctx)) })
	s.startListening()
	close(s.ready)
	_ = s.host.send(&pb.PluginMessage{Message: &pb.PluginMessage_Ready{Ready: s.agreed}})

	<-s.ctx.Done()
	s.inFlight.Lock()
	defer s.inFlight.Unlock()
	s.peer.close()
	return s.explain(context.Cause(s.ctx))
}

// startListening opens the way for what the server says unasked.
func (s *session) startListening() {
	link := s.peer.overHTTP()
	switch {
	case s.peer.modern && s.offers("tools.listChanged"):
		s.inFlight.RLock()
		go func() {
			defer s.inFlight.RUnlock()
			s.subscribe(s.ctx, nil, s.changeFilter("tools"))
		}()
	case !s.peer.modern && link != nil:
		link.listener.start()
	}
}

// explain adds what the server printed to the reason for a lost link.
func (s *session) explain(reason error) *pb.Error {
	e := pb.ErrorFrom(reason, pb.Error_CLOSED)
	e.Detail = pb.ValidText(strings.TrimSpace(e.Detail + "\n" + s.output.String()))
	return e
}

func (s *session) killChild() {
	if p := s.child.Load(); p != nil {
		p.Kill()
	}
}

// closedError describes the end of a link. cause is nil if the server closed it.
func closedError(cause error) *pb.Error {
	if e, ok := errors.AsType[*pb.Error](cause); ok {
		return e
	}
	if cause == nil {
		return pb.Errorf(pb.Error_CLOSED, "the server closed the connection")
	}
	return pb.Errorf(pb.Error_CLOSED, "the connection to the server was lost: %v", cause)
}
