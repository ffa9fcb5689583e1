package tui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/viewport"
	tea "charm.land/bubbletea/v2"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A panel is what the pages above the list share: a title, a body that
// scrolls, and controls under it that do not.
type panel struct {
	*screen
	title string
	pager viewport.Model
	// paged is what the pager was last given. It measures every line of a new body.
	paged []string
}

func (p *panel) scrolls() bool { return p.pager.TotalLineCount() > p.pager.Height() }

// scroll reports whether msg was a key to scroll by. The pager's other keys are
// letters, which an input needs.
func (p *panel) scroll(msg tea.Msg) bool {
	if !p.scrolls() || !slices.Contains([]string{"up", "down", "pgup", "pgdown"}, keyName(msg)) {
		return false
	}
	p.pager, _ = p.pager.Update(msg)
	return true
}

// layout returns the page, whose last lines are the controls.
func (p *panel) layout(body, controls []string, width, height int) []string {
	head := []string{margin + p.theme.strong.Styled(termtext.Line(p.title)), p.rule(width)}
	room := max(1, height-len(head)-len(controls)-1)
	if len(body) < room {
		head = append(head, "")
	}
	p.pager.SetWidth(width)
	p.pager.SetHeight(min(room, len(body)))
	if !slices.Equal(body, p.paged) {
		p.paged = body
		p.pager.SetContentLines(body)
	}
	p.pager.SetYOffset(p.pager.YOffset()) // A taller terminal has less to scroll.
	more := ""
	if below := len(body) - room - p.pager.YOffset(); below > 0 {
		more = margin + p.theme.warning.Styled("↓ "+termtext.Count(below, "more line"))
	}
	return slices.Concat(head, fit(strings.Split(p.pager.View(), "\n"), p.pager.Height()), []string{more}, controls)
}
