package tui

import (
	"charm.land/lipgloss/v2"

	"github.com/prime-mcp/prime/host"
)

type background int

const (
	// anyBackground is for a terminal that has not said what its own is.
	anyBackground background = iota
	lightBackground
	darkBackground
)

// A theme only adds to what the text says: no meaning is in colour alone.
type theme struct {
	background                 background
	plain, strong, muted, line lipgloss.Style
	accent, good, warning, bad lipgloss.Style
}

func newTheme(b background) theme {
	plain := lipgloss.NewStyle()
	// The colours are those of the 256-colour palette, in the order of the backgrounds.
	pick := func(colours ...lipgloss.ANSIColor) lipgloss.Style { return plain.Foreground(colours[b]) }
	return theme{
		background: b,
		plain:      plain,
		strong:     plain.Bold(true),
		muted:      pick(243, 241, 247),
		line:       pick(243, 250, 239),
		accent:     pick(32, 25, 75),
		good:       pick(28, 22, 78),
		warning:    pick(166, 130, 215),
		bad:        pick(167, 160, 210),
	}
}

// badge writes a state.
func (t *theme) badge(status host.Status) string {
	style, mark := t.muted, ""
	switch status {
	case host.StatusNotConnected:
		style = t.accent
	case host.StatusConnected:
		style, mark = t.good, "● "
	case host.StatusPending:
		style, mark = t.warning, "○ "
	case host.StatusError:
		style, mark = t.bad, "! "
	}
	return style.Render(mark + status.Label())
}
