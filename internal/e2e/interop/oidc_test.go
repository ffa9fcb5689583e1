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
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// oidc-provider ends a whole grant when a refresh token is used twice, so a
// race or a lost reply here would cost the login.
func TestOIDCOneLoginSurvivesRacesAndInterrupts(t *testing.T) {
	const processes = 20
	w, provider := oidcWorld(t, "Bearer")
	oidcLogin(t, w, "--no-browser")
	call := []string{"mcp", "call", "tracker", "say", "text=hello"}

	// The login's token is a short one, and really does run out.
	provider.control("lengthen")
	primetest.Eventually(t, "the token to expire", func() bool { return !provider.accepts(url.Values{"token": {oidcStored(w, "access").Str}}) })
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

	oidcExpire(w)
	provider.control("hold")
	interrupted := w.Start(call...)
	provider.control("held")
	interrupted.SignalGroup(syscall.SIGINT)
	primetest.Eventually(t, "the interruption", func() bool { return strings.Contains(interrupted.Stderr(), "interrupted") })
	provider.control("release")
	interrupted.Wait().WantExit(130)

	oidcExpire(w)
	w.Run(call...).OK().WantStdout("hello")
	if n := provider.refreshes() - before; n != 3 {
		t.Errorf("%d refreshes in all, want 3", n)
	}
}

func TestOIDCDeviceLoginAndRevocation(t *testing.T) {
	w, provider := oidcWorld(t, "Bearer")
	provider.control("lengthen")
	oidcLogin(t, w, "--device")
	oidcExpire(w)
	w.MCP("call", "tracker", "say", "text=hello").OK().WantStdout("hello")
	primetest.WantEqual(t, "refreshes", provider.refreshes(), 1)

	access, refresh := oidcStored(w, "access").Str, oidcStored(w, "refresh").Str
	live := func() string {
		return fmt.Sprint(provider.accepts(url.Values{"token": {access}}), " ", provider.control("refreshable?token="+refresh))
	}
	primetest.WantEqual(t, "live tokens", live(), "true true")
	w.MCP("logout", "tracker", "--revoke").OK().WantNowhere("not revoked")
	primetest.WantEqual(t, "live tokens", live(), "false false")
}

// The provider demands a nonce at its token endpoint, and binds the refresh token to the key.
func TestOIDCDPoPWithARefresh(t *testing.T) {
	w, provider := oidcWorld(t, "DPoP")
	provider.control("lengthen")
	oidcLogin(t, w, "--no-browser")
	w.Env["PRIME_MCP_LOG"] = "trace"
	for range 2 {
		oidcExpire(w)
		// Every proof begins with the same JOSE header.
		w.MCP("call", "tracker", "say", "text=hello").OK().WantStdout("hello").WantNowhere(oidcStored(w, "dpop.key").Str, "eyJhbGciOiJFUzI1NiI")
	}
	primetest.WantEqual(t, "refreshes", provider.refreshes(), 2)
}

// oidcWorld adds the server "tracker", which takes the provider's tokens under one scheme.
func oidcWorld(t *testing.T, scheme string) (*primetest.World, *oidcProvider) {
	w := primetest.New(t)
	provider := &oidcProvider{t: t, scheme: scheme, ready: make(chan struct{})}
	server := w.HTTP(testserver.Script{}, provider.protect)
	provider.start(server.URL)
	w.MCP("add", "tracker", "--url", server.URL, "--oauth").OK()
	return w, provider
}

func oidcStored(w *primetest.World, field string) gjson.Result {
	return gjson.Get(w.ReadFile(filepath.Join(w.AgentDir, "auth.json")), "mcp:tracker."+field)
}

func oidcExpire(w *primetest.World) {
	path := filepath.Join(w.AgentDir, "auth.json")
	w.WriteFile(path, strings.Replace(w.ReadFile(path), oidcStored(w, "expires").Raw, "1000", 1))
}

func oidcLogin(t *testing.T, w *primetest.World, flag string) {
	t.Helper()
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("install Chromium or set $CHROMIUM: %v", err)
	}
	login, shown := w.Start("mcp", "login", "tracker", flag), regexp.MustCompile(`(http://\S+(?:code_challenge|user_code)=\S+)\s`)
	var match []string
	primetest.Eventually(t, "the URL", func() bool {
		match = shown.FindStringSubmatch(login.Stdout() + login.Stderr())
		return match != nil
	})
	page, err := exec.CommandContext(t.Context(), "node", "testdata/oidc-login.mjs", chromium, match[1]).CombinedOutput()
	if err != nil || !slices.Contains([]string{"Signed in", "Sign-in Success"}, strings.TrimSpace(string(page))) {
		t.Fatalf("the browser: %v\n%s\nprime: %s", err, page, login.Stderr())
	}
	login.Wait().OK()
	w.Run("mcp", "get", "tracker", "--json").OK().WantStdout(`"connected"`)
}

// An oidcProvider is a running testdata/oidc-provider.mjs.
type oidcProvider struct {
	t                *testing.T
	scheme           string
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
		token, rightScheme := strings.CutPrefix(r.Header.Get("Authorization"), p.scheme+" ")
		switch {
		case strings.HasPrefix(r.URL.Path, "/.well-known/oauth-protected-resource"):
			fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q],"scopes_supported":["tools"]}`, p.resource, p.issuer)
		case rightScheme && p.accepts(url.Values{"token": {token}, "proof": {r.Header.Get("DPoP")}, "method": {r.Method}}):
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", p.scheme)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
}

func (p *oidcProvider) accepts(request url.Values) bool {
	return p.control("accepts?"+request.Encode()) == "true"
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
