package windows

import (
	"os"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// stubborn is a server that, like its child, ends only by force.
var stubborn = testserver.Script{Stdio: testserver.Stdio{IgnoreEOF: true, StubbornChild: true}}

func TestNothingOutlivesTheHost(t *testing.T) {
	w := primetest.New(t)
	server := w.AddStdio("db", stubborn)
	host := w.Start("mcp", "call", "db", "slow")
	server.Await(testserver.Waiting, 1)
	server.Await(testserver.ChildStarted, 1)
	if found := w.Processes(); len(found) < 4 {
		t.Fatalf("want the host, its plugin, the server and its child, got %v", found)
	}
	host.Kill()
	w.WantNoProcesses()
}

func TestNothingOutlivesACommand(t *testing.T) {
	w := primetest.New(t)
	w.AddStdio("db", stubborn)
	w.MCP("call", "db", "say", "text=hello").OK().WantStdout("hello")
	w.WantNoProcesses()
}

func TestAServerIsToldToEnd(t *testing.T) {
	w := primetest.New(t)
	server := w.AddStdio("db", testserver.Script{})
	w.MCP("tools", "db").OK()
	server.WantCount(testserver.CleanExit, 1)
}

func TestKeepAlive(t *testing.T) {
	w := primetest.New(t)
	server := w.AddStdio("db", stubborn, primetest.Fields{"keepAlive": true})
	var calls []*primetest.Process
	for range 4 {
		calls = append(calls, w.Start("mcp", "call", "db", "count"))
	}
	for _, call := range calls {
		call.Wait().OK()
	}
	var reply struct{ Count int }
	w.MCP("call", "db", "count").OK().Decode(&reply)
	primetest.WantEqual(t, "the count", reply.Count, 5)
	server.WantCount(testserver.Started, 1)

	// A session that is terminated takes its servers along, and is replaced.
	var status struct {
		PID    int
		Socket string
	}
	w.MCP("session", "status", "--json").OK().Decode(&status)
	if !strings.HasPrefix(status.Socket, `\\.\pipe\`) {
		t.Errorf("the session is at %q", status.Socket)
	}
	session, err := os.FindProcess(status.PID)
	primetest.Check(t, err)
	primetest.Check(t, session.Kill())
	w.WantNoProcesses()
	w.MCP("call", "db", "count").OK().Decode(&reply)
	primetest.WantEqual(t, "the count in a new session", reply.Count, 1)
	w.MCP("session", "stop").OK()
}
