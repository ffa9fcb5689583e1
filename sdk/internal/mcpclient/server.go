// Package mcpclient is the inside of a transport plugin: an MCP client, served
// to the host over gRPC.
//
// It takes any of go-sdk's transports, but not go-sdk's client, which decodes
// results into types that round numbers and drop unknown fields, and which ends
// a session over one untidy message. From the host down to the server:
//
//   - A session serves the host's calls. One call may take many requests: rounds
//     of input, or the polls of a task.
//   - A peer numbers those requests, and matches their replies.
//   - A link carries the peer's messages, over streamable HTTP or over an
//     mcp.Connection.
//   - decodeFrame reads what the server sent, on every link. It holds the rules
//     for untidy framing, and leaves params and results as bytes.
package mcpclient

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

// shutdownTime bounds the orderly end of a session whose host is gone.
const shutdownTime = 2300 * time.Millisecond

// Server serves one session at a time.
type Server struct {
	pb.UnimplementedTransportServer

	Ambient []string
	Dial    func(context.Context, *Target) (mcp.Transport, error)

	mu      sync.Mutex
	current *session
}

// Open runs a session until the host, the server or Shutdown ends it.
func (srv *Server) Open(stream pb.Transport_OpenServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if first.GetConnect() == nil {
		return errors.New("a session must begin with connect")
	}
	s := newSession(srv, first.GetConnect(), stream)
	if !srv.swap(nil, s) {
		return errors.New("this plugin process already has a session")
	}
	reason := s.run()
	srv.swap(s, nil)
	s.host.stderrLines.close()
	return s.host.send(&pb.PluginMessage{Message: &pb.PluginMessage_Closed{Closed: reason}})
}

// Request sends one request in the open session.
func (srv *Server) Request(ctx context.Context, req *pb.Call) (*pb.Reply, error) {
	s := srv.session()
	if s == nil {
		return &pb.Reply{Error: pb.Errorf(pb.Error_CLOSED, "the session has ended")}, nil
	}
	reply := s.request(ctx, req)
	reply.NoticesSent = s.host.noticesSent.Load()
	system.ReleaseMemoryAfter(len(req.ParamsJson) + len(reply.ResultJson))
	if reply.Error.GetKind() == pb.Error_TOO_LARGE {
		system.ReleaseMemoryAfter(math.MaxInt)
	}
	return reply, nil
}

// Requests serves one request after another, until the host ends the stream.
func (srv *Server) Requests(stream pb.Transport_RequestsServer) error {
	for {
		call, err := stream.Recv()
		if err != nil {
			return err
		}
		reply, _ := srv.Request(stream.Context(), call) // Its failures are in the reply.
		if err := stream.Send(reply); err != nil {
			return err
		}
	}
}

// Shutdown ends the session, if there is one, and waits a while for that.
func (srv *Server) Shutdown() {
	s := srv.session()
	if s == nil {
		return
	}
	s.end(errClosedByHost)
	select {
	case <-s.finished:
	case <-time.After(shutdownTime):
		s.killChild()
	}
}

func (srv *Server) session() *session {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	return srv.current
}

func (srv *Server) swap(old, replacement *session) bool {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	if srv.current != old {
		return false
	}
	srv.current = replacement
	return true
}
