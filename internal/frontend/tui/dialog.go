package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// An action is something that the user can choose to do.
type action struct {
	label string
	do    func()
}

// A dialog is a page of text with a row of actions.
type dialog struct {
	panel
	write   func(*sheet)
	actions []action
	chosen  int
	// consent makes the first action what y does, and holds it back until the
	// end of the text has been shown.
	consent bool

	// body is kept between draws, since a result may have 10,000 lines.
	body    []string
	bodyFor bodyKey
}

type bodyKey struct {
	width int
	theme *theme
}

// show opens a dialog whose last action is to go back.
func (s *screen) show(title string, write func(*sheet), actions ...action) *dialog {
	d := &dialog{panel: panel{screen: s, title: title}, write: write, actions: append(actions, action{"Back", s.back})}
	s.open(d)
	return d
}

// ask is show for a question. Enter agrees.
func (s *screen) ask(title string, write func(*sheet), actions ...action) *dialog {
	d := s.show(title, write, actions...)
	d.consent, d.leave().label = true, "Cancel"
	return d
}

// confirm is ask for what one Enter too many must not do.
func (s *screen) confirm(title string, write func(*sheet), actions ...action) *dialog {
	d := s.ask(title, write, actions...)
	d.chosen = len(actions)
	return d
}

// leave is the last action, which Esc takes.
func (d *dialog) leave() *action { return &d.actions[len(d.actions)-1] }

func (d *dialog) update(msg tea.Msg) tea.Cmd {
	if d.scroll(msg) {
		return nil
	}
	n := len(d.actions)
	switch keyName(msg) {
	case "left", "up", "shift+tab":
		d.chosen = (d.chosen + n - 1) % n
	case "right", "down", "tab":
		d.chosen = (d.chosen + 1) % n
	case "enter":
		d.choose(d.chosen)
	case "y", "Y":
		if d.consent {
			d.choose(0)
		}
	case "esc", "n", "N", "q":
		d.leave().do()
	}
	return nil
}

func (d *dialog) choose(i int) {
	if d.heldBack(i) {
		d.pager.PageDown()
	} else {
		d.actions[i].do()
	}
}

func (d *dialog) heldBack(i int) bool {
	return d.consent && !d.pager.AtBottom() && i < len(d.actions)-1
}

func (d *dialog) draw(width, height int) frame {
	key := bodyKey{width, d.theme}
	if key != d.bodyFor {
		s := d.sheet(width)
		d.write(s)
		d.body, d.bodyFor = s.lines, key
	}
	f := frame{lines: d.layout(d.body, d.buttons(width, max(1, height/3)), width, height)}
	f.keys = []keyHint{d.hint("enter", d.chosen)}
	if d.consent && d.chosen != 0 {
		f.keys = append(f.keys, d.hint("y", 0))
	}
	f.keys = append(f.keys, keyHint{"esc", "back"})
	if d.scrolls() {
		f.keys = append(f.keys, keyHint{"↑↓", "scroll"})
	}
	if len(d.actions) > 1 {
		f.keys = append(f.keys, keyHint{"←→", "choose"})
	}
	return f
}

// hint says what a key does that takes action i.
func (d *dialog) hint(key string, i int) keyHint {
	if d.heldBack(i) {
		return keyHint{key, "read on"}
	}
	return keyHint{key, strings.ToLower(termtext.Line(d.actions[i].label))}
}

// buttons draws the actions in at most height rows, the chosen one among them.
func (d *dialog) buttons(width, height int) []string {
	rows, chosenRow := []string{margin}, 0
	for i, a := range d.actions {
		label := termtext.Clip(termtext.Line(a.label), width-6)
		if last := rows[len(rows)-1]; ansi.StringWidth(last+label)+4 > width {
			rows = append(rows, margin)
		}
		button := "  " + label + "  "
		if i == d.chosen {
			button, chosenRow = d.theme.button.Styled("[ "+label+" ]"), len(rows)-1
		}
		rows[len(rows)-1] += button
	}
	first := max(0, chosenRow-height+1)
	return rows[first:min(len(rows), first+height)]
}
