package bridge

import (
	"context"
	"errors"
	"strconv"

	"github.com/prime-mcp/prime/host"
)

func (r *request) elicit(ctx context.Context, question host.Elicitation) (host.Answer, error) {
	return r.ask(ctx, "elicit", struct {
		ID id `json:"id"`
		host.Elicitation
	}{r.id, question})
}

// approve has a method of its own, so that no question of a server's can pass for it.
func (r *request) approve(ctx context.Context, call host.Approval) (bool, error) {
	answer, err := r.ask(ctx, "approve", struct {
		ID id `json:"id"`
		host.Approval
	}{r.id, call})
	return answer.Action == host.Accept, err
}

// ask puts a question to the client. It can outlast a cancelled call, so the
// request withdraws its own questions before it replies.
func (r *request) ask(ctx context.Context, method string, question any) (host.Answer, error) {
	answer := make(chan *message, 1)
	questionID, err := r.open(method, question, answer)
	if err != nil {
		return host.Answer{}, err
	}
	select {
	case m := <-answer:
		if m.Error != nil {
			return host.Answer{}, errors.New("the client could not ask: " + m.Error.Message)
		}
		if string(m.Result.Content) == "null" {
			m.Result.Content = nil
		}
		return *m.Result, nil
	case <-ctx.Done():
	}
	r.conn.mu.Lock()
	defer r.conn.mu.Unlock()
	r.conn.withdraw(questionID)
	return host.Answer{}, context.Canceled
}

func (r *request) open(method string, question any, answer chan<- *message) (id, error) {
	c := r.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := r.ctx.Err(); err != nil {
		return "", err
	}
	c.asked++
	questionID := id(`"q` + strconv.Itoa(c.asked) + `"`)
	c.questions[questionID], r.asked = answer, append(r.asked, questionID)
	c.out.post(requestLine(questionID, method, question))
	return questionID, nil
}

// withdraw does nothing to a question that is closed. c.mu must be held.
func (c *conn) withdraw(questionID id) {
	if c.questions[questionID] != nil {
		delete(c.questions, questionID)
		c.out.post(requestLine("", "cancel", Params{ID: questionID}))
	}
}

func (c *conn) answer(m *message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if asker := c.questions[m.ID.key()]; asker != nil {
		delete(c.questions, m.ID.key())
		asker <- m
	}
}
