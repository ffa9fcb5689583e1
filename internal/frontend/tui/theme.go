package tui

import (
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/prime-mcp/prime/host"
)

// A theme only adds to what the text says: no meaning is in colour alone. Its styles
// are not lipgloss's, which lay out each word as a block and slow BenchmarkKey.
type theme struct {
	plain, strong, muted, line ansi.Style
	accent, selected, button   ansi.Style
	good, warning, bad         ansi.Style
}

// newTheme suits a terminal's background, which is nil until the terminal reports it.
func newTheme(background *tea.BackgroundColorMsg) *theme {
	// pick takes three colours of the 256-colour palette.
	pick := func(onAny, onLight, onDark ansi.IndexedColor) ansi.Style {
		if background == nil {
			return ansi.Style{}.ForegroundColor(onAny)
		}
		return ansi.Style{}.ForegroundColor(lipgloss.LightDark(background.IsDark())(onLight, onDark))
	}
	accent := func() ansi.Style { return pick(32, 25, 75) }
	return &theme{
		strong:   ansi.Style{}.Bold(),
		muted:    pick(243, 241, 247),
		line:     pick(243, 250, 239),
		accent:   accent(),
		selected: accent().Bold(),
		button:   accent().Bold().Reverse(true),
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
	return style.Styled(mark + status.Label())
}

// effect marks a tool that writes.
func (t *theme) effect(readOnly bool) string {
	if readOnly {
		return t.muted.Styled("reads")
	}
	return t.warning.Styled("✎ writes")
}
