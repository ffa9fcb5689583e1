package tui

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// A reader is a page of one long text, which can be searched.
type reader struct {
	*screen
	title, text string

	// starts and ends are where in text each line lies, when it is wrapped to width.
	starts, ends []int
	width        int
	top, room    int

	query     editor
	searching bool
	// matches are the spans of text that the query finds, and match is the one in view.
	matches [][]int
	match   int
}

func (s *screen) read(title, text string) {
	s.open(&reader{screen: s, title: title, text: strings.ReplaceAll(termtext.Clean(text), "\t", "  ")})
}

func (r *reader) update(msg tea.Msg) tea.Cmd {
	key := keyName(msg)
	steps := map[string]int{"up": -1, "down": 1, "pgup": -r.room, "pgdown": r.room}
	if !r.searching {
		maps.Copy(steps, map[string]int{"k": -1, "j": 1, "space": r.room, "g": -len(r.starts), "G": len(r.starts), "home": -len(r.starts), "end": len(r.starts)})
	}
	switch {
	case steps[key] != 0:
		r.top += steps[key]
	case r.searching && (key == "enter" || key == "esc"):
		r.searching = false
	case r.searching:
		if r.query.update(msg) {
			r.find()
		}
	case key == "/":
		r.searching, r.matches = true, nil
		r.query.set("")
	case key == "n":
		r.goTo(r.match + 1)
	case key == "N":
		r.goTo(r.match - 1)
	case key == "esc", key == "q":
		r.back()
	}
	return nil
}

// find ignores case, and goes to the first match from the top of the page.
func (r *reader) find() {
	const maxMatches = 100_000
	r.matches = nil
	if query := r.query.String(); query != "" && len(r.starts) > 0 {
		r.matches = regexp.MustCompile("(?i)"+regexp.QuoteMeta(query)).FindAllStringIndex(r.text, maxMatches)
		r.goTo(r.firstMatchAfter(r.starts[min(r.top, len(r.starts)-1)]))
	}
}

func (r *reader) firstMatchAfter(offset int) int {
	return sort.Search(len(r.matches), func(i int) bool { return r.matches[i][1] > offset })
}

func (r *reader) goTo(match int) {
	if len(r.matches) == 0 {
		return
	}
	r.match = (match + len(r.matches)) % len(r.matches)
	if line := sort.SearchInts(r.ends, r.matches[r.match][0]+1); line < r.top || line >= r.top+r.room {
		r.top = max(0, line-r.room/3)
	}
}

func (r *reader) layOut(width int) {
	r.starts, r.ends, r.width = nil, nil, width
	at := 0
	for _, line := range wrap(r.text, width) {
		at += max(0, strings.Index(r.text[at:], line))
		r.starts, r.ends = append(r.starts, at), append(r.ends, at+len(line))
		at += len(line)
	}
}

// highlighted draws one line, with its part of any match marked.
func (r *reader) highlighted(line int) (styled string) {
	at, end := r.starts[line], r.ends[line]
	for i := r.firstMatchAfter(at); i < len(r.matches) && r.matches[i][0] < end; i++ {
		from, to, style := max(at, r.matches[i][0]), min(end, r.matches[i][1]), r.theme.selected
		if i == r.match {
			style = r.theme.button
		}
		styled, at = styled+r.text[at:from]+style.Styled(r.text[from:to]), to
	}
	return styled + r.text[at:end]
}

func (r *reader) draw(width, height int) frame {
	if inner := width - 2*len(margin); inner != r.width {
		r.layOut(inner)
	}
	r.room = height - 2
	r.top = max(0, min(r.top, len(r.starts)-r.room))
	bottom := min(r.top+r.room, len(r.starts))

	position := fmt.Sprintf("%d/%d", bottom, len(r.starts))
	if query := r.query.String(); query != "" && len(r.matches) == 0 {
		position = "no match"
	} else if query != "" {
		position = fmt.Sprintf("match %d of %d", r.match+1, len(r.matches))
	}
	f := frame{keys: []keyHint{{"/", "find"}, {"esc", "back"}, {"↑↓", "scroll"}, {"g G", "start, end"}}}
	if len(r.matches) > 0 {
		f.keys = slices.Insert(f.keys, 0, keyHint{"n N", "next, previous"})
	}
	header := spread(margin+r.theme.strong.Styled(termtext.Line(r.title)), r.theme.muted.Styled(position+margin), width)
	if r.searching {
		header, f.cursor = r.query.searchLine(r.theme, "Find", "text in the result", position, width)
		f.keys = []keyHint{{"enter", "done"}}
	}
	f.lines = []string{header, r.rule(width)}
	for line := r.top; line < bottom; line++ {
		f.lines = append(f.lines, margin+r.highlighted(line))
	}
	return f
}
