package mcpclient

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk/internal/child"
	"github.com/prime-mcp/prime/sdk/internal/pb"
)

var errClosedByHost = errors.New("the connection was closed")

// A session is one conversation with one server.
type session struct {
	server *Server
	config *pb.Connect
	target Target
	host   *hostLink

	// ctx ends when the session starts to close, with the reason as its cause.
	ctx      context.Context
	end      context.CancelCauseFunc
	finished chan struct{}

	// These are set by connect, and read only once ready is closed.
	ready         chan struct{}
	client        *mcp.ClientSession
	mirrorsParams bool            // whether tool arguments are copied into HTTP headers
	listening     <-chan struct{} // nil without a listening stream

	// inFlight is read-locked by each request, so that closing can wait for
	// their cancellations to reach the server.
	inFlight sync.RWMutex
	// questions cancels the server's open requests, by their raw id.
	questions sync.Map

	child atomic.Pointer[child.Process]
	// output is what the server printed that was not JSON-RPC.
	output child.Tail
}

func newSession(server *Server, config *pb.Connect, stream pb.Transport_OpenServer) *session {
	s := &session{
		server:   server,
		config:   config,
		host:     newHostLink(stream),
		finished: make(chan struct{}),
		ready:    make(chan struct{}),
	}
	s.ctx, s.end = context.WithCancelCause(context.Background())
	s.target = s.newTarget()
	return s
}

// run connects, waits for the end, cleans up, and says why the session ended.
func (s *session) run() *pb.Error {
	defer close(s.finished)
	go s.host.receive(func() { s.end(errClosedByHost) })

	ready, err := s.connect()
	if err != nil {
		s.end(err)
		return s.explain(context.Cause(s.ctx))
	}
	close(s.ready)
	_ = s.host.send(&pb.PluginMessage{Message: &pb.PluginMessage_Ready{Ready: ready}})

	go func() {
		err := s.client.Wait()
		s.end(closedError(err))
	}()
	<-s.ctx.Done()
	s.inFlight.Lock()
	defer s.inFlight.Unlock()
	_ = s.client.Close() // The session is over either way.
	return s.explain(context.Cause(s.ctx))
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

func closedError(cause error) *pb.Error {
	if e, ok := errors.AsType[*pb.Error](cause); ok {
		return e
	}
	if cause == nil {
		return pb.Errorf(pb.Error_CLOSED, "the server closed the connection")
	}
	return pb.Errorf(pb.Error_CLOSED, "the connection to the server was lost: %v", cause)
}
