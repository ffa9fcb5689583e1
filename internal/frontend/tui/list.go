package tui

import (
	"cmp"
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
	// cardHeight includes the empty line under a card.
	cardHeight = 3
)

// list is the first page: a search, the cards that match it, and the details of one.
type list struct {
	*screen
	picker[host.Service]
	// err is why the services could not be listed.
	err error
}

// reload reads the services again. The selection stays on its service.
func (l *list) reload() {
	selected, _ := l.current()
	l.search()
	l.selectID(selected.ID)
}

func (l *list) findServices(text string) (services []host.Service) {
	services, l.err = addform.Services(l.host, host.ServiceQuery{Text: text})
	return services
}

func (l *list) selectID(id string) (found bool) {
	i := slices.IndexFunc(l.items, func(s host.Service) bool { return s.ID == id })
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
	service, found := l.current()
	switch key := keyName(msg); {
	case key == "enter" && found:
		l.serviceAction(service).do()
	case key == "tab" && found:
		l.inspect(service)
	case key == "ctrl+t" && hasTools(service):
		l.openTools(service.Accounts[0])
	case key == "ctrl+n":
		l.addServer()
	case l.take(msg):
		return tea.Quit
	}
	return nil
}

func (l *list) draw(width, height int) frame {
	position := ""
	if len(l.items) > 0 {
		position = fmt.Sprintf("%d/%d", l.selected+1, len(l.items))
	}
	header, cursor := l.searchLine(l.theme, "Search", "a name, or what you want to do", position, width)
	return frame{
		lines:  append([]string{header}, l.panes(width, height-2)...),
		cursor: cursor,
		keys:   l.keys(),
	}
}

func (l *list) keys() (keys []keyHint) {
	if service, found := l.current(); found {
		keys = []keyHint{{"enter", strings.ToLower(l.serviceAction(service).label)}, {"tab", "details"}}
	}
	if service, _ := l.current(); hasTools(service) {
		keys = append(keys, keyHint{"ctrl+t", "tools"})
	}
	return append(keys, keyHint{"ctrl+n", "add a server"}, l.escape("quit"), keyHint{"↑↓", "move"})
}

// panes draws the rule under the search, and height lines below it.
func (l *list) panes(width, height int) []string {
	service, found := l.current()
	if !found {
		return append([]string{l.rule(width), ""}, l.nothing(width)...)
	}
	if width < splitWidth {
		return append([]string{l.rule(width)}, l.cards(width, height)...)
	}
	left := min(width*9/20, 60)
	right := width - left - 1
	details := l.sheet(right)
	details.heading(service.Label, service.Status)
	details.service(service)
	if len(details.lines) > height {
		details.lines = details.lines[:height-1]
		details.row(l.theme.muted.Styled("… Tab shows the rest"))
	}
	lines := []string{l.rule(left) + l.theme.line.Styled("┬") + l.rule(right)}
	beside := fit(details.lines, height)
	for i, card := range fit(l.cards(left, height), height) {
		lines = append(lines, pad(card, left)+l.theme.line.Styled("│")+beside[i])
	}
	return lines
}

func (l *list) nothing(width int) []string {
	s := l.sheet(width)
	if l.err != nil {
		s.failure(l.err)
	} else {
		s.text(s.plain, "No service matches.")
		s.paragraph(s.muted, "Try another word, or press Ctrl-N to add a server by its URL or command.")
	}
	return s.lines
}

func (l *list) cards(width, height int) (lines []string) {
	t, inner := l.theme, width-3
	for row, service := range l.window((height + 1) / cardHeight) {
		edge, name := l.marks(t, row)
		lines = append(lines,
			edge+spread(name.Styled(termtext.Line(service.Label)), t.badge(service.Status), inner),
			edge+t.muted.Styled(termtext.Clip(termtext.Line(summary(service)), inner)),
			"")
	}
	return lines
}

// hasTools reports whether a card stands for one connection, whose tools can be listed.
func hasTools(service host.Service) bool {
	return len(service.Accounts) == 1 && (service.Status == host.StatusConnected || service.Status == host.StatusPending)
}

// summary is the second line of a card.
func summary(service host.Service) string {
	var facts []string
	if service.ToolCount != nil {
		facts = append(facts, termtext.Count(*service.ToolCount, "tool"))
	}
	accounts := service.Accounts
	switch {
	case len(accounts) > 1:
		facts = append(facts, termtext.Count(len(accounts), "account"))
	case len(accounts) == 1 && accounts[0].Account != "":
		facts = append(facts, accounts[0].Account)
	case service.Source == host.SourceUser:
		facts = append(facts, "your server")
	}
	return cmp.Or(strings.Join(facts, " · "), service.Description, service.Endpoint())
}
