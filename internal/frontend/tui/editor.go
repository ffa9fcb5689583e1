package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// An editor holds one line of input. The bubbles textinput, textarea and list are
// not used, because they search PATH for clipboard programs whenever a process that
// links them starts. Under WSL each search can take over 100 ms:
// https://github.com/micro-editor/micro/issues/4209
type editor struct {
	text []rune
	at   int
	// hidden is for a secret, which is kept exactly as it came and never drawn.
	hidden bool
}

func (e *editor) String() string { return string(e.text) }

func (e *editor) set(text string) {
	e.text, e.at = nil, 0
	e.insert(text)
}

// update applies a paste, or one of readline's common keys. It reports whether
// the text changed.
func (e *editor) update(msg tea.Msg) bool {
	before := e.String()
	switch keyName(msg) {
	case "left", "ctrl+b":
		e.at = max(e.at-1, 0)
	case "right", "ctrl+f":
		e.at = min(e.at+1, len(e.text))
	case "alt+left", "ctrl+left", "alt+b":
		e.at = e.wordStart()
	case "alt+right", "ctrl+right", "alt+f":
		e.at = e.wordEnd()
	case "home", "ctrl+a":
		e.at = 0
	case "end", "ctrl+e":
		e.at = len(e.text)
	case "backspace", "shift+backspace", "ctrl+h":
		e.cut(max(e.at-1, 0), e.at)
	case "delete", "ctrl+d":
		e.cut(e.at, min(e.at+1, len(e.text)))
	case "ctrl+w", "alt+backspace", "ctrl+backspace":
		e.cut(e.wordStart(), e.at)
	case "ctrl+u":
		e.cut(0, e.at)
	case "ctrl+k":
		e.cut(e.at, len(e.text))
	default:
		switch msg := msg.(type) {
		case tea.KeyPressMsg:
			e.insert(msg.Text)
		case tea.PasteMsg:
			e.insert(strings.Trim(withNewlines(msg.Content), "\n"))
		}
	}
	return e.String() != before
}

func (e *editor) insert(text string) {
	if !e.hidden {
		text = oneLine(text)
	}
	runes := []rune(text)
	e.text = slices.Insert(e.text, e.at, runes...)
	e.at += len(runes)
}

// withNewlines restores the line ends of pasted text, which a terminal sends as CR.
func withNewlines(pasted string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(pasted)
}

// oneLine returns text as an editor holds it. A command that was copied from a
// page may be continued with backslashes.
func oneLine(text string) string {
	return termtext.Clean(strings.NewReplacer("\\\n", "", "\n", " ", "\t", " ").Replace(text))
}

func (e *editor) cut(from, to int) { e.text, e.at = slices.Delete(e.text, from, to), from }

func (e *editor) wordStart() int {
	i := e.at - 1
	for i > 0 && (e.text[i] == ' ' || e.text[i-1] != ' ') {
		i--
	}
	return max(i, 0)
}

func (e *editor) wordEnd() int {
	i := e.at + 1
	for i < len(e.text) && (e.text[i-1] == ' ' || e.text[i] != ' ') {
		i++
	}
	return min(i, len(e.text))
}

// draw returns the text in at most height lines, and where in them the cursor is.
func (e *editor) draw(t *theme, placeholder string, width, height int) (lines []string, x, y int) {
	if len(e.text) == 0 {
		return []string{t.muted.Styled(termtext.Clip(termtext.Line(placeholder), width))}, 0, 0
	}
	if e.hidden {
		dots := min(len(e.text), width-1)
		return []string{strings.Repeat("•", dots)}, min(e.at, dots), 0
	}
	before := string(e.text[:e.at])
	if height == 1 {
		hidden := max(0, ansi.StringWidth(before)-width+1)
		return []string{ansi.Cut(e.String(), hidden, hidden+width)}, ansi.StringWidth(before) - hidden, 0
	}
	// The added space is the cell that the cursor is on.
	fold := func(text string) []string { return strings.Split(ansi.Hardwrap(text+" ", width, true), "\n") }
	lines, upToCursor := fold(e.String()), fold(before)
	y = len(upToCursor) - 1
	first := max(0, y-height+1)
	return lines[first:min(len(lines), first+height)], ansi.StringWidth(upToCursor[y]) - 1, y - first
}

// searchLine draws the editor as the first line of a page.
func (e *editor) searchLine(t *theme, label, placeholder, position string, width int) (string, *tea.Cursor) {
	prompt := margin + label + " › "
	position = termtext.Clip(position, width/3) + margin
	text, x, _ := e.draw(t, placeholder, width-ansi.StringWidth(prompt+position)-1, 1)
	return spread(t.selected.Styled(prompt)+text[0], t.muted.Styled(position), width), tea.NewCursor(ansi.StringWidth(prompt)+x, 0)
}
