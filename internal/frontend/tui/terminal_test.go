package tui_test

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const (
	enter = primetest.Enter
	tab   = primetest.Tab
	esc   = primetest.Esc
	down  = primetest.Down
	ctrlS = "\x13"
	ctrlT = "\x14"
	ctrlR = "\x12"
)

// A terminal is the shared one, with what is particular to the screen.
type terminal struct {
	*primetest.Terminal
	t *testing.T
}

func (term terminal) Press(keys ...string) terminal {
	term.t.Helper()
	term.Terminal.Press(keys...)
	return term
}

func (term terminal) See(parts ...string) terminal {
	term.t.Helper()
	term.Terminal.See(parts...)
	return term
}

// newWorld has a proxy that refuses everything, so that no slip reaches a real service.
func newWorld(t *testing.T) *primetest.World {
	t.Parallel()
	w := primetest.New(t)
	proxy := w.HTTP(testserver.Script{}, func(http.Handler) http.Handler {
		return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			t.Errorf("the screen tried to reach %s", r.Host)
			rw.WriteHeader(http.StatusForbidden)
		})
	})
	w.Env["TERM"], w.Env["HTTPS_PROXY"] = "xterm-256color", strings.TrimSuffix(proxy.URL, "/mcp")
	return w
}

// open starts prime at 80x24, and waits for the list.
func open(t *testing.T, w *primetest.World, args ...string) terminal {
	t.Helper()
	return terminal{w.Terminal(args...), t}.See("Search ›")
}

// choose moves to a dialog's action and takes it.
func (term terminal) choose(label string) terminal {
	term.t.Helper()
	term.See(label, "←→ choose")
	for !strings.Contains(term.Screen(), "[ "+label+" ]") {
		before := term.chosen()
		term.Press(primetest.Right)
		primetest.Eventually(term.t, "the choice to move", func() bool { return term.chosen() != before })
	}
	return term.Press(enter)
}

func (term terminal) chosen() string {
	_, rest, _ := strings.Cut(term.Screen(), "[ ")
	label, _, _ := strings.Cut(rest, " ]")
	return label
}

// address returns the sign-in URL as selecting its lines would copy it.
func (term terminal) address() string {
	term.t.Helper()
	term.See("Approve in your browser", "enter submit")
	_, rest, _ := strings.Cut(term.Screen(), "\nhttp")
	lines, _, _ := strings.Cut(rest, "\n\n")
	return "http" + strings.ReplaceAll(lines, "\n", "")
}

// offer puts one service in the user's catalog.
func offer(t *testing.T, w *primetest.World, entry primetest.Fields) {
	t.Helper()
	data, err := json.Marshal(entry)
	primetest.Check(t, err)
	w.WriteFile(filepath.Join(w.AgentDir, "services.json"), string(data))
	w.WriteFile(w.SettingsPath(), `{"mcpCatalogSources": ["services.json"]}`)
}

func binding(plugin string, options primetest.Fields) primetest.Fields {
	return primetest.Fields{"plugin": plugin, "options": options}
}

var twoTools = testserver.Script{NoStockTools: true, Tools: []string{
	testserver.Tool("list_orders", "List the open orders."),
	testserver.Tool("fell", "Fell a \x1b]0;taken\x07tree."),
}}

// offerBirch offers an OAuth service on loopback.
func offerBirch(t *testing.T, w *primetest.World, config testidp.Config) *testidp.Provider {
	return offerScripted(t, w, twoTools, config)
}

func offerScripted(t *testing.T, w *primetest.World, script testserver.Script, config testidp.Config) *testidp.Provider {
	server := testserver.New(script)
	provider := testidp.Start(t, server, config)
	t.Cleanup(server.Close)
	offer(t, w, primetest.Fields{
		"id": "birch", "label": "Birch", "description": "Look up timber orders.",
		"transport": binding("streamable-http", primetest.Fields{"url": provider.Endpoint}),
		"auth":      binding("oauth", primetest.Fields{"callbackPort": 0}),
	})
	return provider
}

// approve plays the browser.
func approve(t *testing.T, address string) {
	t.Helper()
	response, err := http.Get(address)
	primetest.Check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("the sign-in ended in %s", response.Status)
	}
}
