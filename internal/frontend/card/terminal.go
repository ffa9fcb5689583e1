package card

import (
	"strings"
	"time"

	"charm.land/bubbles/v2/spinner"
	"github.com/charmbracelet/x/ansi"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

const (
	defaultWidth = 80
	maxRows      = 30
	gutterWidth  = 4
	minDetail    = 12 // cells; a subtitle cut shorter than this tells nothing
)

// Only the terminal's own palette is used, so that cards suit light and dark themes.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	blue   = "34"
	cyan   = "36"
)

type painter bool

func (p painter) paint(style, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// Terminal renders the card in at most width columns (80 if width is not
// positive), with no final newline. A running card is exactly one line, to be
// redrawn in place; its spinner turns with the elapsed time.
func (c Card) Terminal(width int, color bool) string {
	if width <= 0 {
		width = defaultWidth
	}
	p := painter(color)
	// Some terminals wrap as soon as the last column is written, which would break a redraw.
	rows := []string{c.headline(p, max(width-1, 1))}
	if c.state != running {
		rows = append(rows, c.output.rows(p, max(width-gutterWidth, 2))...)
	}
	for i, row := range rows {
		rows[i] = termtext.Clip(row, width)
	}
	return strings.Join(rows, "\n")
}

// headline gives its room to the title, then the duration and progress, then the subtitle.
func (c Card) headline(p painter, width int) string {
	const gap = "  "
	head := c.mark(p) + " " + p.paint(bold, c.title)
	room := width - ansi.StringWidth(head)
	take := func(text string) string {
		if text == "" || room-len(gap) < min(ansi.StringWidth(text), minDetail) {
			return ""
		}
		text = gap + termtext.Clip(text, room-len(gap))
		room -= ansi.StringWidth(text)
		return text
	}
	meta := dotted(c.connection, c.duration())
	if ansi.StringWidth(meta) > room/2 {
		meta = c.duration()
	}
	meta = take(meta)
	progress := take(c.progress.text)
	return termtext.Clip(head+take(c.subtitle)+p.paint(cyan, progress)+p.paint(faint, meta), width)
}

func (c Card) mark(p painter) string {
	switch c.state {
	case done:
		return p.paint(green, "✓")
	case failed:
		return p.paint(red, "✗")
	default:
		return p.paint(cyan, Spinner(c.elapsed))
	}
}

// Spinner returns the mark for work that has been running for some time.
func Spinner(elapsed time.Duration) string {
	const period = 100 * time.Millisecond
	frames := spinner.MiniDot.Frames
	return frames[int(elapsed/period)%len(frames)]
}

func (o output) rows(p painter, width int) []string {
	var (
		rows              []string
		shown             extent
		hiddenAttachments int
	)
	for _, b := range o.blocks {
		switch {
		case b.caption == "":
		case len(rows) < maxRows:
			rows = append(rows, p.paint(cyan, termtext.Clip("["+b.caption+"]", width)))
		default:
			hiddenAttachments++
		}
		for _, l := range b.lines {
			if len(rows) == maxRows {
				break
			}
			fitted, lost := fit(l.text, b.isJSON, width, maxRows-len(rows))
			if b.isJSON {
				fitted[0] = p.highlight(fitted[0])
			}
			rows = append(rows, fitted...)
			shown.add(max(l.size-lost, 0))
		}
	}
	for i, row := range rows {
		rows[i] = p.paint(faint, "  │") + strings.TrimRight(" "+row, " ")
	}

	note := o.leftOut(shown, hiddenAttachments)
	switch {
	case note != "":
		note += "; pipe or use --output to get it all"
	case len(rows) == 0:
		note = noOutput
	default:
		return rows
	}
	lead := "  ╰ "
	for row := range strings.SplitSeq(ansi.Wrap(note, width, ""), "\n") {
		rows = append(rows, p.paint(faint, lead+row))
		lead = "    "
	}
	return rows
}

// fit wraps prose over at most height rows, and clips JSON so that it keeps its
// shape. It also returns how many bytes did not fit.
func fit(text string, isJSON bool, width, height int) (rows []string, lost int) {
	text = strings.ReplaceAll(text, "\t", "    ")
	if isJSON {
		row := termtext.Clip(text, width)
		if row != text {
			lost = len(text) - len(strings.TrimSuffix(row, "…"))
		}
		return []string{row}, lost
	}
	rows = strings.Split(ansi.Wrap(text, width, ""), "\n")
	if len(rows) <= height {
		return rows, 0
	}
	return rows[:height], len(strings.Join(rows[height:], " "))
}

func (p painter) highlight(row string) string {
	var out strings.Builder
	for kind, text := range jsonTokens(row) {
		switch kind {
		case objectKey:
			text = p.paint(blue, text)
		case stringValue:
			text = p.paint(green, text)
		case otherValue:
			text = p.paint(yellow, text)
		}
		out.WriteString(text)
	}
	return out.String()
}
