package testserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

func (s *Server) stockUp() {
	const (
		text    = `{"type":"string"}`
		integer = `{"type":"integer"}`
		boolean = `{"type":"boolean"}`
		object  = `{"type":"object"}`
	)
	for _, tool := range []struct {
		name, description, properties string
		run                           func(*call)
	}{
		{"echo", "Returns its arguments exactly.", `"message":` + text + `,"n":` + integer, echo},
		{"say", "Returns the given text.", `"text":` + text, func(c *call) { c.reply(textResult(c.arg("text").Str)) }},
		{"raw", "Returns the given result verbatim.", `"result":{}`, func(c *call) { c.replyVerbatim(cmp.Or(c.arg("result").String(), "{}")) }},
		{"big", "Returns text of the given size.", `"bytes":` + integer, big},
		{"write", "Has a side effect, which is counted.", `"then":` + text, s.write},
		{"slow", "Takes its time and reports progress.", `"ms":` + integer + `,"steps":` + integer + `,"late":` + boolean, slow},
		{"barrier", "Returns once enough calls overlap.", `"n":` + integer, s.meet},
		{"fail", "Returns a result flagged as an error.", `"message":` + text, func(c *call) { c.reply(failedResult(c.failure("message"))) }},
		{"rpc_error", "Returns a JSON-RPC error.", `"code":` + integer + `,"message":` + text + `,"data":{}`, rpcError},
		{"crash", "Ends the server.", `"code":` + integer + `,"stderr":` + text, s.die},
		{"report", "Describes the process and the request.", ``, report},
		{"count", "Counts its calls in this session.", ``, count},
		{"add_tool", "Adds a tool and announces the change.", `"name":` + text + `,"tool":` + object + `,"notices":` + integer, s.addTool},
		{"elicit", "Asks the user a question.", `"params":` + object, s.elicit},
		{"ask", "Sends the client a request.", `"method":` + text + `,"params":` + object, ask},
		{"regional", "Needs its region mirrored in a header.", `"region":{"type":"string","x-mcp-header":"Region"}`, echo},
	} {
		s.stock[tool.name] = tool.run
		if !s.script.NoStockTools {
			s.define(toolWith(tool.name, tool.description, tool.properties))
		}
	}
	if s.script.Logging {
		s.stock["log"] = log
		s.define(toolWith("log", "Sends a log notice at each level.", `"text":`+text))
	}
	if s.script.Tasks {
		s.stock["job"] = s.startTask
		s.define(jobTool)
	}
	for _, definition := range s.script.Tools {
		s.define(definition)
	}
	for i := range s.script.Generated {
		s.define(Tool(fmt.Sprintf("tool_%04d", i), fmt.Sprintf("Generated tool number %d.", i)))
	}
}

func (s *Server) callTool(c *call) {
	name := c.params.Get("name").Str
	if _, ok := s.definition(name); !ok {
		c.fail(codeInvalidParams, "Unknown tool: "+name)
	} else if run, ok := s.stock[name]; ok {
		run(c)
	} else {
		echo(c)
	}
}

func (c *call) failure(argument string) string {
	return expand(cmp.Or(c.arg(argument).Str, "it went wrong"), c.id, c.request)
}

func echo(c *call) { c.reply(structuredResult(cmp.Or(c.params.Get("arguments").Raw, "{}"))) }

func big(c *call) {
	c.reply(`{"content":[{"type":"text","text":"` + strings.Repeat("x", int(c.arg("bytes").Uint())) + `"}]}`)
}

func count(c *call) {
	c.reply(structuredResult(fmt.Sprintf(`{"count":%d}`, c.session.count.Add(1))))
}

func rpcError(c *call) {
	c.send(errorFrame(c.id, cmp.Or(int(c.arg("code").Int()), codeInternal), c.failure("message"), c.arg("data").Raw))
}

func (s *Server) die(c *call) {
	if s.exit != nil {
		fmt.Fprintln(os.Stderr, c.failure("stderr"))
	}
	s.crash(c, cmp.Or(int(c.arg("code").Int()), 1))
}

