package tui

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/kballard/go-shellquote"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/card"
	"github.com/prime-mcp/prime/plugins/builtin"
)

// offline returns a screen over the bundled catalog. It cannot start a plugin.
func offline(t testing.TB) *screen {
	t.Setenv("HOME", t.TempDir()) // So that it finds no other client to import from.
	h, err := host.New(&host.Options{AgentDir: t.TempDir(), Builtins: builtin.Infos(), Executable: "/dev/null"})
	if err != nil {
		t.Fatal(err)
	}
	s := newScreen(t.Context(), h, &Messages{})
	s.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	return s
}

func widest(text string) (width int) {
	for line := range strings.SplitSeq(text, "\n") {
		width = max(width, ansi.StringWidth(line))
	}
	return width
}

func TestEveryPageFitsEverySize(t *testing.T) {
	const hostile = "\x1b]0;title\a\x1b[2J\u202e\r名前 👩‍👩‍👧 name\n"
	long := strings.Repeat(hostile, 40)
	account := host.Connection{ID: hostile, Label: long, Account: long, Endpoint: long, LastError: long, Status: host.StatusError, CanLogin: true}
	service := host.Service{
		Label: long, Description: long, Note: long, Caution: long, DocsURL: long, Publisher: long,
		Status: host.StatusError, Accounts: slices.Repeat([]host.Connection{account}, 12),
	}
	quoted, _ := json.Marshal(long)
	tool := host.Tool(fmt.Appendf(nil, `{"name": %s, "description": %[1]s, "inputSchema": {"properties": {
		%[1]s: {"description": %[1]s, "enum": [%[1]s], "default": %[1]s}, "other": {}}}}`, quoted))
	result := fmt.Appendf(nil, `{"content": [{"type": "text", "text": %s}]}`, quoted)
	s := offline(t)
	slack, err := s.host.Service("slack")
	if err != nil {
		t.Fatal(err)
	}
	for name, open := range map[string]func(){
		"list":     func() { s.list.items = []row{{service: service}, {service: slack}}; s.list.query.set(long) },
		"own tool": func() { s.list.items = []row{{StoredTool: host.StoredTool{Connection: long, Tool: tool}}} },
		"reader": func() {
			s.read(long, long)
			s.top().draw(80, 20)
			s.top().update(tea.KeyPressMsg{Code: '/', Text: "/"})
			s.Update(tea.PasteMsg{Content: "名"})
		},
		"activity": func() {
			a := &activity{screen: s, calls: []host.LogEntry{{Client: long, Dir: long, Connection: long, Tool: long}}}
			a.items = a.findRows("")
			s.open(a)
		},
		"approval": func() { s.askApproval(host.Approval{Tool: long, Arguments: json.RawMessage(tool)}) },
		"no files": func() { s.list.items, s.list.err = nil, errors.New(long) },
		"accounts": func() { s.inspect(service) },
		"account":  func() { s.inspectAccount(service, account) },
		"question": func() { s.disconnect(service, account) },
		"setup":    func() { s.setUp(slack) },
		"add":      func() { s.addServer(); s.Update(tea.PasteMsg{Content: long}) },
		"tools": func() {
			l := &toolList{screen: s, connection: account}
			l.setTools([]host.Tool{tool, tool})
			s.open(l)
		},
		"tool":      func() { s.readTool(account, tool) },
		"arguments": func() { s.readTool(account, tool); s.top().update(tea.KeyPressMsg{Code: tea.KeyEnter}) },
		"consent":   func() { s.confirmCall(account, tool, false, json.RawMessage(tool)) },
		"result":    func() { s.showResult(long, card.Call{Tool: long, Result: result}) },
		"asked":     func() { s.askUser(host.Elicitation{Connection: long, Message: long, URL: long}, nil) },
		"key":       func() { s.storeKeys(account, []string{long, long}) },
		"login": func() {
			s.open(&task{panel: panel{screen: s, title: long}, url: long, message: long, prompt: long, doing: "Waiting"})
		},
	} {
		s.pages = s.pages[:1]
		open()
		for _, size := range [][2]int{{minWidth, minHeight}, {31, 11}, {splitWidth, minHeight}, {80, 24}, {200, 60}} {
			for _, remark := range []string{"", long} {
				s.width, s.height, s.notice.text = size[0], size[1], remark
				view := s.View()
				if w, h := widest(view.Content), strings.Count(view.Content, "\n")+1; w > s.width || h != s.height {
					t.Errorf("%s at %v is %dx%d", name, size, w, h)
				}
				if c := view.Cursor; c != nil && (c.X >= s.width || c.Y >= s.height-2) {
					t.Errorf("%s at %v has its cursor at %v", name, size, c.Position)
				}
				if _, ok := s.top().(*dialog); ok && !strings.Contains(ansi.Strip(view.Content), "[ ") {
					t.Errorf("%s at %v hides the chosen action", name, size)
				}
				for _, code := range []string{"\x1b]0;", "\x1b[2J", "\u202e", "\r"} {
					if strings.Contains(view.Content, code) {
						t.Errorf("%s at %v passes on %q", name, size, code)
					}
				}
			}
		}
	}
}

