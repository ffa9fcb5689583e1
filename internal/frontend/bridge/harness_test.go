package bridge_test

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// A peer is the client's end of a real bridge process.
type peer struct {
	*primetest.Process
	t       testing.TB
	in, out *os.File
	lines   *bufio.Reader
	nextID  int
}

func start(t testing.TB, w *primetest.World, flags ...string) *peer {
	t.Helper()
	pipe := func() (r, w *os.File) {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		return r, w
	}
	stdin, in := pipe()
	out, stdout := pipe()
	cmd := w.Command(append([]string{"mcp", "bridge"}, flags...)...)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	p := &peer{Process: w.StartCommand(cmd), t: t, in: in, out: out, lines: bufio.NewReaderSize(out, 64<<10)}
	stdin.Close()
	stdout.Close()
	t.Cleanup(func() {
		in.Close()
		p.Wait().OK()
		out.Close()
	})
	return p
}

func (p *peer) send(format string, args ...any) {
	p.t.Helper()
	_ = p.in.SetDeadline(time.Now().Add(primetest.Patience))
	if _, err := fmt.Fprintf(p.in, format+"\n", args...); err != nil {
		p.t.Fatalf("the bridge does not read: %v\n%s", err, p.Stderr())
	}
}

func (p *peer) next() reply {
	p.t.Helper()
	_ = p.out.SetDeadline(time.Now().Add(primetest.Patience))
	line, err := p.lines.ReadString('\n')
	if err != nil || !gjson.Valid(line) {
		p.t.Fatalf("read %.200q, %v\n%s", line, err, p.Stderr())
	}
	return reply{gjson.Parse(strings.TrimSuffix(line, "\n")), p.t}
}

// ask makes a request whose reply has to be the next line.
func (p *peer) ask(method, params string) reply {
	p.t.Helper()
	p.nextID++
	p.send(`{"id":"ask%d","method":%q,"params":%s}`, p.nextID, method, params)
	return p.next().want("id", fmt.Sprint("ask", p.nextID))
}

func (p *peer) call(connection, tool, arguments string) reply {
	p.t.Helper()
	return p.ask("call", fmt.Sprintf(`{"connection":%q,"tool":%q,"arguments":%s}`, connection, tool, arguments))
}

type reply struct {
	gjson.Result
	t testing.TB
}

// want takes pairs of a path and its value.
func (r reply) want(pairs ...string) reply {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := r.Get(pairs[i]).String(); got != pairs[i+1] {
			r.t.Fatalf("%s = %.200q, want %q, in %.600s", pairs[i], got, pairs[i+1], r.Raw)
		}
	}
	return r
}

func (r reply) wantPart(path, part string) reply {
	r.t.Helper()
	if !strings.Contains(r.Get(path).String(), part) {
		r.t.Fatalf("%s lacks %q in %.600s", path, part, r.Raw)
	}
	return r
}
