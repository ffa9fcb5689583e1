package bridge

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/card"
)

const (
	// A running card is sent this often, for its clock, and sooner on progress.
	cardSlowest = time.Second
	cardFastest = 100 * time.Millisecond
	cardWidth   = 100
)

// A liveCard keeps a client's card of one call up to date.
type liveCard struct {
	request *request
	started time.Time

	mu    sync.Mutex
	call  card.Call
	sent  time.Time
	timer *time.Timer
	done  bool
}

func (r *request) callWithCard() (host.Result, error) {
	card := r.showCard()
	notify := r.opts.Progress
	r.opts.Progress = func(p host.Progress) {
		card.advance(p)
		if notify != nil {
			notify(p)
		}
	}
	answer, err := r.answer(methods[Call.Method])
	result, _ := answer.(host.Result)
	if forwarded, ok := answer.(json.RawMessage); ok {
		result = host.Result(forwarded)
	}
	card.finish(result, err)
	return result, err
}

func (r *request) showCard() *liveCard {
	c := &liveCard{request: r, started: time.Now(), call: card.Call{Connection: r.Connection, Tool: r.Tool, Arguments: r.Arguments}}
	c.mu.Lock()
	defer c.mu.Unlock()
	r.conn.out.update(c.render())
	c.timer = time.AfterFunc(cardSlowest, c.refresh)
	return c
}

func (c *liveCard) advance(p host.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.call.Progress, c.call.Total, c.call.Message = p.Progress, p.Total, p.Message
	c.timer.Reset(cardFastest - time.Since(c.sent))
}

func (c *liveCard) refresh() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.done {
		c.request.conn.out.update(c.render())
		c.timer.Reset(cardSlowest)
	}
}

func (c *liveCard) finish(result host.Result, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timer.Stop()
	c.done, c.call.Result = true, json.RawMessage(result)
	if err != nil {
		c.call.Failure = err.Error()
		if hint := asFailure(err).Data.Hint; hint != "" {
			c.call.Failure += "\n" + hint
		}
	}
	c.request.conn.out.post(c.render())
}

func (c *liveCard) render() line {
	c.sent = time.Now()
	c.call.Elapsed = c.sent.Sub(c.started)
	now := card.New(c.call)
	return requestLine("", "card", struct {
		ID   id     `json:"id"`
		Done bool   `json:"done"`
		Text string `json:"text"`
		HTML string `json:"html"`
	}{c.request.id, c.done, now.Terminal(cardWidth, false), now.HTML()})
}