func (s *Server) write(c *call) {
	tag := c.arg("tag").Str
	s.script.Journal.record(Write, cmp.Or(tag, "write"))
	switch then := c.arg("then").Str; {
	case then == "":
		c.reply(textResult(cmp.Or(tag, "written")))
	case then == Drop:
		c.drop()
	case then == Crash:
		s.crash(c, 1)
	case then == Hang:
		c.record(Waiting)
		c.await(nil)
	case then == Fail:
		c.reply(failedResult("written, but badly"))
	case then == NullID:
		c.send(errorFrame("null", codeInternal, "lost track of the request", ""))
	case c.post != nil && slices.Contains([]string{EndStream, ResetStream, Resume, ResumeLate, NeverResume}, then):
		s.breakStream(c, then)
	default:
		c.fail(codeInvalidParams, "cannot do this here: "+then)
	}
}

// await reports whether done closed before the client gave up.
func (c *call) await(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-c.ctx.Done():
		if !errors.Is(context.Cause(c.ctx), errStopping) {
			c.record(Cancelled)
		}
		return false
	}
}

func slow(c *call) {
	c.record(Waiting)
	steps := c.arg("steps").Int()
	token := c.params.Get("_meta.progressToken").Raw
	for step := range max(steps, 1) {
		if token != "" && steps > 0 {
			c.send(notificationFrame("notifications/progress", fmt.Sprintf(
				`{"progressToken":%s,"progress":%d,"total":%d,"message":"step %[2]d of %[3]d"}`, token, step+1, steps)))
		}
		elapsed := make(chan struct{})
		if ms := c.arg("ms"); ms.Exists() {
			time.AfterFunc(time.Duration(ms.Int())*time.Millisecond/time.Duration(max(steps, 1)), func() { close(elapsed) })
		}
		if !c.await(elapsed) {
			if c.arg("late").Bool() {
				c.reply(textResult("too late"))
				c.record(LateReply)
			}
			return
		}
	}
	c.reply(textResult("done"))
}

func (s *Server) meet(c *call) {
	if s.awaitOthers(c) {
		c.reply(textResult("met"))
	}
}

// awaitOthers reports whether n calls came to wait together before this one was cancelled.
func (s *Server) awaitOthers(c *call) bool {
	c.record(Waiting)
	released := make(chan struct{})
	s.mu.Lock()
	if s.barrier = append(s.barrier, released); len(s.barrier) >= int(c.arg("n").Int()) {
		for _, waiter := range s.barrier {
			close(waiter)
		}
		s.barrier = nil
	}
	s.mu.Unlock()
	if c.await(released) {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.barrier = slices.DeleteFunc(s.barrier, func(waiter chan struct{}) bool { return waiter == released })
	return false
}

func (s *Server) addTool(c *call) {
	s.define(cmp.Or(c.arg("tool").Raw, Tool(cmp.Or(c.arg("name").Str, "added"), "Added while running.")))
	notices := int64(1)
	if n := c.arg("notices"); n.Exists() {
		notices = n.Int()
	}
	for range notices {
		s.announceChange()
	}
	c.reply(textResult("added"))
}

func report(c *call) {
	r := Report{
		PID: os.Getpid(), ParentPID: os.Getppid(), Group: processGroup(), Args: os.Args[1:],
		Session: c.session.id, RequestID: json.RawMessage(c.id),
	}
	r.Cwd, _ = os.Getwd()
	if c.modern() {
		r.Version, r.Capabilities = c.meta("protocolVersion").Str, json.RawMessage(c.meta("clientCapabilities").Raw)
	} else {
		agreed := c.session.handshake.Load()
		r.Version, r.Capabilities = agreed.version, json.RawMessage(agreed.capabilities)
	}
	if c.request != nil {
		r.URL, r.Headers = c.request.URL.RequestURI(), map[string]string{}
		for name, values := range c.request.Header {
			r.Headers[name] = strings.Join(values, ", ")
		}
	} else {
		r.Env = map[string]string{}
		for _, pair := range os.Environ() {
			name, value, _ := strings.Cut(pair, "=")
			r.Env[name] = value
		}
	}
	c.reply(structuredResult(encode(r)))
}
