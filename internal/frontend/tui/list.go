package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
)

const (
	// splitWidth is the least that has room for the detail pane.
	splitWidth = 70
	// cardHeight includes the empty line under a card.
	cardHeight = 3
	pageLimit  = 200
)

// list is the first page: a search, the cards that match it, and the details of one.
type list struct {
	*screen
	query    editor
	services []host.Service
	// err is why the services could not be listed.
	err      error
	selected int
	// first and visible are the cards that were last drawn.
	first, visible int
}

// reload reads the services again. The selection stays on its service.
func (l *list) reload() {
	selected, _ := l.current()
	l.search()
	l.selectID(selected.ID)
}

func (l *list) search() {
	l.services, l.err, l.selected = nil, nil, 0
	for cursor := new(""); cursor != nil; {
		page, err := l.host.Services(host.ServiceQuery{Text: l.query.String(), Limit: pageLimit, Cursor: *cursor})
		if err != nil {
			l.services, l.err = nil, err
			return
		}
		l.services, cursor = append(l.services, page.Services...), page.NextCursor
	}
}

func (l *list) selectID(id string) (found bool) {
	i := slices.IndexFunc(l.services, func(s host.Service) bool { return s.ID == id })
	l.selected = max(i, 0)
	return i >= 0
}

// reveal selects a service, giving up the search if that hides it.
func (l *list) reveal(id string) {
	if !l.selectID(id) {
		l.query.set("")
		l.search()
		l.selectID(id)
	}
}

func (l *list) current() (host.Service, bool) {
	if len(l.services) == 0 {
		return host.Service{}, false
	}
	return l.services[l.selected], true
}

func (l *list) update(msg tea.Msg) tea.Cmd {
	service, found := l.current()
	switch key := keyName(msg); key {
	case "up", "down", "pgup", "pgdown":
		l.selected = max(0, min(l.selected+distance(key, l.visible), len(l.services)-1))
	case "enter":
		if found {
			l.serviceAction(service).do()
		}
	case "tab":
		if found {
			l.inspect(service)
		}
	case "ctrl+t":
		if hasTools(service) {
			l.openTools(service.Accounts[0])
		}
	case "ctrl+n":
		l.addServer()
	case "esc":
		if len(l.query.text) == 0 {
			return tea.Quit
		}
		l.query.set("")
		l.search()
	default:
		if l.query.update(msg) {
			l.search()
		}
	}
	return nil
}

func (l *list) draw(width, height int) frame {
	position := ""
	if len(l.services) > 0 {
		position = fmt.Sprintf("%d/%d", l.selected+1, len(l.services))
	}
	header, x := l.searchLine("Search", &l.query, "a name, or what you want to do", position, width)
	return frame{
		lines:  append([]string{header}, l.panes(width, height-2)...),
		cursor: tea.NewCursor(x, 0),
		keys:   l.keys(),
	}
}

// searchLine draws the first line of a page that is searched, and says where in it the cursor is.
func (s *screen) searchLine(label string, query *editor, placeholder, position string, width int) (line string, x int) {
	prompt := margin + label + " › "
	position = termtext.Clip(position, width/3) + margin
	text, x, _ := query.draw(&s.theme, placeholder, width-ansi.StringWidth(prompt+position)-1, 1)
	return spread(s.theme.selected.Styled(prompt)+text[0], s.theme.muted.Styled(position), width), ansi.StringWidth(prompt) + x
}

func (l *list) keys() (keys []keyHint) {
	if service, found := l.current(); found {
		keys = []keyHint{{"enter", strings.ToLower(l.serviceAction(service).label)}, {"tab", "details"}}
	}
	if service, _ := l.current(); hasTools(service) {
		keys = append(keys, keyHint{"ctrl+t", "tools"})
	}
	leave := keyHint{"esc", "clear"}
	if len(l.query.text) == 0 {
		leave.does = "quit"
	}
	return append(keys, keyHint{"ctrl+n", "add a server"}, leave, keyHint{"↑↓", "move"})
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
	l.visible = max(1, (height+1)/cardHeight)
	l.first = max(0, l.selected-l.visible+1, min(l.first, l.selected, len(l.services)-l.visible))
	t, inner := &l.theme, width-3
	for i := l.first; i < min(len(l.services), l.first+l.visible); i++ {
		service, edge, name := l.services[i], "  ", t.plain
		if i == l.selected {
			edge, name = t.accent.Styled("▌ "), t.selected
		}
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
