package tui

import (
	"slices"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A panel is what the pages above the list share: a title, a body that
// scrolls, and controls under it that do not.
type panel struct {
	*screen
	title string
	// offset is the first line of the body that shows. The last draw found that
	// room lines fit, and that hidden did not.
	offset, room, hidden int
}

// scroll reports whether key was one to scroll by.
func (p *panel) scroll(key string) bool {
	by := distance(key, p.room)
	p.offset = max(0, min(p.offset+by, p.hidden))
	return by != 0 && p.hidden > 0
}

// distance is how far a key moves, where a page has pageSize rows.
func distance(key string, pageSize int) int {
	switch key {
	case "up":
		return -1
	case "down":
		return 1
	case "pgup":
		return -pageSize
	case "pgdown":
		return pageSize
	}
	return 0
}

// unread reports whether the body goes on below what shows.
func (p *panel) unread() bool { return p.offset < p.hidden }

// layout returns the page, whose last lines are the controls.
func (p *panel) layout(body, controls []string, width, height int) []string {
	head := []string{margin + p.theme.strong.Styled(termtext.Line(p.title)), p.rule(width)}
	p.room = max(1, height-len(head)-len(controls)-1)
	if len(body) < p.room {
		head = append(head, "")
	}
	p.hidden = max(0, len(body)-p.room)
	p.offset = min(p.offset, p.hidden)
	more := ""
	if p.unread() {
		more = margin + p.theme.warning.Styled("↓ "+termtext.Count(p.hidden-p.offset, "more line"))
	}
	return slices.Concat(head, body[p.offset:min(len(body), p.offset+p.room)], []string{more}, controls)
}
