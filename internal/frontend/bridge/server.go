package bridge

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/lines"
	"github.com/prime-mcp/prime/internal/base/system"
)

const (
	maxInFlight  = 1000
	maxEnvelope  = 64 << 10
	maxLineBytes = host.MaxMessageBytes + maxEnvelope
)

// A Server answers clients with a host, which it never closes.
type Server struct {
	Host *host.Host
	// Profile, if not empty, is that of every client.
	Profile string
	// AllowLogin says that a person is behind every mcp.begin_login.
	AllowLogin bool
	// Refusal, if not nil, is the answer to every request.
	Refusal error
	// Join, if not nil, connects a caller with its session.
	Join func(host.Caller) Forwarder
	// Extra are further methods, which take no params.
	Extra map[string]func() any
}

// Serve answers one client until r ends, w fails or ctx is done. It then cancels
// the requests under way, and returns without waiting for anything. The channel
// is closed once r has ended and the last reply has been written.
func (s *Server) Serve(ctx context.Context, r io.Reader, w io.Writer) (finished <-chan struct{}) {
	c := &conn{
		Server:    s,
		work:      workCount{finished: make(chan struct{})},
		running:   map[id]context.CancelFunc{},
		questions: map[id]chan<- *message{},
	}
	c.ctx, c.end = context.WithCancel(ctx)
	c.out = &outbox{w: bufio.NewWriterSize(w, bufferSize), broken: c.end, work: &c.work}
	c.refused = s.Refusal
	c.become(host.Caller{Profile: s.Profile, Warn: c.warn, Sharing: s.Host.Caller().Sharing})
	c.work.add()
	// A last line with no line feed was cut short by its sender's death.
	go c.read(lines.NewReader(r, maxLineBytes, lines.Options{DropUnended: true}))
	<-c.ctx.Done()
	return c.work.finished
}

// A conn is the state of one client.
type conn struct {
	*Server
	ctx context.Context
	end context.CancelFunc
	out *outbox
	// work counts the input while it lasts, the requests and the writer.
	work   workCount
	warned sync.Map

	// These belong to the goroutine that reads.
	lines  int
	caller host.Caller
	host   *host.Host
	// profileIsDirs is set if the caller has chosen no profile.
	profileIsDirs bool
	// forwarder is nil unless the client has joined a session.
	forwarder Forwarder
	refused   error

	mu        sync.Mutex
	running   map[id]context.CancelFunc
	questions map[id]chan<- *message
	asked     int
}

// read handles the client's lines in order. It runs a request itself while a new
// goroutine reads on. The other way round, a warm call from Python costs the bridge
// about a quarter more CPU.
func (c *conn) read(in *lines.Reader) {
	for {
		text, err := in.Next()
		long, tooLong := errors.AsType[*lines.TooLongError](err)
		switch {
		case tooLong:
			system.ReleaseMemoryAfter(maxLineBytes)
			c.out.post(errorLine(salvageID(long.Head), refusef(codeBadRequest,
				"the line is over the limit of %d MiB for one message; nothing was sent", host.MaxMessageBytes>>20)))
		case err != nil || c.ctx.Err() != nil:
			c.end()
			c.work.done()
			return
		case len(bytes.TrimSpace(text)) > 0:
			c.lines++
			if r := c.handle(parse(text)); r != nil {
				go c.read(in)
				r.run()
				return
			}
		}
	}
}

// handle does what has to happen in the order of the lines. It must not wait
// for the client to read, or a cancel and the end of input would go unseen.
func (c *conn) handle(m *message, err error) *request {
	switch {
	case m.isAnswer():
		c.answer(m)
	case m.Method == "hello":
		c.hello(m, err)
	case err != nil:
		c.out.post(errorLine(m.ID, err))
	case c.refused != nil:
		c.acknowledge(m.ID, c.refused)
	case m.Method == "cancel":
		c.cancel(m.Params.ID)
		c.acknowledge(m.ID, nil)
	case m.Method == "caller":
		c.acknowledge(m.ID, c.change(&m.Params.callerChange))
	default:
		r, err := c.accept(m)
		if err != nil {
			c.acknowledge(m.ID, err)
			return nil
		}
		return r
	}
	return nil
}

// acknowledge replies if there is an id. It reports an error even without one.
func (c *conn) acknowledge(to id, err error) {
	if err != nil {
		c.out.post(errorLine(to, err))
	} else if to != "" {
		c.out.post(resultLine(to, struct{}{}))
	}
}

type greeting struct {
	Product  string `json:"product"`
	Protocol int    `json:"protocol"`
	Version  string `json:"version"`
	PID      int    `json:"pid"`
}

func (c *conn) hello(m *message, err error) {
	err = cmp.Or(c.Refusal, err)
	if err == nil && m.Params.Protocol != protocol {
		err = refusef(codeBadRequest, "prime %s speaks bridge protocol %d, and the client asked for %d", host.Version, protocol, m.Params.Protocol)
	}
	if err == nil {
		err = c.change(cmp.Or(m.Params.Caller, &callerChange{}))
	}
	c.refused = err
	if err != nil || m.ID == "" {
		c.acknowledge(m.ID, err)
		return
	}
	reply := resultLine(m.ID, greeting{product, protocol, host.Version, os.Getpid()})
	if c.lines == 1 {
		c.out.send(reply) // This cannot block, as the output is empty. It tells the client that later lines may have run.
	} else {
		c.out.post(reply)
	}
}

func (c *conn) change(change *callerChange) error {
	caller, err := change.apply(c.caller, c.relay)
	if err != nil {
		return err
	}
	if c.caller.Profile == "" || change.Profile != "" {
		c.profileIsDirs = caller.Profile == "" && caller.Getenv(host.ProfileVariable) == ""
	}
	who := caller
	if c.profileIsDirs {
		who.Profile, who.Env = "", []string{}
	}
	// A directory's profile stays with the caller until it enters another's, so that it cannot be shed.
	caller.Profile = cmp.Or(c.Host.For(who).Identity().Profile, caller.Profile)
	c.become(caller)
	return nil
}

func (c *conn) become(caller host.Caller) {
	c.caller, c.host = caller, c.Host.For(caller)
	if c.Join == nil {
		return
	}
	if c.forwarder != nil {
		defer c.forwarder.Close()
	}
	c.forwarder = c.Join(caller)
	c.host = c.forwarder.Host()
}

func (c *conn) relay(e host.Event) { c.out.update(requestLine("", "event", e)) }

// A warning that has an ID is a notice about that request.
type warning struct {
	ID      id     `json:"id,omitempty"`
	Message string `json:"message"`
}

func (c *conn) warn(text string) {
	if _, before := c.warned.LoadOrStore(text, true); !before {
		c.out.post(requestLine("", "warning", warning{Message: text}))
	}
}
