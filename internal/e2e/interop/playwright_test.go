//go:build interop

package interop

import (
	"cmp"
	"fmt"
	"html"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestABrowserKeepsItsPageBetweenCommands(t *testing.T) {
	t.Parallel()
	submitted := make(chan string, 1)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			submitted <- r.PostFormValue("guest")
		}
		_, _ = io.WriteString(w, `<!doctype html><title>Guests</title><form method="post"><input id="guest" name="guest"><button id="send">Send</button></form>`)
	}))
	t.Cleanup(site.Close)
	w := worldWithBrowser(t)
	w.WriteFile(".git/HEAD", "")

	// The first command has a terminal and the rest do not, which must not split the browser.
	w.Terminal("mcp", "call", "browser", "browser_navigate", "url="+site.URL).Expect("Guests").WantExit(0)

	w.Dir = filepath.Dir(w.WriteFile("elsewhere/file", ""))
	form := fmt.Sprintf(`{"fields":[{"name":"guest","type":"textbox","target":"#guest","value":%q}]}`, "Ada")
	w.RunInput(form, "mcp", "call", "browser", "browser_fill_form", "--args", "-").OK().WantNowhere("warning")
	w.MCP("call", "browser", "browser_click", "target=#send").OK()
	primetest.WantEqual(t, "the name that was submitted", primetest.Receive(t, "the form", submitted), "Ada")

	w.MCP("call", "browser", "browser_take_screenshot", "--output", "shot.png").OK()
	_, err := png.Decode(strings.NewReader(w.ReadFile("shot.png")))
	primetest.Check(t, err)

	var status struct{ Connections []struct{} }
	w.MCP("session", "status", "--json").OK().Decode(&status)
	primetest.WantEqual(t, "open connections", len(status.Connections), 1)
}

func TestEachRepositoryHasItsOwnBrowser(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<!doctype html><title>Page of %s</title>", html.EscapeString(r.URL.Path[1:]))
	}))
	t.Cleanup(site.Close)
	w := worldWithBrowser(t)
	top, repositories := w.Dir, []string{"work", "personal"}
	for _, name := range repositories {
		w.Dir = filepath.Dir(w.WriteFile(filepath.Join(top, name, ".git"), ""))
		w.MCP("call", "browser", "browser_navigate", "url="+site.URL+"/"+name).OK().WantNowhere("warning")
	}
	for _, name := range repositories {
		w.Dir = filepath.Dir(w.WriteFile(filepath.Join(top, name, "src", "file"), ""))
		w.MCP("call", "browser", "browser_snapshot").OK().WantStdout("Page of " + name).WantNowhere("warning")
	}
}

// worldWithBrowser has Playwright's server as browser, with keepAlive.
func worldWithBrowser(t *testing.T) *primetest.World {
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	primetest.Check(t, err)
	playwright := filepath.Join(primetest.Root(t), "internal/e2e/interop/node_modules/@playwright/mcp/cli.js")

	w := primetest.New(t)
	t.Cleanup(func() { w.MCP("session", "stop").OK() })
	w.MCP("add", "browser", "--keep-alive", "--", "node", playwright,
		"--headless", "--isolated", "--no-sandbox", "--executable-path", chromium, "--timeout-action", "30000").OK()
	return w
}
