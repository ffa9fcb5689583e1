//go:build interop

package interop

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// oidc-provider ends a whole grant when a refresh token is used twice, so a
// race or a lost reply here would cost the login.
func TestOIDCOneLoginSurvivesRacesAndInterrupts(t *testing.T) {
	const processes = 20
	w := primetest.New(t)
	provider := &oidcProvider{t: t, ready: make(chan struct{})}
	server := w.HTTP(testserver.Script{}, provider.protect)
	provider.start(server.URL)
	w.Run("mcp", "add", "tracker", "--url", server.URL, "--oauth").OK()
	oidcLogin(t, w)
	call := []string{"mcp", "call", "tracker", "say", "text=hello"}

	// The login's token is a short one, and really does run out.
	provider.control("lengthen")
	authPath := filepath.Join(w.AgentDir, "auth.json")
	stored := func(field string) gjson.Result { return gjson.Get(w.ReadFile(authPath), "mcp:tracker."+field) }
	primetest.Eventually(t, "the token to expire", func() bool { return !provider.accepts(stored("access").Str) })
	before := provider.refreshes()
	var calls []*primetest.Process
	for range processes {
		calls = append(calls, w.Start(call...))
	}
	for _, p := range calls {
		p.Wait().OK().WantStdout("hello")
	}
	if n := provider.refreshes() - before; n != 1 {
		t.Fatalf("%d processes made %d refreshes", processes, n)
	}

	expire := func() {
		w.WriteFile(authPath, strings.Replace(w.ReadFile(authPath), stored("expires").Raw, "1000", 1))
	}
	expire()
	provider.control("hold")
	interrupted := w.Start(call...)
	provider.control("held")
	interrupted.SignalGroup(syscall.SIGINT)
	time.Sleep(300 * time.Millisecond) // Time in which to give up, if it were going to.
	provider.control("release")
	interrupted.Wait().WantExit(130)

	expire()
	w.Run(call...).OK().WantStdout("hello")
	if n := provider.refreshes() - before; n != 3 {
		t.Errorf("%d refreshes in all, want 3", n)
	}
}

func oidcLogin(t *testing.T, w *primetest.World) {
	t.Helper()
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("install Chromium or set $CHROMIUM: %v", err)
	}
	login, shown := w.Start("mcp", "login", "tracker", "--no-browser"), regexp.MustCompile(`(http://\S+code_challenge=\S+)\s`)
	var match []string
	primetest.Eventually(t, "the URL", func() bool {
		match = shown.FindStringSubmatch(login.Stdout() + login.Stderr())
		return match != nil
	})
	page, err := exec.CommandContext(t.Context(), "node", "testdata/oidc-login.mjs", chromium, match[1]).CombinedOutput()
	if err != nil || strings.TrimSpace(string(page)) != "Signed in" {
		t.Fatalf("the browser: %v\n%s\nprime: %s", err, page, login.Stderr())
	}
	login.Wait().OK()
	w.Run("mcp", "get", "tracker", "--json").OK().WantStdout(`"connected"`)
}

// An oidcProvider is a running testdata/oidc-provider.mjs.
type oidcProvider struct {
	t                *testing.T
	ready            chan struct{} // closed once the next two are known
	issuer, resource string
}

func (p *oidcProvider) start(resource string) {
	node := exec.Command("node", "testdata/oidc-provider.mjs", resource)
	node.Stderr = p.t.Output()
	stdin, stdinErr := node.StdinPipe()
	stdout, stdoutErr := node.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, node.Start()); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() {
		stdin.Close()
		if err := node.Wait(); err != nil {
			p.t.Errorf("oidc-provider: %v", err)
		}
	})
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if issuer, ok := strings.CutPrefix(lines.Text(), "issuer "); ok {
			p.issuer, p.resource = issuer, resource
			close(p.ready)
			return
		}
	}
	p.t.Fatal("oidc-provider did not start")
}

// protect admits only the tokens that the provider holds good for the server.
func (p *oidcProvider) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-p.ready
		switch {
		case strings.HasPrefix(r.URL.Path, "/.well-known/oauth-protected-resource"):
			fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q],"scopes_supported":["tools"]}`, p.resource, p.issuer)
		case p.accepts(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")):
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
}

func (p *oidcProvider) accepts(token string) bool {
	return token != "" && p.control("accepts?token="+url.QueryEscape(token)) == "true"
}

func (p *oidcProvider) refreshes() int {
	n, err := strconv.Atoi(p.control("refreshes"))
	if err != nil {
		p.t.Fatal(err)
	}
	return n
}

func (p *oidcProvider) control(action string) string {
	resp, err := (&http.Client{Timeout: primetest.Patience}).Get(p.issuer + "/test/" + action)
	if err != nil {
		p.t.Errorf("oidc-provider: %v", err)
		return ""
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return string(body)
}
