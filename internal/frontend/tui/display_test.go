package tui_test

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestTheScreenFollowsResizes(t *testing.T) {
	term := open(t, newWorld(t), "mcp").Press("stripe").See("▌ Stripe", "┬")
	term.Resize(140, 40)
	term.See(strings.Repeat("─", 140))
	term.Resize(40, 12)
	primetest.Eventually(t, "the detail pane to give way", func() bool {
		text := term.Screen()
		return strings.Contains(text, "tab details") && !strings.Contains(text, "┬")
	})
	term.Resize(20, 5)
	term.See("Enlarge")
	term.Resize(80, 24)
	term.See("▌ Stripe", "┬", "esc clear")
}

func TestNoColor(t *testing.T) {
	colour := regexp.MustCompile(`\x1b\[([0-9;]*;)?([349][0-8]|10[0-7])[;:m]`)
	for value, want := range map[string]bool{"": true, "1": false, "please": false} {
		t.Run("NO_COLOR="+value, func(t *testing.T) {
			w := newWorld(t)
			w.Env["NO_COLOR"] = value
			term := open(t, w, "mcp").Press("payments", down).See("2/", "▌ ")
			if got := colour.MatchString(term.Raw()); got != want {
				t.Errorf("coloured: %v, want %v", got, want)
			}
		})
	}
}

func TestTwoQuickEscapesBothCount(t *testing.T) {
	term := open(t, newWorld(t), "mcp").Press("stripe", primetest.CtrlN).See("Add a server")
	term.Press("\x1b\x1b").See("Search › a name")
}

func TestColoursFollowTheBackground(t *testing.T) {
	for name, tc := range map[string]struct{ reply, accent string }{
		"light": {"ffff/ffff/ffff", "38;5;25"},
		"dark":  {"0000/0000/0000", "38;5;75"},
	} {
		t.Run(name, func(t *testing.T) {
			term := open(t, newWorld(t), "mcp").Press("\x1b]11;rgb:", tc.reply, "\a")
			accent := regexp.MustCompile(tc.accent + `[;m]`)
			primetest.Eventually(t, "the accent to suit it", func() bool { return accent.MatchString(term.Raw()) })
		})
	}
}

func TestBrokenFilesAreReportedOnTheScreen(t *testing.T) {
	w := newWorld(t)
	offer(t, w, primetest.Fields{"id": "birch"})
	term := open(t, w, "mcp").See("! catalog")
	good := w.ReadFile(w.SettingsPath())
	w.WriteFile(w.SettingsPath(), "{\n  oops")
	term.Press("stripe").See("line 2")
	w.WriteFile(w.SettingsPath(), good)
	term.See("▌ Stripe").Press(esc, esc).Wait().OK()
	term.See("prime: warning: catalog")
}

func TestASignalRestoresTheTerminal(t *testing.T) {
	term := open(t, newWorld(t), "mcp")
	term.Signal(syscall.SIGTERM)
	term.Wait().WantExit(130)
	primetest.Eventually(t, "the alternate screen to be left", func() bool { return strings.Contains(term.Raw(), "\x1b[?1049l") })
}

func TestWithoutATerminalItLists(t *testing.T) {
	w := newWorld(t)
	w.AddStdio("yard", twoTools)
	w.Run("plugins").OK().WantStdout(w.MCP("list").OK().WantStdout("yard").Stdout)
}
