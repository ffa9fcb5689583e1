package tui

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"

	"github.com/prime-mcp/prime/host"
)

// A task is a page that waits for the host.
type task struct {
	panel
	cancel context.CancelFunc
	// keep is how many pages stay when the task ends.
	keep int
	// cancelled is what Esc tells the user.
	cancelled string
	// done are the steps that have finished, and doing is the one that has not.
	done  []string
	doing string
	// status, if not nil, draws the line that takes the place of doing.
	status func(width int) string
	ticks  int
	// asking is held while a server's question is open.
	asking sync.Mutex

	// url is the sign-in page, for as long as the login waits for it.
	url string
	// message and prompt are the auth plugin's words. With a prompt it asks for a line.
	message, prompt string
	paste           editor
	pasted          chan string
}

// An outcome is how some work ended.
type outcome struct {
	// success is what to tell the user if err is nil. next then runs, unless the
	// user has cancelled. Either may be zero.
	success string
	next    func()

	err error
	// retry, if not nil, is offered with err.
	retry func()
	// final leaves out the action for err's remedy, which is the work that failed.
	final bool
}

// start runs work on a goroutine of its own, shows it until it ends, and then
// returns to the list. work may change the screen only by sending an [event].
func (s *screen) start(title, doing string, work func(context.Context, *task) outcome) {
	s.startHere(title, doing, work).keep = 1
}

// startHere is start for work that returns to the page that it was started from.
func (s *screen) startHere(title, doing string, work func(context.Context, *task) outcome) *task {
	ctx, cancel := context.WithCancel(s.ctx)
	t := &task{
		panel:     panel{screen: s, title: title},
		cancel:    cancel,
		keep:      len(s.pages),
		cancelled: "Cancelled.",
		doing:     doing,
		pasted:    make(chan string, 1),
	}
	s.output.clear()
	s.open(t)
	s.running.Go(func() { t.animate(ctx) })
	s.running.Go(func() {
		defer cancel()
		result := work(ctx, t)
		s.send(event(func() { t.finish(result) }))
	})
	return t
}

func (t *task) animate(ctx context.Context) {
	tick := time.Tick(spinner.MiniDot.FPS)
	for {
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
	watched := slices.Contains(t.pages, page(t))
	if watched {
		t.pages = t.pages[:t.keep]
	}
	t.list.reload() // Even cancelled work may have changed the files.
	switch {
	case result.err == nil:
		if result.success != "" {
			t.succeed(result.success)
		}
		if watched && result.next != nil {
			result.next()
		}
	case watched:
		t.showFailure(result)
	case !errors.Is(result.err, context.Canceled):
		t.notice = notice{t.theme.bad, result.err.Error()}
	}
}

func (t *task) showFailure(result outcome) {
	var actions []action
	if !result.final {
		actions = t.errorActions(result.err)
	}
	if result.retry != nil {
		actions = append(actions, action{"Try again", func() {
			t.back()
			result.retry()
		}})
	}
	t.notice = notice{}
	t.show(t.title, func(s *sheet) {
		t.writeDone(s)
		s.failure(result.err)
	}, actions...)
}

// loginOptions shows a login's progress on the task.
func (t *task) loginOptions(newAccount bool) *host.LoginOptions {
	return &host.LoginOptions{
		NewAccount: newAccount,
		Pasted:     t.pasted,
		ShowURL: func(url string) {
			t.send(event(func() { t.url, t.doing = url, "Approve in your browser. If none opened, visit:" }))
		},
		Notify:   func(message string) { t.send(event(func() { t.message = message })) },
		AskPaste: func(prompt string) { t.send(event(func() { t.prompt = prompt })) },
		Verifying: func() {
			t.send(event(func() {
				t.url, t.message, t.prompt = "", "", ""
				t.done, t.doing = []string{"Signed in"}, listingTools
				t.cancelled = "Cancelled the check. The new login is saved."
			}))
		},
	}
}

func (t *task) update(msg tea.Msg) tea.Cmd {
	switch key := keyName(msg); {
	case t.scroll(msg):
	case key == "esc":
		t.cancel()
		t.pages = t.pages[:t.keep]
		t.list.reload()
		t.remark(t.cancelled)
	case key == "ctrl+y" && t.url != "":
		t.remark("Sent the address to your terminal's clipboard.")
		return tea.SetClipboard(t.url)
	case key == "ctrl+o" && t.url != "":
		t.openBrowser(t.url)
	case t.prompt == "": // Nothing was asked.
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

func (t *task) writeProgress(s *sheet) {
	t.writeDone(s)
	if t.status != nil {
		s.row(t.status(s.width))
	}
	mark := spinner.MiniDot.Frames[t.ticks%len(spinner.MiniDot.Frames)]
	for _, line := range wrap(t.doing, s.width-2) {
		s.row(s.accent.Styled(mark) + " " + line)
		mark = " "
	}
	s.paragraph(s.muted, strings.Join(t.output.All(), "\n"))
}

func (t *task) draw(width, height int) frame {
	body := t.sheet(width)
	t.writeProgress(body)
	keys := []keyHint{{"esc", "cancel"}}
	if t.url != "" {
		body.gap()
		body.link(t.url)
		keys = append(keys, keyHint{"ctrl+y", "copy address"}, keyHint{"ctrl+o", "open browser"})
	}

	controls := t.sheet(width)
	controls.text(controls.warning, t.message)
	controls.text(controls.muted, t.prompt)
	// In a short terminal a long message yields to the address, and scrolls with it.
	if len(controls.lines) > height/4 {
		body.gap()
		body.lines, controls.lines = append(body.lines, controls.lines...), nil
	}
	if t.prompt == "" {
		return frame{lines: t.layout(body.lines, controls.lines, width, height), keys: keys}
	}
	input, x, _ := t.paste.draw(t.theme, "", controls.width-2, 1)
	controls.row(controls.accent.Styled("› ") + input[0])
	lines := t.layout(body.lines, controls.lines, width, height)
	return frame{lines: lines, cursor: tea.NewCursor(len(margin)+2+x, len(lines)-1), keys: append(keys, keyHint{"enter", "submit"})}
}
