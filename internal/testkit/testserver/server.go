package testserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// errStopping ends a call that the client did not cancel.
var errStopping = errors.New("the server is stopping")

// A Server follows one [Script]. It is safe for any number of clients.
type Server struct {
	script Script
	stock  map[string]func(*call)
	exit   func(code int) // nil in-process
	closed context.Context
	close  context.CancelCauseFunc

	sessions  sync.Map // id → *session
	shared    session  // for requests that carry no session
	listeners sync.Map // *listener → nil
	resumable sync.Map // event id → *heldReply
	tasks     sync.Map // id → *task

	mu           sync.Mutex
	tools        []string       // definitions, in listing order
	toolIndex    map[string]int // name → place in tools
	faultMatches []int
	listed       bool
	barrier      []chan struct{}
}

// New returns a server that follows script.
func New(script Script) *Server {
	s := &Server{
		script:       script,
		stock:        map[string]func(*call){},
		toolIndex:    map[string]int{},
		faultMatches: make([]int, len(script.HTTP.Faults)),
	}
	s.closed, s.close = context.WithCancelCause(context.Background())
	s.stockUp()
	return s
}

// Close ends every open stream and blocked call.
func (s *Server) Close() { s.close(errStopping) }

// ExpireSessions forgets every HTTP session, as a restart would.
func (s *Server) ExpireSessions() { s.sessions.Clear() }

// accept takes in one message. For a request it returns the work of answering,
// which a cancellation can already reach; otherwise it returns nil.
func (s *Server) accept(c *call) (answer func()) {
	switch {
	case c.method == "":
		if waiting, ok := c.session.asked.LoadAndDelete(c.id); ok {
			waiting.(chan string) <- c.raw
		}
		return nil
	case c.method == "notifications/cancelled":
		if cancel, ok := c.session.running.Load(c.params.Get("requestId").Raw); ok {
			cancel.(context.CancelFunc)()
		}
		return nil
	case !c.isRequest() && s.script.AnswerNotices != "":
		if c.post != nil {
			return func() { c.send(s.script.AnswerNotices) }
		}
		c.send(s.script.AnswerNotices) // before the next request is read
		return nil
	case !c.isRequest():
		return nil
	}
	ctx, cancel := context.WithCancel(c.ctx)
	c.ctx, c.script = ctx, &s.script
	c.session.running.Store(c.id, cancel)
	return func() {
		defer cancel()
		defer c.session.running.Delete(c.id)
		s.answer(c)
	}
}

func (s *Server) recordMessage(m message) {
	if s.script.Journal != "" && m.method != "" {
		s.script.Journal.record(m.method, m.params.Get("name").Str)
	}
}

func (s *Server) answer(c *call) {
	if slices.Contains(s.script.Ignore, c.method) {
		<-c.ctx.Done()
		return
	}
	if text, ok := s.script.Errors[c.method]; ok {
		c.fail(codeInternal, expand(text, c.id, c.request))
		return
	}
	if !s.admit(c) {
		return
	}
	if result, ok := s.script.Results[c.method]; ok {
		c.replyVerbatim(expand(result, c.id, c.request))
		return
	}
	switch c.method {
	case "initialize":
		c.reply(fmt.Sprintf(`{"protocolVersion":%q,"capabilities":%s,"serverInfo":%s%s}`,
			c.session.handshake.Load().version, s.capabilities(c), serverInfo, s.instructions()))
	case "server/discover":
		c.replyCacheable(fmt.Sprintf(`{"supportedVersions":[%q],"capabilities":%s,"_meta":{"io.modelcontextprotocol/serverInfo":%s}%s}`,
			modernVersion, s.capabilities(c), serverInfo, s.instructions()))
	case "subscriptions/listen":
		s.subscribe(c)
	case "ping":
		c.replyVerbatim("{}")
	case "logging/setLevel":
		c.session.logLevel.Store(new(c.params.Get("level").Str))
		c.replyVerbatim("{}")
	case "tasks/get", "tasks/result", "tasks/update", "tasks/cancel":
		s.serveTask(c)
	case "test/params":
		c.reply(`{"params":` + c.params.Raw + `}`)
	case "tools/list":
		s.listTools(c)
	case "tools/call":
		s.callTool(c)
	case "resources/list":
		s.page(c, "resources", s.resources())
	case "resources/templates/list":
		s.page(c, "resourceTemplates", s.templates())
	case "resources/read":
		readResource(c)
	case "prompts/list":
		s.page(c, "prompts", s.prompts())
	case "prompts/get":
		getPrompt(c)
	default:
		c.fail(codeMethodNotFound, "Method not found")
	}
}

