package tui

import (
	"github.com/charmbracelet/x/ansi"

	"github.com/prime-mcp/prime/host"
)

type background int

const (
	// anyBackground is for a terminal that has not said what its own is.
	anyBackground background = iota
	lightBackground
	darkBackground
)

// A theme only adds to what the text says: no meaning is in colour alone. Its
// styles are not lipgloss's, whose tables every run of the binary would build.
type theme struct {
	background                 background
	plain, strong, muted, line ansi.Style
	accent, selected, button   ansi.Style
	good, warning, bad         ansi.Style
}

func newTheme(b background) theme {
	// pick takes three colours of the 256-colour palette.
	pick := func(onAny, onLight, onDark ansi.IndexedColor) ansi.Style {
		switch b {
		case lightBackground:
			return ansi.Style{}.ForegroundColor(onLight)
		case darkBackground:
			return ansi.Style{}.ForegroundColor(onDark)
		}
		return ansi.Style{}.ForegroundColor(onAny)
	}
	accent := func() ansi.Style { return pick(32, 25, 75) }
	return theme{
		background: b,
		strong:     ansi.Style{}.Bold(),
		muted:      pick(243, 241, 247),
		line:       pick(243, 250, 239),
		accent:     accent(),
		selected:   accent().Bold(),
		button:     accent().Bold().Reverse(true),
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
	return style.Styled(mark + status.Label())
}
