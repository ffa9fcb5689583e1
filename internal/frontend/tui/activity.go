package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

const (
	// The activity view shows the latest calls of the last day. The shell has the whole log.
	activityAge, maxActivity = 24 * time.Hour, 2000
)

// pending is what waits for the user.
type pending struct {
	approvals []host.Approval
	reviews   []*host.Review
	// revision is the host's when the reviews were read. They take a pass over every listing.
	revision string
}

func (p *pending) reload(h *host.Host) {
	p.approvals = h.Approvals()
	if revision := h.Revision(); revision != p.revision {
		reviews, _ := h.Reviews() // The list shows what is wrong with the files.
		p.reviews, p.revision = slices.DeleteFunc(reviews, func(r *host.Review) bool { return !r.Waits() }), revision
	}
}

func (p *pending) count() int { return len(p.approvals) + len(p.reviews) }

// activity is the page of what waits for the user, and below that the log, newest first.
type activity struct {
	*screen
	picker[happening]
	calls []host.LogEntry
	stop  context.CancelFunc
}

// A happening is one row of the activity page.
type happening struct {
	key               string
	when              time.Time
	state, what, whom string
	waits             bool
	open              action
}

func (s *screen) openActivity() {
	ctx, stop := context.WithCancel(s.ctx)
	a := &activity{screen: s, stop: stop}
	a.find = a.findRows
	s.open(a)
	s.refresh()
	s.running.Go(func() {
		err := s.host.FollowLog(ctx, host.LogQuery{Since: time.Now().Add(-activityAge)}, func(calls []host.LogEntry) error {
			if len(calls) > 0 {
				s.send(event(func() { a.add(calls) }))
			}
			return nil
		})
		if err != nil {
			s.send(event(func() { s.notice = notice{s.theme.bad, err.Error()} }))
		}
	})
}

func (a *activity) add(calls []host.LogEntry) {
	a.calls = append(a.calls, calls...)
	a.calls = a.calls[max(0, len(a.calls)-maxActivity):]
	a.pending.reload(a.host) // A call that was refused may now be waiting.
	a.reload()
}

// reload keeps the selection on its row, unless it was following the newest.
func (a *activity) reload() {
	selected, _ := a.current()
	following := a.selected == 0 && !selected.waits
	a.search()
	if !following {
		a.selected = max(0, slices.IndexFunc(a.items, func(h happening) bool { return h.key == selected.key }))
	}
}

func (a *activity) findRows(text string) (rows []happening) {
	for _, call := range a.pending.approvals {
		rows = append(rows, happening{
			key: call.ID, when: call.Time, state: "approve?", what: call.Connection + " " + call.Tool, whom: caller(call.Client, call.Dir),
			waits: true, open: action{"answer", func() { a.answer(call) }},
		})
	}
	for _, r := range a.pending.reviews {
		rows = append(rows, happening{
			key: "review " + r.Connection, state: "review?", what: r.Connection + " has " + termtext.Count(len(r.Changes), "change"),
			waits: true, open: action{"review", func() { a.reviewChanges(r) }},
		})
	}
	for _, call := range slices.Backward(a.calls) {
		rows = append(rows, happening{
			key: call.ID, when: call.Time, state: string(call.Outcome), what: call.Connection + " " + call.Tool, whom: caller(call.Client, call.Dir),
			open: action{"details", func() { a.show(call.Connection+" · "+call.Tool, func(out *sheet) { out.loggedCall(call) }) }},
		})
	}
	words := strings.Fields(strings.ToLower(text))
	return slices.DeleteFunc(rows, func(h happening) bool {
		line := strings.ToLower(h.state + " " + h.what + " " + h.whom)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) })
	})
}

func caller(client, dir string) string {
	return cmp.Or(client, "a program") + " in " + tilde.Shorten(dir)
}

func (a *activity) answer(call host.Approval) {
	a.askApproval(call,
		a.settle("Allow", "Approved. Its caller can make that call once, within 15 minutes.", func(ctx context.Context) error { return a.host.Approve(ctx, call) }),
		a.settle("Deny", "Denied.", func(ctx context.Context) error { return a.host.Deny(ctx, call) }))
}