const serverInfo = `{"name":"testserver","version":"1.0.0"}`

func (s *Server) capabilities(c *call) string {
	var more string
	if s.script.Logging {
		more += `,"logging":{}`
	}
	if s.script.Tasks && c.modern() {
		more += `,"extensions":{"` + tasksExtension + `":{}}`
	} else if s.script.Tasks {
		more += `,"tasks":{"cancel":{},"requests":{"tools":{"call":{}}}}`
	}
	return fmt.Sprintf(`{"tools":{"listChanged":%t},"resources":{},"prompts":{}%s}`, !s.script.NoNotices, more)
}

func (s *Server) instructions() string {
	if s.script.Instructions == "" {
		return ""
	}
	return `,"instructions":` + encode(s.script.Instructions)
}

// admit holds a request to the rules of its era, and answers one that breaks them.
func (s *Server) admit(c *call) bool {
	modern := c.modern()
	switch {
	case s.script.Era == Legacy && c.method == "server/discover":
		s.mishandleProbe(c)
	case s.script.Era == Modern && !modern:
		c.refuse(codeUnsupportedVersion, "Unsupported protocol version", fmt.Sprintf(`{"supported":[%q]}`, modernVersion))
	case modern && s.script.Era != Legacy:
		mismatch := s.headerMismatch(c)
		if mismatch == "" {
			return true
		}
		c.refuse(codeHeaderMismatch, "Header mismatch: "+mismatch, "")
	case c.method == "initialize":
		offered := c.params.Get("protocolVersion").Str
		version := cmp.Or(s.script.Version, min(offered, "2025-11-25"))
		if version == offered || !s.script.RefuseOtherVersions {
			c.session.handshake.Store(&handshake{version, c.params.Get("capabilities").Raw})
			return true
		}
		c.refuse(codeInvalidRequest, "Unsupported protocol version: "+offered, fmt.Sprintf(`{"supported":[%q]}`, version))
	case c.session.handshake.Load() == nil && c.method != "ping":
		c.refuse(codeInvalidRequest, "Server not initialized", "")
	default:
		return true
	}
	return false
}

func (s *Server) mishandleProbe(c *call) {
	switch s.script.Probe {
	case ProbeInvalidParams:
		c.fail(codeInvalidParams, "Invalid request parameters")
	case ProbeNullID:
		c.send(errorFrame("null", codeInvalidRequest, "Server not initialized", ""))
	case ProbeExits:
		s.crash(c, 1)
	default:
		c.fail(codeMethodNotFound, "Method not found")
	}
}

func (s *Server) crash(c *call, code int) {
	if s.exit != nil {
		s.exit(code)
	}
	c.drop()
}

// A listener is a channel on which a client hears of changes.
type listener struct {
	*link
	params string
}

func (s *Server) listen(l *link, params string) (stop func()) {
	key := &listener{l, params}
	s.listeners.Store(key, nil)
	s.script.Journal.record(Listening, "")
	return func() { s.listeners.Delete(key) }
}

func (s *Server) subscribe(c *call) {
	meta := `"_meta":{"io.modelcontextprotocol/subscriptionId":` + c.id + `}`
	c.send(notificationFrame("notifications/subscriptions/acknowledged", `{`+meta+`,"notifications":{"toolsListChanged":true}}`))
	defer s.listen(c.link, `{`+meta+`}`)()
	<-c.ctx.Done()
}

func (s *Server) announceChange() {
	if s.script.NoNotices {
		return
	}
	for key := range s.listeners.Range {
		l := key.(*listener)
		l.send(notificationFrame("notifications/tools/list_changed", l.params))
	}
}
