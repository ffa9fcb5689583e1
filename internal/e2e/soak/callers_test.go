package soak

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/plugins/builtin"
)

const userVariable, keyVariable = "SOAK_USER", "SOAK_API_KEY"

// A route is how a caller reaches a host.
type route string

const (
	bridge   route = "bridge"
	session  route = "session"
	serve    route = "serve"
	embedded route = "embedded"
)

// A caller is one user's program, with an environment of its own.
type caller struct {
	name   string
	route  route
	env    map[string]string
	hasKey bool
	// peer is replaced when its host is. An embedded caller has none.
	peer atomic.Pointer[peer]
	host *host.Host
}

func (c *caller) environ() []string {
	var environ []string
	for name, value := range c.env {
		environ = append(environ, name+"="+value)
	}
	return environ
}

func (s *soak) startCallers() {
	var err error
	s.embedded, err = host.New(&host.Options{AgentDir: s.world.AgentDir, Builtins: builtin.Infos(), Executable: primetest.Binary(s), Shared: true})
	primetest.Check(s, err)
	s.Cleanup(func() { _ = s.embedded.Close() })

	for i, route := range []route{bridge, bridge, session, session, session, serve, serve, embedded, embedded} {
		c := &caller{name: fmt.Sprint(route, i), route: route, env: maps.Clone(s.world.Env)}
		c.env[userVariable] = c.name
		// One caller in the session lacks a variable, which must trouble only itself.
		c.hasKey = route != session || len(s.callersThrough(session)) > 0
		if c.hasKey {
			c.env[keyVariable] = keyPrefix + c.name
		}
		s.callers = append(s.callers, c)
	}
	s.startSession()
	s.Cleanup(func() { s.world.MCP("session", "stop") })
	for _, c := range s.callersThrough(bridge, serve) {
		s.startHost(c)
	}
	for _, c := range s.callersThrough(embedded) {
		c.host = s.embedded.For(host.Caller{Dir: s.world.Dir, Env: c.environ(), Elicitation: true, Warn: func(message string) {
			s.wantNoSecret("a warning", message)
		}})
	}
}

func (s *soak) callersThrough(routes ...route) []*caller {
	return slices.DeleteFunc(slices.Clone(s.callers), func(c *caller) bool { return !slices.Contains(routes, c.route) })
}

// startHost gives c a new bridge or serve process, and returns the one that it had.
func (s *soak) startHost(c *caller) (old *peer) {
	output, theirs, err := os.Pipe()
	primetest.Check(s, err)
	cmd := s.world.Command("mcp", string(c.route))
	cmd.Env, cmd.Stdout = c.environ(), theirs
	input, err := cmd.StdinPipe()
	primetest.Check(s, err)
	p := s.newPeer(c, input, output)
	p.process = s.world.StartCommand(cmd)
	theirs.Close()
	s.greet(p)
	return c.peer.Swap(p)
}

// startSession starts a session, and connects its callers.
func (s *soak) startSession() {
	var status struct {
		PID    int
		Socket string
	}
	s.world.MCP("session", "start", "--idle", "24h", "--json").OK().Decode(&status)
	s.sessionPID = status.PID
	for _, c := range s.callersThrough(session) {
		conn, err := net.Dial("unix", status.Socket)
		primetest.Check(s, err)
		p := s.newPeer(c, conn, conn)
		s.greet(p)
		c.peer.Store(p)
	}
}

func (s *soak) greet(p *peer) {
	var reply gjson.Result
	if p.caller.route == serve {
		reply = p.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"soak","version":"1"}}`)
		p.send(`"method":"notifications/initialized"`)
	} else {
		env, _ := json.Marshal(p.caller.env)
		reply = p.request("hello", fmt.Sprintf(`{"protocol":1,"caller":{"dir":%q,"env":%s,"elicitation":true}}`, s.world.Dir, env))
	}
	if !reply.Get("result").Exists() {
		s.Fatalf("%s was not greeted: %s", p.caller.name, reply)
	}
}

func (s *soak) stopCallers() {
	for _, c := range s.callersThrough(bridge, serve) {
		p := c.peer.Load()
		_ = p.input.Close()
		p.process.Wait().OK().WantNowhere(planted)
	}
	s.world.MCP("session", "stop").OK()
	primetest.Check(s, s.embedded.Close())
}

// The codes of outcomes that are no host.Code.
const (
	codeOK       = "ok"
	codeHostGone = "nothing, as their host ended"
	codeNotRun   = "by serve that they did not run"
	codeMayRun   = "by serve that they may have run"
)

// An outcome is a result, or the code and text of a failure.
type outcome struct {
	code   string
	result gjson.Result
	text   string
}

func (s *soak) call(c *caller, id, tool, arguments string) outcome {
	switch c.route {
	case embedded:
		return s.callEmbedded(c, id, tool, arguments)
	case serve:
		return fromServe(c.peer.Load().request("tools/call", fmt.Sprintf(`{"name":"%s__%s","arguments":%s}`, id, tool, arguments)))
	}
	reply := c.peer.Load().request("call", fmt.Sprintf(`{"connection":%q,"tool":%q,"arguments":%s,"elicit":true}`, id, tool, arguments))
	switch {
	case !reply.Exists():
		return outcome{code: codeHostGone}
	case reply.Get("error").Exists():
		return outcome{code: reply.Get("error.data.code").Str, text: reply.Get("error.message").Str}
	}
	return outcome{code: codeOK, result: reply.Get("result")}
}

// fromServe reads a reply as a model would.
func fromServe(reply gjson.Result) outcome {
	text := reply.Get("result.content.0.text").Str
	switch {
	case !reply.Exists():
		return outcome{code: codeHostGone}
	case reply.Get("error").Exists():
		return outcome{code: codeNotRun, text: reply.Get("error.message").Str}
	case strings.Contains(text, "did not run"):
		return outcome{code: codeNotRun, text: text}
	case strings.Contains(text, "may have run"):
		return outcome{code: codeMayRun, text: text}
	}
	return outcome{code: codeOK, result: reply.Get("result")}
}

func (s *soak) callEmbedded(c *caller, id, tool, arguments string) outcome {
	result, err := c.host.Call(s.Context(), id, tool, []byte(arguments), &host.CallOptions{
		Elicit: func(_ context.Context, question host.Elicitation) (host.Answer, error) {
			return host.Answer{Action: "accept", Content: []byte(s.answerFor(c, question.Message))}, nil
		},
	})
	if e, ok := errors.AsType[*host.Error](err); ok {
		s.wantNoSecret("an error", fmt.Sprintf("%s %s %s", e.Message, e.Hint, e.RPCData))
		return outcome{code: string(e.Code), text: e.Message}
	}
	return outcome{code: codeOK, result: gjson.ParseBytes(result)}
}
