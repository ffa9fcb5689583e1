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
	picker[host.Tool]
	connection host.Connection
	tools      []host.Tool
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
	l.tools, l.find = tools, l.findTools
	l.search()
}

// findTools puts first the tools whose names hold the text, which suits half a
// word, and then those that the host's search finds.
func (l *toolList) findTools(text string) (matches []host.Tool) {
	text = strings.ToLower(strings.TrimSpace(text))
	others := map[string]host.Tool{}
	for _, tool := range l.tools {
		if strings.Contains(strings.ToLower(tool.Name()), text) {
			matches = append(matches, tool)
		} else {
			others[tool.Name()] = tool
		}
	}
	if len(others) == 0 {
		return matches
	}
	listing := &host.Listing{Tools: l.tools}
	for _, match := range host.SearchListings(text, []*host.Listing{listing}, rankedLimit) {
		if tool, ok := others[match.Name]; ok {
			matches = append(matches, tool)
		}
	}
	return matches
}

func (l *toolList) update(msg tea.Msg) tea.Cmd {
	tool, found := l.current()
	switch key := keyName(msg); {
	case key == "enter" && found:
		l.readTool(l.connection, tool)
	case key == "ctrl+r":
		l.fetch(func() { l.succeed("The server lists " + termtext.Count(len(l.tools), "tool") + ".") })
	case l.take(msg):
		l.back()
	}
	return nil
}

func (l *toolList) draw(width, height int) frame {
	position := fmt.Sprintf("%d of %s", len(l.items), termtext.Count(len(l.tools), "tool"))
	label := termtext.Clip(termtext.Line(l.connection.Label), width/4)
	header, cursor := l.query.searchLine(l.theme, label, "filter its tools", position, width)

	body := l.sheet(width)
	l.writeRows(body, l.window(height-2))
	keys := []keyHint{{"enter", "read"}, l.escape("back"), {"ctrl+r", "list again"}, {"↑↓", "move"}}
	if len(l.items) == 0 {
		body.text(body.plain, "No tool matches.")
		keys = keys[1:3]
	}
	return frame{lines: slices.Concat([]string{header, l.rule(width)}, body.lines), cursor: cursor, keys: keys}
}

func (l *toolList) writeRows(out *sheet, tools []host.Tool) {
	nameWidth := 0
	for _, tool := range tools {
		nameWidth = max(nameWidth, min(len(tool.Name()), out.width/2))
	}
	for i, tool := range tools {
		edge, style := l.marks(out.theme, i)
		name := style.Styled(pad(termtext.Line(tool.Name()), nameWidth))
		about := out.muted.Styled(termtext.Line(termtext.FirstSentence(tool.Description())))
		out.lines = append(out.lines, edge+spread(name+"  "+about, out.effect(l.host.IsReadOnly(l.connection.ID, tool)), out.width-1))
	}
}
