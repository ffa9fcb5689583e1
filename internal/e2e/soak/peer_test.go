package soak

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// A peer is a caller's JSON-RPC connection to a bridge, a session or serve.
type peer struct {
	soak   *soak
	caller *caller
	// process is nil for a session, which belongs to no caller.
	process *primetest.Process
	input   io.WriteCloser
	gone    chan struct{}

	writing sync.Mutex
	lastID  atomic.Int64
	waiting sync.Map // request id to *request
}

type request struct {
	params string
	reply  chan gjson.Result
	// notices is complete once the reply has come.
	notices []string
}

func (s *soak) newPeer(c *caller, input io.WriteCloser, output io.ReadCloser) *peer {
	p := &peer{soak: s, caller: c, input: input, gone: make(chan struct{})}
	s.Cleanup(func() {
		output.Close()
		<-p.gone
	})
	go func() {
		defer close(p.gone)
		defer output.Close()
		lines := bufio.NewScanner(output)
		for lines.Scan() {
			p.receive(lines.Text())
		}
	}()
	return p
}

func (p *peer) receive(line string) {
	p.soak.wantNoSecret("a message to "+p.caller.name, line)
	message := gjson.Parse(line)
	switch method := message.Get("method").Str; method {
	case "":
		if waiter, ok := p.waiting.LoadAndDelete(message.Get("id").Int()); ok {
			waiter.(*request).reply <- message
		}
	case "warning":
		if waiter, ok := p.waiting.Load(message.Get("params.id").Int()); ok {
			waiter.(*request).notices = append(waiter.(*request).notices, message.Get("params.message").Str)
		}
	case "elicit", "elicitation/create":
		go p.answer(message)
	}
}

func (p *peer) answer(question gjson.Result) {
	text := question.Get("params.message").Str
	if _, own, ok := strings.Cut(text, ": "); ok && p.caller.route == serve {
		text = own // serve puts the connection's id first.
	}
	// The bridge also says which of the caller's requests the question is about.
	waiter, named := p.waiting.Load(question.Get("params.id").Int())
	if named && !strings.Contains(waiter.(*request).params, `"`+text+`"`) {
		p.soak.broken("the question %s came with the call %s", text, waiter.(*request).params)
	}
	p.send(fmt.Sprintf(`"id":%s,"result":{"action":"accept","content":%s}`, question.Get("id").Raw, p.soak.answerFor(p.caller, text)))
}

func (p *peer) send(members string) {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, _ = io.WriteString(p.input, `{"jsonrpc":"2.0",`+members+"}\n") // The reader sees the host go.
}

// request returns the reply, which does not exist if the host went first.
func (p *peer) request(method, params string) gjson.Result {
	reply, _ := p.requestWithNotices(method, params)
	return reply
}

func (p *peer) requestWithNotices(method, params string) (gjson.Result, []string) {
	const limit = 3 * longStop
	id, r := p.lastID.Add(1), &request{params: params, reply: make(chan gjson.Result, 1)}
	p.waiting.Store(id, r)
	p.send(fmt.Sprintf(`"id":%d,"method":%q,"params":%s`, id, method, params))
	select {
	case reply := <-r.reply:
		return reply, r.notices
	case <-p.gone:
	case <-p.soak.Context().Done():
	case <-time.After(limit):
		p.soak.broken("%s got no reply to %s within %s", p.caller.name, params, limit)
	}
	return gjson.Result{}, nil
}
