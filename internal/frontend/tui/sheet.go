package tui

import (
	"errors"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

const (
	margin     = " "
	labelWidth = 10
	// proseWidth keeps sentences readable on a wide terminal.
	proseWidth = 100
)

// A sheet lays text out in a column. Its methods clean what they are given,
// except row, which is for what has been styled already.
type sheet struct {
	*theme
	// width is what is left between the margins.
	width int
	lines []string
}

func (s *screen) sheet(width int) *sheet {
	return &sheet{theme: s.theme, width: width - 2*len(margin)}
}

func (s *sheet) row(styled string) { s.lines = append(s.lines, margin+styled) }

// gap leaves one empty line, however often it is called.
func (s *sheet) gap() {
	if n := len(s.lines); n > 0 && s.lines[n-1] != "" {
		s.lines = append(s.lines, "")
	}
}

func (s *sheet) text(style ansi.Style, text string) {
	for _, line := range wrap(text, min(s.width, proseWidth)) {
		s.row(style.Styled(line))
	}
}

// paragraph is text set apart from what came before.
func (s *sheet) paragraph(style ansi.Style, text string) {
	if text != "" {
		s.gap()
		s.text(style, text)
	}
}

// field writes a labelled value, if there is one. A value that would not fit
// beside its label goes under it.
func (s *sheet) field(label, value string) {
	value = termtext.Clean(value)
	if value == "" {
		return
	}
	label = termtext.Line(label)
	if len(label) < labelWidth && ansi.StringWidth(value) <= s.width-labelWidth && !strings.ContainsAny(value, "\n\t") {
		s.row(s.muted.Styled(pad(label, labelWidth)) + value)
		return
	}
	s.row(s.muted.Styled(label))
	lines := wrap(value, s.width-2)
	if strings.Contains(value, "://") && !strings.ContainsAny(value, " \n\t") {
		lines = wrapURL(value, s.width-2)
	}
	for _, line := range lines {
		s.row("  " + line)
	}
}

// command writes a shell command so that it still runs if its lines are copied.
func (s *sheet) command(command string) {
	const continued = ` \`
	words, err := system.ShellSplit(command)
	if err != nil {
		s.text(s.accent, command)
		return
	}
	line := ""
	for len(words) > 0 {
		n := 1 // A flag stays with its value.
		for n < len(words) && !strings.HasPrefix(words[n], "--") {
			n++
		}
		part := termtext.ShellJoin(words[:n]...)
		switch {
		case line == "":
			line = part
		case ansi.StringWidth(line+" "+part+continued) > min(s.width, proseWidth):
			s.text(s.accent, line+continued)
			line = "  " + part
		default:
			line += " " + part
		}
		words = words[n:]
	}
	s.text(s.accent, line)
}

// link writes a URL from edge to edge, so that selecting it takes nothing else.
func (s *sheet) link(url string) {
	url = termtext.Line(url)
	for line := range strings.SplitSeq(ansi.Hardwrap(url, s.width+2*len(margin), true), "\n") {
		s.lines = append(s.lines, ansi.SetHyperlink(url, "id=link")+s.accent.Styled(line)+ansi.ResetHyperlink())
	}
}

func (s *sheet) notes(notes []string) {
	for _, note := range notes {
		s.paragraph(s.plain, note)
	}
}

func (s *sheet) failure(err error) {
	s.paragraph(s.bad, err.Error())
	if e, ok := errors.AsType[*host.Error](err); ok {
		s.paragraph(s.plain, e.Hint)
	}
}

// wrap cleans text and breaks it at spaces. Unlike ansi.Wrap it leaves hyphens
// alone, since a flag or an address must not look like two.
func wrap(text string, width int) (lines []string) {
	for rest := range strings.Lines(strings.ReplaceAll(termtext.Clean(text), "\t", "  ")) {
		rest = strings.TrimSuffix(rest, "\n")
		for {
			// Measuring all the rest for each line would take quadratic time.
			const maxBytesPerCell = 64
			line := ansi.Truncate(rest[:min(len(rest), (width+2)*maxBytesPerCell)], max(width, 2), "")
			if line == rest || line == "" {
				break
			}
			if space := strings.LastIndexByte(line, ' '); space > 0 && !strings.HasPrefix(rest[len(line):], " ") {
				line = line[:space]
			}
			lines, rest = append(lines, line), strings.TrimPrefix(rest[len(line):], " ")
		}
		lines = append(lines, rest)
	}
	return lines
}

// wrapURL breaks a clean URL after its slashes, where it can.
func wrapURL(url string, width int) (lines []string) {
	line := ""
	for part := range strings.SplitAfterSeq(url, "/") {
		if ansi.StringWidth(line+part) > width && ansi.StringWidth(part) <= width {
			lines, line = append(lines, wrap(line, width)...), ""
		}
		line += part
	}
	return append(lines, wrap(line, width)...)
}

// fit cuts or extends lines to a height.
func fit(lines []string, height int) []string {
	fitted := make([]string, height)
	copy(fitted, lines)
	return fitted
}

// pad cuts or extends a styled line to a width.
func pad(line string, width int) string {
	line = termtext.Clip(line, width)
	return line + strings.Repeat(" ", max(0, width-ansi.StringWidth(line)))
}

// spread puts two styled texts at the ends of a line. The left one gives way.
func spread(left, right string, width int) string {
	return pad(left, width-ansi.StringWidth(right)-1) + " " + right
}
