package plugins

import (
	"testing"
	"time"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// maxErrorBytes is more than any error may print, and far less than a flood.
const maxErrorBytes = 16 << 10

// troubledWorld has one host with two connections: db, which uses the plugin
// acme, and bystander, whose server has been called once.
func troubledWorld(t *testing.T, sort string, flags ...string) (world, testserver.Journal) {
	w := newWorld(t)
	w.install(sort, "acme")
	var journal testserver.Journal
	if sort == "tcp" {
		var url string
		url, journal = w.tcpServer()
		w.MCP(append([]string{"add", "db", "--transport", "acme", "--option", "url=" + url}, flags...)...).OK()
	} else {
		journal = w.addKeyed("db", flags...).Journal
	}
	w.AddStdio("bystander", testserver.Script{})
	w.StartSession()
	w.MCP("call", "bystander", "count").OK()
	return w, journal
}

func (w world) wantBounded(result primetest.Result) {
	w.t.Helper()
	if len(result.Stderr) > maxErrorBytes {
		w.t.Errorf("the error has %d bytes", len(result.Stderr))
	}
}

// wantBystanderUntouched checks that its server has kept its state.
func (w world) wantBystanderUntouched() {
	w.t.Helper()
	var result struct{ Count int }
	if w.MCP("call", "bystander", "count").OK().Decode(&result); result.Count != 2 {
		w.t.Errorf("the bystander counts %d, want 2", result.Count)
	}
}

func TestPluginThatFailsBeforeACallIsNamed(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	soon := []string{"--startup-timeout-ms", "1000"}
	for _, c := range []struct {
		sort, fault, message string
		flags                []string
	}{
		{"tcp", "prints", "Welcome to my plugin!", nil},
		{"key", "prints", "before its handshake", nil},
		{"tcp", "exits", "cannot find my licence", nil},
		{"tcp", "hangs", "did not finish starting", soon},
		{"key", "hangs", "in time", soon},
		{"key", "freezes", "startupTimeoutMs", soon},
		{"key", "panics", "the fixture tripped", nil},
		{"key", "floods-and-exits", "exit status 3", nil},
		{"key", "bad-state", "broke the contract", nil},
	} {
		t.Run(c.sort+"/"+c.fault, func(t *testing.T) {
			w, journal := troubledWorld(t, c.sort, c.flags...)
			w.setFault("acme", c.fault)
			w.wantBounded(w.MCP("call", "db", "write").WantExit(7).WantStderr("db: ", "plugin acme", c.message))
			if n := journal.Count(testserver.Write); n != 0 {
				t.Errorf("the write ran %d times", n)
			}
			w.wantBystanderUntouched()
		})
	}
}

func TestTransportThatFailsInACallDoesNotReplayIt(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	for _, c := range []struct {
		fault, message string
		flags          []string
	}{
		{"panics", "the fixture tripped", nil},
		{"floods-and-exits", "exit status 3", nil},
		{"freezes", "stopped responding", []string{"--call-timeout-ms", "3000"}},
	} {
		t.Run(c.fault, func(t *testing.T) {
			w, journal := troubledWorld(t, "tcp", c.flags...)
			w.MCP("tools", "db").OK() // A link that was already open is the one worth retrying.
			w.setFault("acme", c.fault)
			w.wantBounded(w.MCP("call", "db", "write", "then=hang").WantExit(8).WantStderr("plugin acme", c.message, "outcome is unknown"))
			w.wantBystanderUntouched()

			w.setFault("acme", "")
			w.MCP("call", "db", "echo").OK()
			primetest.Eventually(t, "the write", func() bool { return journal.Count(testserver.Write) > 0 })
			if n := journal.Count(testserver.Write); n != 1 {
				t.Errorf("the write ran %d times", n)
			}
		})
	}
}

func TestAuthPluginThatPanicsInACallIsStartedAgain(t *testing.T) {
	w, journal := troubledWorld(t, "key")
	w.MCP("tools", "db").OK()
	w.setFault("acme", "panics")
	w.wantBounded(w.MCP("call", "db", "write").WantExit(7).WantStderr("plugin acme", "the fixture tripped"))
	w.wantBystanderUntouched()
	w.setFault("acme", "")
	w.MCP("call", "db", "write").OK()
	if n := journal.Count(testserver.Write); n != 1 {
		t.Errorf("the write ran %d times, want only the second", n)
	}
}

func TestNonsenseIsAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"nonsense", "garbles"} {
		t.Run(fault, func(t *testing.T) {
			w, _ := troubledWorld(t, "tcp")
			w.setFault("acme", fault)
			w.MCP("tools", "db").OK()
			w.wantBounded(w.MCP("call", "db", "write").WantExit(8).WantStderr("plugin acme", "outcome is unknown"))
			if calls := w.recorded("acme.calls"); len(calls) != 1 {
				t.Errorf("the plugin got the call %d times", len(calls))
			}
			w.wantBystanderUntouched()
		})
	}
}

func TestFloodFailsNoCallAndIsThinnedInTheLog(t *testing.T) {
	w := newWorld(t)
	w.install("tcp", "acme")
	url, _ := w.tcpServer()
	w.MCP("add", "db", "--transport", "acme", "--option", "url="+url).OK()
	w.setFault("acme", "floods")
	w.MCP("call", "db", "echo").OK().WantNowhere("noise")
	logged := w.MCP("call", "db", "echo", "--log-level", "debug").OK().WantStderr("db.acme: the plugin logs too much")
	if len(logged.Stderr) > 4<<20 {
		t.Errorf("the log has %d bytes", len(logged.Stderr))
	}
}

func TestCrashLoopBacksOff(t *testing.T) {
	primetest.Slow(t)
	t.Parallel()
	for _, c := range []struct {
		name, sort, fault string
		open              bool
		exit              int
	}{
		{"transport at start", "tcp", "exits", false, 7},
		{"transport in a call", "tcp", "panics", true, 8},
		{"auth at start", "key", "exits", false, 7},
		{"auth at its first use", "key", "panics", false, 7},
		{"auth on an open link", "key", "panics", true, 7},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, _ := troubledWorld(t, c.sort)
			if c.open {
				w.MCP("tools", "db").OK()
			}
			w.setFault("acme", c.fault)
			before := len(w.recorded("acme.starts"))
			const crashes, pause = 5, time.Second
			for range crashes {
				w.MCP("call", "db", "write", "then=hang").WantExit(c.exit)
			}
			if starts := len(w.recorded("acme.starts")) - before; starts > crashes {
				t.Errorf("%d calls started the plugin %d times", crashes, starts)
			}

			// A lower bound, which a slow machine cannot miss.
			w.setFault("acme", "")
			began := time.Now()
			w.MCP("call", "db", "echo").OK()
			if waited := time.Since(began); waited < pause {
				t.Errorf("after %d crashes it was started again within %v", crashes, waited)
			}
			w.wantBystanderUntouched()
		})
	}
}
