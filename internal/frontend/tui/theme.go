package tui

import (
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"github.com/prime-mcp/prime/host"
)

// A theme only adds to what the text says: no meaning is in colour alone.
type theme struct {
	plain, strong, muted, line lipgloss.Style
	accent, selected, button   lipgloss.Style
	good, warning, bad         lipgloss.Style
}

// newTheme suits a terminal's background, which is nil until the terminal reports it.
func newTheme(background *tea.BackgroundColorMsg) *theme {
	// pick takes three colours of the 256-colour palette.
	pick := func(onAny, onLight, onDark lipgloss.ANSIColor) lipgloss.Style {
		if background == nil {
			return lipgloss.NewStyle().Foreground(onAny)
		}
		return lipgloss.NewStyle().Foreground(lipgloss.LightDark(background.IsDark())(onLight, onDark))
	}
	accent := pick(32, 25, 75)
	return &theme{
		strong:   lipgloss.NewStyle().Bold(true),
		muted:    pick(243, 241, 247),
		line:     pick(243, 250, 239),
		accent:   accent,
		selected: accent.Bold(true),
		button:   accent.Bold(true).Reverse(true),
		good:     pick(28, 22, 78),
		warning:  pick(166, 130, 215),
		bad:      pick(167, 160, 210),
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
