package tui

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

const (
	minWidth, minHeight = 30, 10
	maxNoticeLines      = 3
	outputLines         = 8
	// refreshEvery is how soon a change made by another program shows.
	refreshEvery = 2 * time.Second
)

// A page is what fills the screen above the line of keys.
type page interface {
	// update is given keys and pastes.
	update(msg tea.Msg) tea.Cmd
	draw(width, height int) frame
}

// A frame is a page as it is drawn.
type frame struct {
	lines  []string
	cursor *tea.Cursor
	// keys are in order of importance: the last give way on a narrow terminal.
	keys []keyHint
}

type keyHint struct{ key, does string }

// A notice is a remark under the page. It lasts until the next key.
type notice struct {
	style ansi.Style
	text  string
}

// An event is a change that another goroutine wants made to the screen.
type event func()

type refreshMsg struct{}

// screen is the bubbletea model. Only the program's goroutine touches it.
type screen struct {
	ctx  context.Context
	host *host.Host
	// servers lists and calls, through a session if one serves the connection.
	servers *daemon.Client
	// output is what servers last printed or logged. One may be asking the user to sign in.
	output  Messages
	send    func(tea.Msg)
	running sync.WaitGroup

	width, height int
	theme         *theme
	list          *list
	pages         []page
	notice        notice

	profile string
	pending pending

	warnings     *Messages
	warningsSeen int
}

func newScreen(ctx context.Context, h *host.Host, warnings *Messages) *screen {
	s := &screen{ctx: ctx, warnings: warnings, output: Messages{keep: outputLines}, theme: newTheme(nil)}
	caller := host.Caller{Client: "screen", Elicitation: true, Warn: warnings.Add, Observe: func(e host.Event) { s.output.Add(e.Text) }}
	s.host = h.For(caller)
	s.servers = daemon.Named(h.AgentDir(), os.Getenv(daemon.NameVariable)).Client(h, caller)
	s.profile = s.host.Identity().Profile
	s.list = &list{screen: s}
	s.list.find = s.list.findRows
	s.pages = []page{s.list}
	return s
}

func (s *screen) Init() tea.Cmd {
	return tea.Batch(tea.RequestBackgroundColor, refreshAfter(refreshEvery))
}

func refreshAfter(delay time.Duration) tea.Cmd {
	return tea.Tick(delay, func(time.Time) tea.Msg { return refreshMsg{} })
}

func (s *screen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	defer s.showWarnings()
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		first := s.width == 0
		s.width, s.height = msg.Width, msg.Height
		s.refresh()
		if first {
			s.offerImport()
		}
	case tea.BackgroundColorMsg:
		s.theme = newTheme(&msg)
	case refreshMsg:
		s.refresh()
		return s, refreshAfter(refreshEvery)
	case event:
		msg()
	case tea.KeyPressMsg:
		switch msg.String() {
		case "ctrl+c":
			return s, tea.Interrupt
		case "ctrl+z":
			return s, tea.Suspend
		case "alt+esc": // How two quick presses of Esc arrive.
			esc := tea.KeyPressMsg{Code: tea.KeyEscape}
			return s, tea.Batch(s.input(esc), s.input(esc))
		}
		return s, s.input(msg)
	case tea.PasteMsg:
		return s, s.input(msg)
	}
	return s, nil
}

// refresh takes in what other programs have changed.
func (s *screen) refresh() {
	s.list.reload()
	s.pending.reload(s.host)
	if a, ok := s.top().(*activity); ok {
		a.reload()
	}
}

func (s *screen) input(msg tea.Msg) tea.Cmd {
	if s.tooSmall() && keyName(msg) != "esc" {
		return nil // Nothing is agreed to unseen.
	}
	s.notice = notice{}
	return s.top().update(msg)
}

// keyName names a key, and is empty for a paste.
func keyName(msg tea.Msg) string {
	if key, ok := msg.(tea.KeyPressMsg); ok {
		return key.String()
	}
	return ""
}

func (s *screen) showWarnings() {
	if all := s.warnings.All(); len(all) > s.warningsSeen && s.notice.text == "" {
		s.notice = notice{s.theme.warning, "! " + strings.Join(all[s.warningsSeen:], "\n! ")}
		s.warningsSeen = len(all)
	}
}

func (s *screen) top() page   { return s.pages[len(s.pages)-1] }
func (s *screen) open(p page) { s.pages = append(s.pages, p) }
func (s *screen) back()       { s.pages = s.pages[:len(s.pages)-1] }

// home returns to the list, as the files now have it.
func (s *screen) home() {
	s.pages = s.pages[:1]
	s.list.reload()
}

func (s *screen) succeed(text string) { s.notice = notice{s.theme.good, "✓ " + text} }
func (s *screen) remark(text string)  { s.notice = notice{s.theme.muted, text} }

func (s *screen) tooSmall() bool {
	return s.width > 0 && (s.width < minWidth || s.height < minHeight)
}

func (s *screen) View() tea.View {
	view := tea.View{AltScreen: true}
	if s.width == 0 {
		return view
	}
	if s.tooSmall() {
		view.Content = strings.Join(wrap("Enlarge the terminal, or press Ctrl-C.", s.width), "\n")
		return view
	}
	remarks := s.sheet(s.width)
	remarks.text(s.notice.style, s.notice.text)
	below := remarks.lines[:min(len(remarks.lines), maxNoticeLines, s.height-minHeight+1)]

	shown := s.top()
	if t, ok := shown.(*task); ok && !t.noticeable() {
		shown = s.pages[len(s.pages)-2]
	}
	height := s.height - len(below) - 2
	f := shown.draw(s.width, height)
	lines := slices.Concat(fit(f.lines, height), below, []string{s.rule(s.width), s.keyLine(f.keys)})
	for i, line := range lines {
		lines[i] = termtext.Clip(line, s.width)
	}
	view.Content, view.Cursor = strings.Join(lines, "\n"), f.cursor
	return view
}

func (s *screen) rule(width int) string { return s.theme.line.Styled(strings.Repeat("─", width)) }

func (s *screen) keyLine(keys []keyHint) string {
	line, gap := "", margin
	for _, k := range keys {
		longer := line + gap + s.theme.strong.Styled(k.key) + " " + s.theme.muted.Styled(k.does)
		if ansi.StringWidth(longer) <= s.width {
			line, gap = longer, "   "
		}
	}
	return line
}