func (a *activity) reviewChanges(r *host.Review) {
	a.confirm("Accept these changes to "+r.Connection+"?", func(out *sheet) { out.changes(r.Changes) },
		a.settle("Accept", "Accepted.", func(ctx context.Context) error { return a.host.AcceptReview(ctx, r) }))
}

// settle is a dialog's action that saves an answer, and returns to the activity page.
func (a *activity) settle(label, success string, save func(context.Context) error) action {
	return action{label, func() {
		a.back()
		a.startHere(label, "Saving", func(ctx context.Context, _ *task) outcome {
			return outcome{err: save(ctx), success: success, next: a.refresh}
		})
	}}
}

func (a *activity) update(msg tea.Msg) tea.Cmd {
	if selected, found := a.current(); found && keyName(msg) == "enter" {
		selected.open.do()
	} else if a.take(msg) {
		a.stop()
		a.back()
	}
	return nil
}

func (a *activity) draw(width, height int) frame {
	position := fmt.Sprintf("%d waiting · %s", a.pending.count(), termtext.Count(len(a.calls), "call"))
	header, cursor := a.query.searchLine(a.theme, "Activity", "filter by tool, caller or outcome", position, width)
	f := frame{lines: []string{header, a.rule(width)}, cursor: cursor, keys: []keyHint{a.escape("back"), {"↑↓", "move"}}}
	selected, found := a.current()
	if !found {
		f.lines = append(f.lines, "", margin+"No such call in the last day. New ones show here as they end.")
		return f
	}
	for i, h := range a.window(height - 2) {
		f.lines = append(f.lines, a.drawRow(i, h, width))
	}
	f.keys = slices.Insert(f.keys, 0, keyHint{"enter", selected.open.label})
	return f
}

func (a *activity) drawRow(i int, h happening, width int) string {
	const timeWidth, stateWidth = 9, 11
	t, when := a.theme, ""
	if !h.when.IsZero() {
		when = h.when.Local().Format(time.TimeOnly)
	}
	state := t.bad
	switch {
	case h.waits:
		state = t.selected
	case h.state == string(host.OutcomeOK):
		state = t.good
	case h.state == string(host.OutcomeRefused), h.state == string(host.OutcomeUnknown):
		state = t.warning
	}
	edge, name := a.marks(t, i)
	return edge + t.muted.Styled(pad(when, timeWidth)) + state.Styled(pad(termtext.Line(h.state), stateWidth)) +
		name.Styled(pad(termtext.Line(h.what), (width-timeWidth-stateWidth)/2)) + " " + t.muted.Styled(termtext.Line(h.whom))
}

func (s *sheet) loggedCall(call host.LogEntry) {
	s.field("Outcome", strings.TrimSpace(string(call.Outcome)+" "+string(call.Code)))
	s.field("Time", fmt.Sprintf("%s, for %d ms", call.Time.Local().Format("2 Jan 2006, 15:04:05"), call.DurationMs))
	s.field("Caller", caller(call.Client, call.Dir))
	s.field("Profile", call.Profile)
	s.field("Project", tilde.Shorten(call.Project))
	s.field("Arguments", cmp.Or(indented(call.Arguments), strings.Join(call.ArgumentNames, ", ")))
	if call.Approved {
		s.paragraph(s.plain, "A person approved it.")
	}
}

func (s *sheet) changes(changes []host.Change) {
	styles := map[byte]ansi.Style{'+': s.good, '-': s.bad, '@': s.muted}
	for _, change := range changes {
		s.paragraph(s.strong, termtext.Reveal(cmp.Or(change.Tool, "Its instructions"))+": "+change.Kind)
		if change.Held != "" {
			s.text(s.warning, "Held: "+change.Held+".")
		}
		for line := range strings.Lines(change.Diff) {
			s.text(styles[line[0]], line)
		}
	}
}
