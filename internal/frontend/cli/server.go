package cli

import (
	"context"
	"sync"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

// A server is the one that a command is about. Use it with [request].
type server struct {
	target
	ctx    context.Context
	client *daemon.Client
	log    *serverLog
	status *statusLine
	// interviewer is nil if nobody is there to answer questions.
	interviewer *interviewer
	asking      sync.Mutex
}

// onServer makes a command's action of one that needs the server in the first argument.
func onServer(run func(*invocation, *server) error) func(*invocation) error {
	return func(inv *invocation) error {
		server, err := inv.connector.open(inv.args[0])
		if err != nil {
			return err
		}
		return run(inv, server)
	}
}

// request runs an operation on a server, and shows on a terminal that we are waiting.
func request[R any](s *server, op *bridge.Operation[R], params bridge.Params) (R, error) {
	return await(s.status, "Waiting for "+s.id, func() (R, error) { return send(s, op, params, host.CallOptions{}) })
}

// send is request for a caller that has options, or draws the status line itself.
func send[R any](s *server, op *bridge.Operation[R], params bridge.Params, opts host.CallOptions) (R, error) {
	params.Connection = s.id
	if s.interviewer != nil {
		opts.Elicit, opts.Approve = s.elicit, s.approve
	}
	s.log.beginWait()
	result, err := daemon.Do(s.ctx, s.client, op, params, &opts)
	s.log.endWait()
	s.log.flush(s.ctx)
	return result, s.reword(err)
}

func (s *server) elicit(ctx context.Context, question host.Elicitation) (host.Answer, error) {
	defer s.takeTerminal()()
	return s.interviewer.ask(ctx, question)
}

func (s *server) approve(ctx context.Context, call host.Approval) (bool, error) {
	defer s.takeTerminal()()
	return askApproval(ctx, s.interviewer.notes, s.interviewer.prompter, call)
}

// takeTerminal gives the terminal to one question at a time.
func (s *server) takeTerminal() (release func()) {
	s.asking.Lock()
	s.log.endWait()
	s.status.pause(true)
	return func() {
		s.status.pause(false)
		s.log.beginWait()
		s.asking.Unlock()
	}
}