func TestWrapKeepsEveryCharacter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "--flag", " ", "  ", "名", "é", "https://a.example/b-c"}
	for range 500 {
		var text string
		for range random.IntN(30) {
			text += pieces[random.IntN(len(pieces))]
		}
		width := 2 + random.IntN(40)
		lines := wrap(text, width)
		if got, want := strings.ReplaceAll(strings.Join(lines, ""), " ", ""), strings.ReplaceAll(text, " ", ""); got != want {
			t.Fatalf("wrap(%q, %d) = %q", text, width, lines)
		}
		if got := widest(strings.Join(lines, "\n")); got > width {
			t.Fatalf("wrap(%q, %d) is %d wide", text, width, got)
		}
	}
}

func TestAWrappedCommandStillRuns(t *testing.T) {
	const command = "prime mcp add birch --service birch --set team=NORTH --set 'motto=fell --fast' --set token=BIRCH_TOKEN"
	want, _ := splitWords(command)
	for width := 34; width <= 120; width++ {
		out := sheet{theme: &theme{}, width: width}
		out.command(command)
		copied := strings.Join(out.lines, "\n")
		got, err := shellquote.Split(copied)
		if err != nil || len(got) < 3 || !slices.Equal(got, want) || widest(copied) > width+len(margin) {
			t.Fatalf("at %d columns (%v):\n%s", width, err, copied)
		}
	}
}

func TestAURLBreaksAfterASlash(t *testing.T) {
	got := wrapURL("https://a.example/docs/getting-started/a-name-too-long-for-one-line", 24)
	want := []string{"https://a.example/docs/", "getting-started/a-name-t", "oo-long-for-one-line"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEditor(t *testing.T) {
	ctrl := func(r rune) tea.Msg { return tea.KeyPressMsg{Code: r, Mod: tea.ModCtrl} }
	left, backspace := tea.KeyPressMsg{Code: tea.KeyLeft}, tea.KeyPressMsg{Code: tea.KeyBackspace}
	for want, keys := range map[string][]tea.Msg{
		"one tw|名":       {left, backspace},
		"one |":          {ctrl('w')},
		"|名":             {left, ctrl('u'), backspace},
		"|ne two名":       {ctrl('a'), left, ctrl('d')},
		"one|":           {ctrl('a'), ctrl(tea.KeyRight), ctrl('k')},
		"one a b c|two名": {ctrl(tea.KeyLeft), tea.PasteMsg{Content: "a \\\nb\r\n\x1b[31mc\n"}},
	} {
		var e editor
		e.set("one two名")
		for _, key := range keys {
			e.update(key)
		}
		if got := string(e.text[:e.at]) + "|" + string(e.text[e.at:]); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// BenchmarkKey is the work between a key and its frame. Deleting the only
// letter is the worst case, since it lists every service.
func BenchmarkKey(b *testing.B) {
	for _, query := range []string{"p", "pull requests"} {
		b.Run(query, func(b *testing.B) {
			s := offline(b)
			for b.Loop() {
				s.list.query.set(query)
				s.Update(tea.KeyPressMsg{Code: tea.KeyBackspace})
				s.View()
			}
		})
	}
}

func TestATypedTildeIsTheHomeDirectory(t *testing.T) {
	t.Setenv("HOME", "/home/user")
	got, err := splitWords("~ ~/logs a~")
	if want := []string{"/home/user", "/home/user/logs", "a~"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
