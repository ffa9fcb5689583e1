package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A form is a page of text with lines to fill in.
type form struct {
	panel
	write  func(*sheet)
	inputs []input
	focus  int
	// submit is given the text of each input. Its error is shown, and the text is kept.
	submit func(values []string) error
	err    error
}

type input struct {
	editor
	label, placeholder string
	required           bool
}

func (in *input) missing() bool { return in.required && strings.TrimSpace(in.String()) == "" }

func (f *form) update(msg tea.Msg) tea.Cmd {
	switch key, n := keyName(msg), len(f.inputs); {
	case key == "esc":
		f.back()
	case key == "enter" && (f.focus == n-1 || f.inputs[f.focus].missing()):
		f.send()
	case key == "enter", key == "tab", key == "down" && n > 1:
		f.focus = (f.focus + 1) % n
	case key == "shift+tab", key == "up" && n > 1:
		f.focus = (f.focus + n - 1) % n
	case !f.scroll(key):
		f.inputs[f.focus].update(msg)
	}
	return nil
}

// send submits the form, or goes to the first line that it still needs.
func (f *form) send() {
	values := make([]string, len(f.inputs))
	for i := range f.inputs {
		if f.inputs[i].missing() {
			f.focus, f.notice = i, notice{f.theme.warning, "Fill in the marked line first."}
			return
		}
		values[i] = f.inputs[i].String()
	}
	f.err, f.offset = f.submit(values), 0
}

func (f *form) draw(width, height int) frame {
	body := f.sheet(width)
	if f.err != nil {
		body.failure(f.err)
	} else {
		f.write(body)
	}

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
		lines, x, y := in.draw(&f.theme, in.placeholder, controls.width-2, linesEach)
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

	lines := f.layout(body.lines, controls.lines, width, height)
	keys := []keyHint{{"enter", "review"}, {"esc", "back"}}
	if f.focus < len(f.inputs)-1 {
		keys[0].does = "next"
	}
	if len(f.inputs) > 1 {
		keys = append(keys, keyHint{"↑↓", "move"})
	}
	if f.hidden > 0 {
		keys = append(keys, keyHint{"pgdn", "scroll"})
	}
	return frame{lines: lines, cursor: tea.NewCursor(cursor.X, len(lines)-len(controls.lines)+cursor.Y), keys: keys}
}
