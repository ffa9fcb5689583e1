package cli

import (
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// proseWidth is the longest line of running text.
const proseWidth = 100

// width is the number of columns of stdout. A pipe has no limit.
func (o *output) width() int {
	if !o.tty {
		return math.MaxInt32
	}
	return terminalWidth(os.Stdout)
}

func terminalWidth(f *os.File) int {
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

func colorWanted() bool { return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" }

// color reports whether stdout is styled.
func (o *output) color() bool { return o.tty && colorWanted() }

// The terminal's own palette reads on light and dark backgrounds alike.
const (
	sgrBold   = "1"
	sgrFaint  = "2"
	sgrRed    = "31"
	sgrGreen  = "32"
	sgrYellow = "33"
)

func (o *output) styled(sgr, text string) string {
	if sgr == "" || text == "" || !o.color() {
		return text
	}
	return "\x1b[" + sgr + "m" + text + "\x1b[0m"
}

func (o *output) bold(text string) string  { return o.styled(sgrBold, text) }
func (o *output) faint(text string) string { return o.styled(sgrFaint, text) }

// wrap breaks clean text at spaces, and indents each line.
func wrap(text, indent string, width int) string {
	var out []string
	for line := range strings.SplitSeq(text, "\n") {
		words := strings.Split(strings.TrimRight(line, " "), " ")
		current, used := indent+words[0], len(indent)+ansi.StringWidth(words[0])
		for _, word := range words[1:] {
			size := ansi.StringWidth(word)
			if used+1+size > width && word != "" && strings.TrimSpace(current) != "" {
				out = append(out, strings.TrimRight(current, " "))
				current, used = indent+word, len(indent)+size
			} else {
				current, used = current+" "+word, used+1+size
			}
		}
		out = append(out, strings.TrimRight(current, " "))
	}
	return strings.Join(out, "\n")
}

// indentLines puts prefix before each line of text.
func indentLines(text, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(termtext.Clean(text), "\n"), "\n", "\n"+prefix)
}

// A cell is a table's text, which may be a server's, and the style to give it.
type cell struct{ text, sgr string }

// field prints a name and its value under a heading, unless the value is empty.
func (o *output) field(name string, value cell) {
	if value.text != "" {
		o.printf("  %s %s\n", o.faint(fmt.Sprintf("%-12s", name)), o.styled(value.sgr, termtext.Line(value.text)))
	}
}

// table prints aligned rows, leaving out a column that is empty throughout. On a
// terminal it adds the heading, and clips the last column to fit.
func (o *output) table(heading []string, rows [][]cell) {
	widths := make([]int, len(heading))
	last := 0
	for _, row := range rows {
		for i := range row {
			row[i].text = termtext.Line(row[i].text)
			if row[i].text != "" {
				widths[i] = max(widths[i], ansi.StringWidth(row[i].text), len(heading[i]))
				last = max(last, i)
			}
		}
	}
	if o.tty && len(rows) > 0 {
		var titles []cell
		for _, title := range heading {
			titles = append(titles, cell{title, sgrFaint})
		}
		rows = append([][]cell{titles}, rows...)
	}
	total := o.width()
	for _, row := range rows {
		line, room := "", total
		for i, c := range row[:last] {
			if widths[i] > 0 {
				line += o.styled(c.sgr, c.text) + strings.Repeat(" ", widths[i]-ansi.StringWidth(c.text)+2)
				room -= widths[i] + 2
			}
		}
		line += o.styled(row[last].sgr, termtext.Clip(row[last].text, max(room, 20)))
		o.printf("%s\n", strings.TrimRight(line, " "))
	}
}

// firstSentence shortens a server's description to one clean line.
func firstSentence(text string) string { return termtext.Clip(termtext.FirstSentence(text), 160) }

// confirm prints a command's one-line result: for a person, or as JSON with one member.
func (o *output) confirm(key, value, line string) error {
	if o.json {
		return o.printJSON(map[string]string{key: value})
	}
	o.printf("%s\n", termtext.Clean(line))
	return nil
}
