package tui

import (
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// A picker is a line to search with, and the items that match it. Like [editor],
// it stands in for a bubble that would slow the start of every command.
type picker[T any] struct {
	query editor
	// find returns the items for a query.
	find     func(query string) []T
	items    []T
	selected int
	// first and visible are the items that were last drawn.
	first, visible int
}

func (p *picker[T]) search() { p.items, p.selected = p.find(p.query.String()), 0 }

func (p *picker[T]) clear() {
	p.query.set("")
	p.search()
}

func (p *picker[T]) current() (item T, found bool) {
	if len(p.items) == 0 {
		return item, false
	}
	return p.items[p.selected], true
}

// take moves the selection or edits the search. It reports an Esc that had nothing to clear.
func (p *picker[T]) take(msg tea.Msg) (leave bool) {
	steps := map[string]int{"up": -1, "down": 1, "pgup": -p.visible, "pgdown": p.visible}
	switch key := keyName(msg); {
	case steps[key] != 0:
		p.selected = max(0, min(p.selected+steps[key], len(p.items)-1))
	case key == "esc" && len(p.query.text) == 0:
		return true
	case key == "esc":
		p.clear()
	case p.query.update(msg):
		p.search()
	}
	return false
}

// escape says what Esc does, given what it does when there is nothing to clear.
func (p *picker[T]) escape(leave string) keyHint {
	if len(p.query.text) > 0 {
		return keyHint{"esc", "clear"}
	}
	return keyHint{"esc", leave}
}

// window scrolls to the selection, and returns the items that fit.
func (p *picker[T]) window(room int) []T {
	p.visible = max(1, room)
	p.first = max(0, p.selected-p.visible+1, min(p.first, p.selected, len(p.items)-p.visible))
	return p.items[p.first:min(len(p.items), p.first+p.visible)]
}

// marks returns the left edge and the name's style for a row of the window.
func (p *picker[T]) marks(t *theme, row int) (edge string, name ansi.Style) {
	if p.first+row == p.selected {
		return t.accent.Styled("▌ "), t.selected
	}
	return "  ", t.plain
}
