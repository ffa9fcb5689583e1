package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

// rankedLimit is how many tools a filter adds to those whose names hold its text.
const rankedLimit = 20

// toolList is a page of one connection's tools, with a filter.
type toolList struct {
	*screen
	connection host.Connection
	tools      []host.Tool
	filter     editor
	matches    []host.Tool
	selected   int
	// first and visible are the rows that were last drawn.
	first, visible int
}

// openTools shows the stored listing, and asks the server only if there is none.
func (s *screen) openTools(c host.Connection) {
	l := &toolList{screen: s, connection: c}
	stored, ok := s.host.StoredListing(c.ID)
	if !ok {
		l.fetch(func() { s.open(l) })
		return
	}
	l.setTools(stored.Tools)
	s.open(l)
}

// fetch asks the server for its tools, and then runs done.
func (l *toolList) fetch(done func()) {
	l.startHere(l.connection.Label, listingTools, func(ctx context.Context, _ *task) outcome {
		tools, err := daemon.Do(ctx, l.servers, bridge.Tools, bridge.Params{Connection: l.connection.ID}, nil)
		return outcome{err: err, retry: func() { l.fetch(done) }, next: func() {
			l.setTools(tools)
			done()
		}}
	})
}

func (l *toolList) setTools(tools []host.Tool) {
	l.tools = tools
	l.search()
}

// search puts first the tools whose names hold the text, which suits half a
// word, and then those that the host's search finds.
func (l *toolList) search() {
	text := strings.ToLower(strings.TrimSpace(l.filter.String()))
	l.matches, l.selected = nil, 0
	others := map[string]host.Tool{}
	for _, tool := range l.tools {
		if strings.Contains(strings.ToLower(tool.Name()), text) {
			l.matches = append(l.matches, tool)
		} else {
			others[tool.Name()] = tool
		}
	}
	if len(others) == 0 {
		return
	}
	listing := &host.Listing{Tools: l.tools}
	for _, match := range host.SearchListings(text, []*host.Listing{listing}, rankedLimit) {
		if tool, ok := others[match.Name]; ok {
			l.matches = append(l.matches, tool)
		}
	}
}

func (l *toolList) update(msg tea.Msg) tea.Cmd {
	switch key := keyName(msg); key {
	case "up", "down", "pgup", "pgdown":
		l.selected = max(0, min(l.selected+distance(key, l.visible), len(l.matches)-1))
	case "enter":
		if len(l.matches) > 0 {
			l.readTool(l.connection, l.matches[l.selected])
		}
	case "ctrl+r":
		l.fetch(func() { l.succeed("The server lists " + termtext.Count(len(l.tools), "tool") + ".") })
	case "esc":
		if len(l.filter.text) == 0 {
			l.back()
			return nil
		}
		l.filter.set("")
		l.search()
	default:
		if l.filter.update(msg) {
			l.search()
		}
	}
	return nil
}

func (l *toolList) draw(width, height int) frame {
	position := fmt.Sprintf("%d of %s", len(l.matches), termtext.Count(len(l.tools), "tool"))
	label := termtext.Clip(termtext.Line(l.connection.Label), width/4)
	header, x := l.searchLine(label, &l.filter, "filter its tools", position, width)

	body := l.sheet(width)
	l.visible = max(1, height-2)
	l.first = max(0, l.selected-l.visible+1, min(l.first, l.selected, len(l.matches)-l.visible))
	l.writeRows(body, l.matches[l.first:min(len(l.matches), l.first+l.visible)])
	keys := []keyHint{{"enter", "read"}, {"esc", "back"}, {"ctrl+r", "list again"}, {"↑↓", "move"}}
	if len(l.filter.text) > 0 {
		keys[1].does = "clear"
	}
	if len(l.matches) == 0 {
		body.text(body.plain, "No tool matches.")
		keys = keys[1:3]
	}
	return frame{lines: slices.Concat([]string{header, l.rule(width)}, body.lines), cursor: tea.NewCursor(x, 0), keys: keys}
}

func (l *toolList) writeRows(out *sheet, tools []host.Tool) {
	nameWidth := 0
	for _, tool := range tools {
		nameWidth = max(nameWidth, min(len(tool.Name()), out.width/2))
	}
	for i, tool := range tools {
		edge, style := "  ", out.plain
		if l.first+i == l.selected {
			edge, style = out.accent.Styled("▌ "), out.selected
		}
		name := style.Styled(pad(termtext.Line(tool.Name()), nameWidth))
		about := termtext.Clip(termtext.Line(tool.Description()), out.width-nameWidth-4)
		out.lines = append(out.lines, edge+name+"  "+out.muted.Styled(about))
	}
}
