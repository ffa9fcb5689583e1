package faults

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
	"github.com/prime-mcp/prime/plugins/builtin"
)

type (
	script = testserver.Script
	fields = primetest.Fields
)

// name is what every test calls the server it is about.
const name = "srv"

// secretValue looks like no known token, so only knowing it can hide it.
const secretValue = "quiet-otter-in-a-teapot"

// A wire is one way to reach a server: a transport, an era and a reply format.
type wire struct {
	transport string
	era       testserver.Era
	events    bool
}

var (
	stdio2025  = wire{"stdio", testserver.Legacy, false}
	stdio2026  = wire{"stdio", testserver.Modern, false}
	json2025   = wire{"http", testserver.Legacy, false}
	json2026   = wire{"http", testserver.Modern, false}
	events2025 = wire{"http", testserver.Legacy, true}
	events2026 = wire{"http", testserver.Modern, true}
	olderSSE   = wire{"sse", testserver.Legacy, false}

	everyWire  = []wire{stdio2025, stdio2026, json2025, json2026, events2025, events2026, olderSSE}
	streamable = []wire{json2025, json2026}
	overHTTP   = []wire{json2025, json2026, olderSSE}
	// readers has one wire for each way that a message is read.
	readers = []wire{stdio2025, json2026, events2025, olderSSE}
)

func (v wire) String() string {
	if v.events {
		return v.transport + "-events-" + string(v.era)
	}
	return v.transport + "-" + string(v.era)
}

// A scene is a world with one server in it.
type scene struct {
	*primetest.World
	t      *testing.T
	wire   wire
	server *primetest.Server
	entry  fields
}

// newScene makes t parallel, and returns an empty scene for it.
func newScene(t *testing.T, v wire) *scene {
	t.Parallel()
	return &scene{World: primetest.New(t), t: t, wire: v}
}

// on runs test once for each wire.
func on(t *testing.T, wires []wire, test func(*testing.T, *scene)) {
	t.Parallel()
	for _, v := range wires {
		t.Run(v.String(), func(t *testing.T) { test(t, newScene(t, v)) })
	}
}

// each runs test once for each named case.
func each[C any](t *testing.T, cases map[string]C, test func(*testing.T, C)) {
	t.Parallel()
	for label, c := range cases {
		t.Run(label, func(t *testing.T) { test(t, c) })
	}
}

// serve saves a server that follows sc on the scene's wire.
func (s *scene) serve(sc script, extra ...fields) *primetest.Server {
	sc.Era, sc.HTTP.SSE = s.wire.era, s.wire.events
	if s.wire.transport == "stdio" {
		s.server = s.Stdio(sc)
	} else {
		s.server = s.HTTP(sc)
	}
	s.entry = s.server.Fields()
	if s.wire == olderSSE {
		s.entry = fields{"type": "sse", "url": s.server.SSEURL}
	}
	s.set(extra...)
	return s.server
}

// set saves the server again, with other extra fields.
func (s *scene) set(extra ...fields) { s.SetServer(name, append([]fields{s.entry}, extra...)...) }

func (s *scene) call(args ...string) primetest.Result {
	s.t.Helper()
	return s.startCall(args...).Wait()
}

func (s *scene) startCall(args ...string) *primetest.Process {
	s.t.Helper()
	return s.Start(append([]string{"mcp", "call", name}, args...)...)
}

func (s *scene) tools() primetest.Result {
	s.t.Helper()
	return s.Run("mcp", "tools", name, "--json")
}

func (s *scene) toolNames() string {
	s.t.Helper()
	var tools []struct{ Name string }
	s.tools().OK().Decode(&tools)
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func (s *scene) report() (r testserver.Report) {
	s.t.Helper()
	s.call("report").OK().Decode(&r)
	return r
}

func (s *scene) wantStatus(want host.Status) {
	s.t.Helper()
	var row host.Connection
	s.Run("mcp", "get", name, "--json").OK().Decode(&row)
	primetest.WantEqual(s.t, "status", row.Status, want)
}

// A live host keeps its connection between calls.
type live struct {
	*host.Host
	t   *testing.T
	ctx context.Context
}

func (s *scene) live() live {
	s.t.Helper()
	return s.liveWith(primetest.Binary(s.t))
}

// liveWith returns a host that runs executable as its built-in plugins.
func (s *scene) liveWith(executable string) live {
	s.t.Helper()
	h, err := host.New(&host.Options{AgentDir: s.AgentDir, Builtins: builtin.Infos(), Executable: executable})
	if err != nil {
		s.t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), primetest.Patience)
	s.t.Cleanup(cancel)
	s.t.Cleanup(func() { h.Close() })
	return live{h.For(host.Caller{Dir: s.Dir, Env: s.Environ()}), s.t, ctx}
}

func (l live) try(tool, arguments string) error {
	_, err := l.Call(l.ctx, name, tool, json.RawMessage(arguments), nil)
	return err
}

// start makes a call in the background.
func (l live) start(tool, arguments string) <-chan error {
	done := make(chan error, 1)
	go func() { done <- l.try(tool, arguments) }()
	return done
}

func (l live) call(tool, arguments string) host.Result {
	l.t.Helper()
	result, err := l.Call(l.ctx, name, tool, json.RawMessage(arguments), nil)
	if err != nil {
		l.t.Fatalf("calling %s: %v", tool, err)
	}
	return result
}

// wantCount calls count, whose answer shows whether the session was kept.
func (l live) wantCount(want int) {
	l.t.Helper()
	var got struct{ Count int }
	primetest.Decode(l.t, l.call("count", "{}").Structured(), &got)
	primetest.WantEqual(l.t, "calls counted in this session", got.Count, want)
}

func (l live) report() (r testserver.Report) {
	l.t.Helper()
	primetest.Decode(l.t, l.call("report", "{}").Structured(), &r)
	return r
}

func (l live) lists(tool string) bool {
	l.t.Helper()
	tools, err := l.Tools(l.ctx, name)
	if err != nil {
		l.t.Fatal(err)
	}
	return slices.ContainsFunc(tools, func(listed host.Tool) bool { return listed.Name() == tool })
}

func wantError(t *testing.T, err error, code host.Code, parts ...string) host.Error {
	t.Helper()
	failure, ok := errors.AsType[*host.Error](err)
	if !ok {
		t.Fatalf("got %v, want an error with code %s", err, code)
	}
	if failure.Code != code {
		t.Errorf("got code %s, want %s: %v", failure.Code, code, err)
	}
	primetest.WantContains(t, failure.Message+"\n"+failure.Hint, parts...)
	return *failure
}

func faults(list ...testserver.Fault) script { return script{HTTP: testserver.HTTP{Faults: list}} }
