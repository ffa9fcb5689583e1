package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/fault"
	"github.com/prime-mcp/prime/internal/contract/pb"
	"github.com/prime-mcp/prime/sdk"
)

// closeTime is how long a plugin has to end its session and stop its server.
const closeTime = 2100 * time.Millisecond

// Connect says what session to open.
type Connect struct {
	Options  json.RawMessage
	Env      map[string]string
	ChildEnv map[string]string
	// ProtocolVersion is the MCP revision to insist on. Empty negotiates.
	ProtocolVersion string
	// Elicitation advertises it to the server. Calls then need an Elicit.
	Elicitation bool
	TLS         sdk.TLS
	// Roots are the absolute paths of the directories to offer the server.
	Roots []string
	// Client is what a client behind the host declares, as the params of initialize.
	Client json.RawMessage

	// Credential supplies the headers of each HTTP request, and a generation
	// that comes back with the challenge if the server refuses them. It is nil
	// for an anonymous server.
	Credential func(ctx context.Context, req *sdk.HTTPRequest, refusal *sdk.Challenge, refused uint64) (headers map[string]string, generation uint64, err error)

	// The functions below must not block, and may be nil.

	// Notice receives notifications other than progress.
	Notice func(method string, params json.RawMessage)
	// Stderr receives each line that a local server writes there.
	Stderr func(line string)
	// Trace receives each message of the handshake.
	Trace func(sent bool, message json.RawMessage)
}

// A Session is a transport plugin's session with its server.
type Session struct {
	// ProtocolVersion and Capabilities are what the handshake settled.
	ProtocolVersion string
	Capabilities    json.RawMessage
	// Handshake is the result of initialize or server/discover, as the server
	// sent it. It is nil unless the plugin has [sdk.FeatureHandshake].
	Handshake json.RawMessage

	process *Process
	connect Connect
	client  pb.TransportClient
	lanes   lanes
	stream  pb.Transport_OpenClient
	sending sync.Mutex
	cancel  context.CancelFunc

	ready chan struct{}
	done  chan struct{}
	err   error // why it ended; set before done is closed

	lastCallID atomic.Uint64
	calls      sync.Map // call id to *activeCall
	questions  sync.Map // question id to its context.CancelFunc
	notices    counter  // the notices and traces that have been taken in
	abandoned  abandonedCalls
}

// Open starts a session. ctx bounds only the start; if it ends first, the error
// wraps both ctx's and an *sdk.Error with what the server had printed.
func (p *Process) Open(ctx context.Context, connect Connect) (*Session, error) {
	streamCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s := &Session{
		process: p,
		connect: connect,
		client:  pb.NewTransportClient(p.conn),
		cancel:  cancel,
		ready:   make(chan struct{}),
		done:    make(chan struct{}),
	}
	opening := context.AfterFunc(ctx, cancel)
	stream, err := s.client.Open(streamCtx)
	if opening(); err != nil {
		cancel()
		return nil, p.broke(ctx, err)
	}
	s.stream = stream
	go s.receive(streamCtx)
	go s.send(&pb.HostMessage{Message: &pb.HostMessage_Connect{Connect: &pb.Connect{
		OptionsJson:     connect.Options,
		Env:             connect.Env,
		ChildEnv:        connect.ChildEnv,
		ProtocolVersion: connect.ProtocolVersion,
		Anonymous:       connect.Credential == nil,
		Elicitation:     connect.Elicitation,
		Tls:             tlsToWire(connect.TLS),
		ClientJson:      connect.Client,
		Roots:           connect.Roots,
		Trace:           connect.Trace != nil,
	}}})

	select {
	case <-s.ready:
		return s, nil
	case <-s.done:
		return nil, s.err
	case <-ctx.Done():
		s.Close()
		return nil, fmt.Errorf("%w: %w", ctx.Err(), s.err)
	}
}

// Done is closed when the session has ended.
func (s *Session) Done() <-chan struct{} { return s.done }

// Close ends the session, cancels its calls at the server, and stops the server
// if it is a child process. A plugin that takes too long is killed.
func (s *Session) Close() {
	go s.send(&pb.HostMessage{Message: &pb.HostMessage_Close{Close: &pb.Close{}}})
	select {
	case <-s.done:
	case <-time.After(closeTime):
		s.cancel()
		s.process.Kill()
		<-s.done
	}
}

func (s *Session) send(msg *pb.HostMessage) {
	s.sending.Lock()
	defer s.sending.Unlock()
	_ = s.stream.Send(msg) // receive reports whatever makes this fail.
}

func (s *Session) receive(ctx context.Context) {
	var group int
	defer close(s.done)
	defer s.cancel()
	defer func() { system.KillTree(group) }()
	markReady := sync.OnceFunc(func() { close(s.ready) })

	for {
		in, err := s.stream.Recv()
		if err != nil {
			if s.err = s.process.broke(ctx, err); errors.Is(s.err, context.Canceled) {
				s.err = sdk.Errorf(sdk.Closed, "plugin %s does not respond", s.process.name)
			}
			return
		}
		switch message := in.Message.(type) {
		case *pb.PluginMessage_Spawned:
			group = int(message.Spawned.ProcessGroup)
		case *pb.PluginMessage_Ready:
			if s.ProtocolVersion == "" {
				s.ProtocolVersion, s.Capabilities = message.Ready.ProtocolVersion, message.Ready.CapabilitiesJson
				s.Handshake, s.lanes.offered = message.Ready.HandshakeJson, message.Ready.Requests
			}
			markReady()
		case *pb.PluginMessage_Notice:
			s.notice(message.Notice)
		case *pb.PluginMessage_Stderr:
			if s.connect.Stderr != nil {
				s.connect.Stderr(message.Stderr)
			}
		case *pb.PluginMessage_Traced:
			s.trace(message.Traced)
		case *pb.PluginMessage_Question:
			s.takeQuestion(ctx, message.Question)
		case *pb.PluginMessage_Withdrawn:
			if cancel, ok := s.questions.Load(message.Withdrawn); ok {
				cancel.(context.CancelFunc)()
			}
		case *pb.PluginMessage_Closed:
			s.err = fault.FromWire(message.Closed)
			return
		}
	}
}

func (s *Session) notice(n *pb.Notice) {
	defer s.notices.increment()
	value, _ := s.calls.Load(n.CallId)
	call, owned := value.(*activeCall)
	switch {
	case n.Method == "notifications/progress":
		if owned {
			call.queueProgress(n.ParamsJson)
		}
	case n.Method == pb.NoticeLateReply:
		if owned {
			call.answered.Store(true)
		}
		s.abandoned.remove(n.CallId)
	case owned && call.Notice != nil:
		call.Notice(n.Method, n.ParamsJson)
	case s.connect.Notice != nil:
		s.connect.Notice(n.Method, n.ParamsJson)
	}
}

// trace gives a message to the call that it belongs to. One that belongs to no
// call goes to whoever is tracing.
func (s *Session) trace(t *pb.Traced) {
	defer s.notices.increment()
	select {
	case <-s.ready:
	default:
		if s.connect.Trace != nil {
			s.connect.Trace(t.Sent, t.MessageJson)
		}
		return
	}
	for _, value := range s.calls.Range {
		if call := value.(*activeCall); call.Trace != nil && (t.CallId == 0 || t.CallId == call.id) {
			call.Trace(t.Sent, t.MessageJson)
		}
	}
}
