package serve

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/host"
)

// answerTimeout is how long a server's question waits for the client.
const answerTimeout = 15 * time.Minute

// An operation is a request's work at a server: a call, a read or a prompt. Its
// options lead the server's progress and questions to the client that made the request.
type operation func(context.Context, host.CallOptions) (json.RawMessage, error)

// relay runs an operation once. If the request only answers a question, it goes
// on with the operation that asked.
func (c *caller) relay(ctx context.Context, p peer, r round, run operation) (json.RawMessage, error) {
	if r.isAnswer() {
		return c.resume(ctx, p, r)
	}
	if p.modern && p.answersQuestions() {
		return c.startParkable(ctx, p, r, run)
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()

	var opts host.CallOptions
	if p.progressToken != nil {
		opts.Progress = func(update host.Progress) { p.notifyProgress(ctx, update) }
	}
	if p.answersQuestions() {
		opts.Elicit = func(asking context.Context, question host.Elicitation) (host.Answer, error) {
			// Only the request's own context leads the question to its stream.
			ctx, cancel := context.WithTimeout(ctx, answerTimeout)
			defer cancel()
			defer context.AfterFunc(asking, cancel)()
			return c.askLegacy(ctx, p, question), nil
		}
	}
	return run(ctx, opts)
}

func (p peer) notifyProgress(ctx context.Context, update host.Progress) {
	if p.progressToken == nil {
		return
	}
	// If the client has gone, the reply will show that.
	_ = p.session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
		ProgressToken: p.progressToken,
		Progress:      update.Progress,
		Total:         update.Total,
		Message:       update.Message,
	})
}

// askLegacy sends the client a request of its own. The answer is for the server
// to check, so this goes around go-sdk's Elicit, which would check it first.
func (c *caller) askLegacy(ctx context.Context, p peer, question host.Elicitation) host.Answer {
	if !p.canShow(question) {
		return host.Answer{Action: host.Cancel}
	}
	params := questionParams(question)
	if question.URL != "" {
		params.ElicitationID = rand.Text()
	}
	result, err := c.send(ctx, "elicitation/create", &mcp.ServerRequest[*mcp.ElicitParams]{Session: p.session, Params: params})
	if err != nil {
		return host.Answer{Action: host.Cancel}
	}
	return answerOf(result.(*mcp.ElicitResult))
}

func (p peer) canShow(question host.Elicitation) bool {
	if question.URL != "" {
		return p.elicitation.URL != nil
	}
	// A client that names neither mode takes forms.
	return p.elicitation.Form != nil || p.elicitation.URL == nil
}

// questionParams names the connection that asks, since the client can only name prime.
func questionParams(question host.Elicitation) *mcp.ElicitParams {
	message := question.Connection + ": " + question.Message
	if question.URL != "" {
		return &mcp.ElicitParams{Mode: "url", Message: message, URL: question.URL}
	}
	schema := question.Schema
	if schema == nil {
		schema = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return &mcp.ElicitParams{Mode: "form", Message: message, RequestedSchema: schema}
}

func answerOf(result *mcp.ElicitResult) host.Answer {
	answer := host.Answer{Action: host.Action(result.Action)}
	if content, wrapped := unwrap(result.Content); wrapped {
		answer.Content = content
	}
	return answer
}
