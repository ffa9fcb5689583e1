package tui

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/params"
)

func (t *task) elicit(ctx context.Context, question host.Elicitation) (host.Answer, error) {
	return t.awaitAnswer(ctx, func(reply func(host.Answer)) { t.askUser(question, reply) })
}

func (t *task) approve(ctx context.Context, call host.Approval) (bool, error) {
	answer, err := t.awaitAnswer(ctx, func(reply func(host.Answer)) {
		d := t.askApproval(call, action{"Allow", func() { reply(host.Answer{Action: host.Accept}) }})
		d.leave().do = func() { reply(host.Answer{Action: host.Cancel}) }
	})
	return answer.Action == host.Accept, err
}

func (s *screen) askApproval(call host.Approval, actions ...action) *dialog {
	return s.confirm("Allow this call?", func(out *sheet) { out.text(out.plain, call.Text()) }, actions...)
}

// awaitAnswer has ask put a question on a page above the task, and waits for the
// answer. It runs on the call's goroutine.
func (t *task) awaitAnswer(ctx context.Context, ask func(reply func(host.Answer))) (host.Answer, error) {
	t.asking.Lock()
	defer t.asking.Unlock()
	answered := make(chan host.Answer, 1)
	t.send(event(func() {
		if t.top() != page(t) {
			answered <- host.Answer{Action: host.Cancel} // The user has left the call.
			return
		}
		ask(func(answer host.Answer) {
			t.closeQuestion()
			answered <- answer
		})
	}))
	select {
	case answer := <-answered:
		return answer, nil
	case <-ctx.Done():
		t.send(event(t.closeQuestion))
		return host.Answer{}, ctx.Err()
	}
}

func (t *task) closeQuestion() {
	if i := slices.Index(t.pages, page(t)); i >= 0 {
		t.pages = t.pages[:i+1]
	}
}

func (s *screen) askUser(question host.Elicitation, reply func(host.Answer)) {
	title := question.Connection + " asks"
	accept := func(content json.RawMessage) { reply(host.Answer{Action: host.Accept, Content: content}) }
	writeMessage := func(out *sheet) {
		// The bar keeps the server's words from passing for ours.
		for _, line := range wrap(shorten(strings.TrimSpace(question.Message)), min(out.width, proseWidth)-2) {
			out.row(out.line.Styled("│ ") + line)
		}
	}
	write := func(out *sheet) {
		writeMessage(out)
		if question.URL != "" {
			out.gap()
			out.link(question.URL)
		}
	}
	decline := action{"Decline", func() { reply(host.Answer{Action: host.Decline}) }}

	var d *dialog
	schema := params.Parse(question.Schema)
	switch {
	case question.URL != "":
		d = s.confirm(title, write, action{"Open in browser", func() {
			s.openBrowser(question.URL)
			s.show(title, write, action{"I have finished there", func() { accept(nil) }})
		}}, decline)
	case len(schema.Properties()) > 0:
		f := s.schemaForm(title, "send", schema, accept)
		f.write = writeMessage
		d = s.ask(title, write, action{"Answer", func() { s.open(f) }}, decline)
	default:
		d = s.confirm(title, write, action{"Accept", func() { accept(json.RawMessage("{}")) }}, decline)
	}
	d.leave().do = func() { reply(host.Answer{Action: host.Cancel}) }
}

func (s *screen) openBrowser(url string) {
	if err := s.host.OpenBrowser(url); err != nil {
		s.notice = notice{s.theme.bad, "Cannot open a browser: " + err.Error()}
	}
}
