//go:build unix

package shared

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

type fields = primetest.Fields

const lostState = "lost its state"

// A world has a lockserver named db, with keepAlive.
type world struct {
	*primetest.World
	t       *testing.T
	journal testserver.Journal
	command []string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{World: primetest.New(t), t: t}
	w.journal = testserver.Journal(w.WriteFile(filepath.Join(w.Home, "journal"), ""))
	w.command = []string{primetest.Build(t, "./internal/testkit/lockserver"), string(w.journal)}
	w.set(fields{"keepAlive": true})
	w.stopLater()
	return w
}

func (w *world) stopLater() {
	stop := w.Command("mcp", "session", "stop")
	w.t.Cleanup(func() { w.StartCommand(stop).Wait().OK() })
}

func (w *world) set(more ...fields) {
	w.SetServer("db", append([]fields{{"command": w.command[0], "args": w.command[1:]}}, more...)...)
}

// dir makes a directory under the home directory.
func (w *world) dir(name string) string {
	return filepath.Dir(w.WriteFile(filepath.Join(w.Home, name, "file"), ""))
}

func (w *world) project(name string) string { return filepath.Dir(w.dir(name + "/.git")) }

// A report is what a lockserver says of itself.
type report struct {
	Count, PID        int
	Dir, Key, Failure string
	Filtered          bool
	primetest.Result  `json:"-"`
}

// wantCount makes a call, which must be the nth that its copy has had.
func (w *world) wantCount(n int) report {
	w.t.Helper()
	r := report{Result: w.MCP("call", "db", "peek").OK()}
	if r.Decode(&r); r.Count != n {
		w.t.Fatalf("this was call %d of its copy, want %d\n%s", r.Count, n, r.Result)
	}
	return r
}

// wantQuiet is wantCount for a call that must come with no notice.
func (w *world) wantQuiet(n int) report {
	w.t.Helper()
	r := w.wantCount(n)
	primetest.WantEqual(w.t, "stderr", r.Stderr, "")
	return r
}

func (w *world) await(event string, n int) {
	w.t.Helper()
	primetest.Eventually(w.t, event, func() bool { return w.journal.Count(event) >= n })
}

func (w *world) wantEvents(event string, n int) {
	w.t.Helper()
	primetest.WantEqual(w.t, event, w.journal.Count(event), n)
}

func (w *world) sessionPID() int {
	var status struct{ PID int }
	w.MCP("session", "status", "--json").OK().Decode(&status)
	return status.PID
}

// A peer speaks JSON-RPC with a bridge or a serve.
type peer struct {
	t      *testing.T
	in     io.WriteCloser
	out    *bufio.Scanner
	lastID int
	// others are the lines that were no reply to the last request.
	others string
}

func (w *world) startPeer(program string, args ...string) *peer {
	cmd := w.Program(program, append([]string{"mcp"}, args...)...)
	in, err := cmd.StdinPipe()
	primetest.Check(w.t, err)
	out, err := cmd.StdoutPipe()
	primetest.Check(w.t, err)
	process := w.StartCommand(cmd)
	w.t.Cleanup(func() { in.Close(); process.Wait() })
	return &peer{t: w.t, in: in, out: bufio.NewScanner(out)}
}

func (w *world) serve(args ...string) *peer { return w.serveFrom(primetest.Binary(w.t), args...) }

func (w *world) serveFrom(program string, args ...string) *peer {
	p := w.startPeer(program, append([]string{"serve"}, args...)...)
	p.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	fmt.Fprintln(p.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return p
}

// request returns the whole reply.
func (p *peer) request(method, params string) string {
	p.t.Helper()
	p.lastID++
	fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", p.lastID, method, params)
	var others strings.Builder
	for p.out.Scan() {
		if line := gjson.Parse(p.out.Text()); line.Get("id").Int() == int64(p.lastID) && !line.Get("method").Exists() {
			p.others = others.String()
			return line.Raw
		}
		others.WriteString(p.out.Text())
	}
	p.t.Fatalf("no reply to %s", method)
	return ""
}

func (p *peer) peek() string { return p.request("tools/call", `{"name":"db__peek","arguments":{}}`) }
