package tui_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// Keys, as a terminal sends them.
const (
	enter = "\r"
	tab   = "\t"
	esc   = "\x1b[27u" // A bare ESC would be taken as Alt with the key after it.
	right = "\x1b[C"
	down  = "\x1b[B"
	ctrlC = "\x03"
	ctrlN = "\x0e"
	ctrlU = "\x15"
	ctrlY = "\x19"
)

func paste(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// A terminal is prime running in a pseudo-terminal, and what a user would see.
type terminal struct {
	*primetest.Process
	t      *testing.T
	master *os.File

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      []byte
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
func open(t *testing.T, w *primetest.World, args ...string) *terminal {
	t.Helper()
	master, slave, err := pty.Open()
	check(t, err)
	defer slave.Close()
	term := &terminal{t: t, master: master, emulator: vt.NewEmulator(80, 24)}
	term.resize(80, 24)
	cmd := w.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	term.Process = w.StartCommand(cmd)

	// Both copies end in an error when the terminal closes.
	go func() { _, _ = io.Copy(term, master) }()
	go func() { _, _ = io.Copy(master, term.emulator) }()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the screen:\n%s", term.text())
		}
		master.Close()
		term.emulator.InputPipe().(io.Closer).Close()
	})
	term.see("Search ›")
	return term
}

func (term *terminal) Write(output []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.raw = append(term.raw, output...)
	return term.emulator.Write(output)
}

func (term *terminal) text() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.emulator.String()
}

// output is every byte that prime has written.
func (term *terminal) output() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return string(term.raw)
}

func (term *terminal) resize(width, height int) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.emulator.Resize(width, height)
	check(term.t, pty.Setsize(term.master, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
}

func (term *terminal) press(keys ...string) *terminal {
	term.t.Helper()
	_, err := term.master.WriteString(strings.Join(keys, ""))
	check(term.t, err)
	return term
}

// see waits until the screen shows each of parts.
func (term *terminal) see(parts ...string) *terminal {
	term.t.Helper()
	for _, part := range parts {
		primetest.Eventually(term.t, "the screen to show "+part, func() bool { return strings.Contains(term.text(), part) })
	}
	return term
}

// choose moves to a dialog's action and takes it.
func (term *terminal) choose(label string) *terminal {
	term.t.Helper()
	term.see(label, "←→ choose")
	for !strings.Contains(term.text(), "[ "+label+" ]") {
		before := term.chosen()
		term.press(right)
		primetest.Eventually(term.t, "the choice to move", func() bool { return term.chosen() != before })
	}
	return term.press(enter)
}

func (term *terminal) chosen() string {
	_, rest, _ := strings.Cut(term.text(), "[ ")
	label, _, _ := strings.Cut(rest, " ]")
	return label
}

// address returns the sign-in URL as selecting its lines would copy it.
func (term *terminal) address() string {
	term.t.Helper()
	term.see("Approve in your browser", "enter submit")
	_, rest, _ := strings.Cut(term.text(), "\nhttp")
	lines, _, _ := strings.Cut(rest, "\n\n")
	return "http" + strings.ReplaceAll(lines, "\n", "")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// offer puts one service in the user's catalog.
func offer(t *testing.T, w *primetest.World, entry primetest.Fields) {
	t.Helper()
	data, err := json.Marshal(entry)
	check(t, err)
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
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("the sign-in ended in %s", response.Status)
	}
}

// wantState checks a connection as another process finds it.
func wantState(t *testing.T, w *primetest.World, id, status string) {
	t.Helper()
	var row struct{ Status string }
	if w.Run("mcp", "get", id, "--json").OK().Decode(&row); row.Status != status {
		t.Fatalf("%s is %s, want %s", id, row.Status, status)
	}
}
