package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/addform"
)

const (
	// splitWidth is the least that has room for the detail pane.
	splitWidth = 70
	// maxFoundTools leaves room under them for the catalog's services.
	maxFoundTools = 8
)

// list is the first page: a search, the rows that match it, and the details of one.
type list struct {
	*screen
	picker[row]
	// err is why the services could not be listed.
	err error
}

// A row is one of the user's tools, or if it has none, a service.
type row struct {
	service host.Service
	host.StoredTool
}

func (r row) isTool() bool { return r.Tool != nil }

// key is a service's id. It stays the same when the list is read again.
func (r row) key() string {
	if r.isTool() {
		return r.Connection + "\x00" + r.Tool.Name()
	}
	return r.service.ID
}

// reload reads the rows again. The selection stays on its row.
func (l *list) reload() {
	selected, _ := l.current()
	l.search()
	l.selectID(selected.key())
}

// findRows puts the user's tools after the services that the text names, and before the rest.
func (l *list) findRows(text string) (rows []row) {
	var services []host.Service
	services, l.err = addform.Services(l.host, host.ServiceQuery{Text: text})
	text = strings.ToLower(strings.TrimSpace(text))
	named := 0
	for i, service := range services {
		rows = append(rows, row{service: service})
		isNamed := len(service.Accounts) > 0 || strings.HasPrefix(strings.ToLower(service.Label), text) || service.ID == text
		if isNamed && named == i {
			named++
		}
	}
	if text == "" {
		return rows
	}
	tools, _ := l.host.SearchStored(text, maxFoundTools) // The services have failed in the same way.
	for i, tool := range tools {
		rows = slices.Insert(rows, named+i, row{StoredTool: tool})
	}
	return rows
}

func (l *list) selectID(id string) (found bool) {
	i := slices.IndexFunc(l.items, func(r row) bool { return r.key() == id })
	l.selected = max(i, 0)
	return i >= 0
}

// reveal selects a service, giving up the search if that hides it.
func (l *list) reveal(id string) {
	if !l.selectID(id) {
		l.clear()
		l.selectID(id)
	}
}

func (l *list) update(msg tea.Msg) tea.Cmd {
	r, found := l.current()
	switch key := keyName(msg); {
	case r.isTool() && (key == "enter" || key == "tab"):
		if c, err := l.host.Connection(r.Connection); err == nil {
			l.readTool(c, r.Tool)
		}
	case key == "enter" && found:
		l.serviceAction(r.service).do()
	case key == "tab" && found:
		l.inspect(r.service)
	case key == "ctrl+t" && hasTools(r.service):
		l.openTools(r.service.Accounts[0])
	case key == "ctrl+n":
		l.addServer()
	case key == "ctrl+l":
		l.openActivity()
	case l.take(msg):
		return tea.Quit
	}
	return nil
}

func (l *list) draw(width, height int) frame {
	var facts []string
	if waiting := l.pending.count(); waiting > 0 {
		facts = append(facts, fmt.Sprintf("%d waiting", waiting))
	}
	if l.profile != "" {
		facts = append(facts, termtext.Line(l.profile))
	}
	if len(l.items) > 0 {
		facts = append(facts, fmt.Sprintf("%d/%d", l.selected+1, len(l.items)))
	}
	header, cursor := l.query.searchLine(l.theme, "Search", "a name, or what you want to do", strings.Join(facts, " · "), width)
	return frame{
		lines:  append([]string{header}, l.panes(width, height-2)...),
		cursor: cursor,
		keys:   l.keys(),
	}
}

func (l *list) keys() (keys []keyHint) {
	r, found := l.current()
	switch {
	case r.isTool():
		keys = []keyHint{{"enter", "read and call"}}
	case found:
		keys = []keyHint{{"enter", strings.ToLower(l.serviceAction(r.service).label)}, {"tab", "details"}}
	}
	if hasTools(r.service) {
		keys = append(keys, keyHint{"ctrl+t", "tools"})
	}
	return append(keys, keyHint{"ctrl+l", "activity"}, keyHint{"ctrl+n", "add"}, l.escape("quit"), keyHint{"↑↓", "move"})
}

// panes draws the rule under the search, and height lines below it.
func (l *list) panes(width, height int) []string {
	r, found := l.current()
	if !found {
		return append([]string{l.rule(width), ""}, l.nothing(width)...)
	}
	if width < splitWidth {
		return append([]string{l.rule(width)}, l.rows(width, height)...)
	}

	left := min(width*9/20, 60)
	right := width - left - 1
	details := l.sheet(right)
	if r.isTool() {
		details.text(details.strong, termtext.Line(r.Connection+" · "+r.Tool.Name()))
		details.tool(r.Tool, r.ReadOnly)
	} else {
		details.heading(r.service.Label, r.service.Status)
		details.service(r.service)
	}
	if len(details.lines) > height {
		details.lines = details.lines[:height-1]
		details.row(l.theme.muted.Styled("… Tab shows the rest"))
	}
	lines := []string{l.rule(left) + l.theme.line.Styled("┬") + l.rule(right)}
	beside := fit(details.lines, height)
	for i, line := range fit(l.rows(left, height), height) {
		lines = append(lines, pad(line, left)+l.theme.line.Styled("│")+beside[i])
	}
	return lines
}

func (l *list) nothing(width int) []string {
	s := l.sheet(width)
	if l.err != nil {
		s.failure(l.err)
	} else {
		s.text(s.plain, "No service matches, and none of your tools.")
		s.paragraph(s.muted, "Try another word, or press Ctrl-N to add a server by its URL or command.")
	}
	return s.lines
}

// rows draws each row on one line: its name, what there is room for of its summary, and its state.
func (l *list) rows(width, height int) (lines []string) {
	t := l.theme
	for i, r := range l.window(height) {
		edge, style := l.marks(t, i)
		name, about, state := r.service.Label, summary(r.service), t.badge(r.service.Status)
		if r.isTool() {
			name, about, state = r.Tool.Name(), r.Connection, t.effect(r.ReadOnly)
		}
		lines = append(lines, edge+spread(style.Styled(termtext.Line(name))+"  "+t.muted.Styled(termtext.Line(about)), state, width-3))
	}
	return lines
}

// hasTools reports whether a row stands for one connection, whose tools can be listed.
func hasTools(service host.Service) bool {
	return len(service.Accounts) == 1 && (service.Status == host.StatusConnected || service.Status == host.StatusPending)
}

// summary says a word or two about a service that is in use.
func summary(service host.Service) string {
	switch {
	case len(service.Accounts) > 1:
		return termtext.Count(len(service.Accounts), "account")
	case service.ToolCount != nil:
		return termtext.Count(*service.ToolCount, "tool")
	}
	return ""
}
