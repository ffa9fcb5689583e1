package tui

import (
	"context"
	"errors"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/prime-mcp/prime/host"
)

const spinEvery = time.Second / 12

var spinner = [...]string{"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"}

// A task is a page that waits for the host.
type task struct {
	panel
	cancel context.CancelFunc
	// done are the steps that have finished, and doing is the one that has not.
	done  []string
	doing string
	ticks int

	// url is the sign-in page, for as long as the login waits for it.
	url     string
	message string
	paste   editor
	pasted  chan string
}

// An outcome is how some work ended.
type outcome struct {
	err error
	// next runs back at the list, unless the user has cancelled. After a failure
	// it is offered as an action.
	next action
	// success is what to tell the user if err is nil.
	success string
}

// start runs work on a goroutine of its own, and shows it until it ends. work
// may change the task only by sending an [event].
func (s *screen) start(title, doing string, work func(context.Context, *task) outcome) {
	ctx, cancel := context.WithCancel(s.ctx)
	t := &task{panel: panel{screen: s, title: title}, cancel: cancel, doing: doing, pasted: make(chan string, 1)}
	s.open(t)
	s.running.Go(func() { t.animate(ctx) })
	s.running.Go(func() {
		defer cancel()
		result := work(ctx, t)
		s.send(event(func() { t.finish(result) }))
	})
}

func (t *task) animate(ctx context.Context) {
	for tick := time.Tick(spinEvery); ; {
		select {
		case <-tick:
			t.send(event(func() { t.ticks++ }))
		case <-ctx.Done():
			return
		}
	}
}

// noticeable reports whether the task has lasted long enough to draw it with no flicker.
func (t *task) noticeable() bool { return t.ticks > 1 || t.url != "" || len(t.done) > 0 }

func (t *task) finish(result outcome) {
	watched := t.top() == page(t)
	if watched {
		t.home()
	} else {
		t.list.reload() // It may have done its work before it heard of the Esc.
	}
	switch {
	case result.err == nil:
		if result.success != "" {
			t.succeed(result.success)
		}
		if watched && result.next.do != nil {
			result.next.do()
		}
	case watched:
		t.notice = notice{}
		t.show(t.title, func(s *sheet) {
			t.writeDone(s)
			s.failure(result.err)
		}, result.next)
	case !errors.Is(result.err, context.Canceled):
		t.notice = notice{t.theme.bad, result.err.Error()}
	}
}

// loginOptions shows a login's progress on the task.
func (t *task) loginOptions(newAccount bool) *host.LoginOptions {
	return &host.LoginOptions{
		NewAccount: newAccount,
		Pasted:     t.pasted,
		ShowURL: func(url string) {
			t.send(event(func() { t.url, t.doing = url, "Approve in your browser. If none opened, visit:" }))
		},
		Notify: func(message string) { t.send(event(func() { t.message = message })) },
		Verifying: func() {
			t.send(event(func() { t.url, t.message, t.done, t.doing = "", "", []string{"Signed in"}, listingTools }))
		},
	}
}

// listening reports whether the auth plugin has said anything that could be answered.
func (t *task) listening() bool { return t.url != "" || t.message != "" }

func (t *task) update(msg tea.Msg) tea.Cmd {
	switch key := keyName(msg); {
	case key == "esc":
		t.cancel()
		t.home()
		if t.remark("Cancelled."); len(t.done) > 0 {
			t.remark("Cancelled the check. The new login is saved.")
		}
	case t.scroll(key), !t.listening():
	case key == "ctrl+y" && t.url != "":
		t.remark("Sent the address to your terminal's clipboard.")
		return tea.SetClipboard(t.url)
	case key == "ctrl+o" && t.url != "":
		if err := t.host.OpenBrowser(t.url); err != nil {
			t.notice = notice{t.theme.bad, "Cannot open a browser: " + err.Error()}
		}
	case key == "enter":
		t.submit()
	default:
		t.paste.update(msg)
	}
	return nil
}

func (t *task) submit() {
	select {
	case t.pasted <- strings.TrimSpace(t.paste.String()):
		t.paste.set("")
	default:
		t.remark("Still busy with what you entered before.")
	}
}

func (t *task) writeDone(s *sheet) {
	for _, step := range t.done {
		s.row(s.good.Styled("✓ ") + step)
	}
}

func (t *task) draw(width, height int) frame {
	body := t.sheet(width)
	t.writeDone(body)
	mark := spinner[t.ticks%len(spinner)]
	for _, line := range wrap(t.doing, body.width-2) {
		body.row(body.accent.Styled(mark) + " " + line)
		mark = " "
	}
	keys := []keyHint{{"esc", "cancel"}}
	if !t.listening() {
		return frame{lines: t.layout(body.lines, nil, width, height), keys: keys}
	}

	controls := t.sheet(width)
	controls.text(controls.warning, t.message)
	if t.url != "" {
		body.gap()
		body.link(t.url)
		keys = append(keys, keyHint{"ctrl+y", "copy address"}, keyHint{"ctrl+o", "open browser"})
		if t.message == "" {
			controls.text(controls.muted, "Browser on another machine? Paste the address that it ends on.")
		}
	}
	// In a short terminal a long message yields to the address, and scrolls with it.
	if len(controls.lines) > height/4 {
		body.lines, controls.lines = append(body.lines, controls.lines...), nil
	}
	input, x, _ := t.paste.draw(&t.theme, "", controls.width-2, 1)
	controls.row(controls.accent.Styled("› ") + input[0])
	lines := t.layout(body.lines, controls.lines, width, height)
	return frame{lines: lines, cursor: tea.NewCursor(len(margin)+2+x, len(lines)-1), keys: append(keys, keyHint{"enter", "submit"})}
}
