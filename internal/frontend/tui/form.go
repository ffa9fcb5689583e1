package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A form is a page of text with lines to fill in. It has at least one.
type form struct {
	panel
	// write, if not nil, writes the text above the help for the current line.
	write  func(*sheet)
	inputs []input
	focus  int
	// verb says what submit does.
	verb string
	// submit is given the text of each input. Its error is shown, and the text is kept.
	submit func(values []string) error
	// takePaste, if not nil, may handle pasted text in place of the current line.
	takePaste func(text string) (taken bool, err error)
	err       error
}

type input struct {
	editor
	label, placeholder string
	required           bool
	// check and help may be nil.
	check func(text string) error
	help  func(*sheet)
}

// problem says why the input cannot be submitted, or is "".
func (in *input) problem() string {
	if in.required && strings.TrimSpace(in.String()) == "" {
		return "Fill in the marked line first."
	}
	if in.check == nil {
		return ""
	}
	if err := in.check(in.String()); err != nil {
		return err.Error() + "."
	}
	return ""
}

func (f *form) update(msg tea.Msg) tea.Cmd {
	if paste, ok := msg.(tea.PasteMsg); ok && f.takePaste != nil {
		taken, err := f.takePaste(withNewlines(paste.Content))
		if taken {
			f.err = err
			return nil
		}
	}
	key, count := keyName(msg), len(f.inputs)
	switch {
	case key == "esc":
		f.back()
	case key == "ctrl+s", key == "enter" && f.focus == count-1:
		f.send()
	case key == "enter":
		if f.accept(f.focus) {
			f.moveTo(f.focus + 1)
		}
	case key == "tab", key == "down" && count > 1:
		f.moveTo((f.focus + 1) % count)
	case key == "shift+tab", key == "up" && count > 1:
		f.moveTo((f.focus + count - 1) % count)
	case !f.scroll(msg):
		f.inputs[f.focus].update(msg)
	}
	return nil
}

func (f *form) moveTo(i int) {
	f.focus = i
	f.pager.GotoTop()
}

// accept reports whether an input is in order. If not, it goes there and says why.
func (f *form) accept(i int) bool {
	problem := f.inputs[i].problem()
	if problem != "" {
		f.moveTo(i)
		f.notice = notice{f.theme.warning, problem}
	}
	return problem == ""
}

func (f *form) send() {
	values := make([]string, len(f.inputs))
	for i := range f.inputs {
		if !f.accept(i) {
			return
		}
		values[i] = f.inputs[i].String()
	}
	f.pager.GotoTop()
	f.err = f.submit(values)
}

func (f *form) writeBody(body *sheet) {
	if f.err != nil {
		body.failure(f.err)
		return
	}
	if f.write != nil {
		f.write(body)
	}
	if help := f.inputs[f.focus].help; help != nil {
		help(body)
	}
}

func (f *form) keys() []keyHint {
	keys := []keyHint{{"enter", f.verb}, {"esc", "back"}}
	if f.focus < len(f.inputs)-1 {
		keys = []keyHint{{"enter", "next"}, {"ctrl+s", f.verb}, {"esc", "back"}}
	}
	if len(f.inputs) > 1 {
		keys = append(keys, keyHint{"↑↓", fmt.Sprintf("line %d of %d", f.focus+1, len(f.inputs))})
	}
	if f.scrolls() {
		keys = append(keys, keyHint{"pgdn", "scroll"})
	}
	return keys
}

func (f *form) draw(width, height int) frame {
	body := f.sheet(width)
	f.writeBody(body)

	// Each input takes two lines, but one that is alone may hold a long command.
	room := max(2, height/2)
	shown, linesEach := min(len(f.inputs), room/2), 1
	if len(f.inputs) == 1 {
		linesEach = room - 1
	}
	controls := f.sheet(width)
	var cursor tea.Position
	first := max(0, f.focus-shown+1)
	for i := first; i < first+shown; i++ {
		in, label, prompt := &f.inputs[i], f.theme.muted, "  "
		lines, x, y := in.draw(f.theme, in.placeholder, controls.width-2, linesEach)
		if i == f.focus {
			label, prompt = f.theme.strong, f.theme.accent.Styled("› ")
			cursor = tea.Position{X: ansi.StringWidth(margin+prompt) + x, Y: len(controls.lines) + 1 + y}
		}
		controls.row(label.Styled(termtext.Line(in.label)))
		for _, line := range lines {
			controls.row(prompt + line)
			prompt = "  "
		}
	}

	// The inputs keep their place, however long the help for each is.
	if len(f.inputs) > 1 {
		const titleAndGaps = 4
		body.lines = fit(body.lines, max(len(body.lines), height-len(controls.lines)-titleAndGaps))
	}
	lines := f.layout(body.lines, controls.lines, width, height)
	return frame{lines: lines, cursor: tea.NewCursor(cursor.X, len(lines)-len(controls.lines)+cursor.Y), keys: f.keys()}
}
