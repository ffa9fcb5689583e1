package oauth

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	idp "github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const (
	server       = "tracker"
	loginCommand = "prime mcp login " + server
	otherTool    = "write"
)

// A story is one user with one OAuth server.
type story struct {
	*idp.Provider
	t     *testing.T
	world *primetest.World
}

// start adds the server, with options as for --auth-option.
func start(t *testing.T, config idp.Config, options ...string) *story {
	t.Helper()
	mcp := testserver.New(testserver.Script{})
	s := &story{idp.Start(t, mcp, config), t, primetest.New(t)}
	t.Cleanup(mcp.Close)
	s.setenv("PRIME_MCP_LOG", "trace")
	s.configure(options...)
	return s
}

func signedIn(t *testing.T, config idp.Config) *story {
	t.Helper()
	s := start(t, config)
	s.login().succeeds()
	return s
}

func (s *story) configure(options ...string) {
	s.t.Helper()
	args := []string{"add", server, "--url", s.Endpoint, "--oauth", "--force"}
	for _, option := range options {
		args = append(args, "--auth-option", option)
	}
	s.prime(args...).succeeds()
}

// setFields saves the server again, with further fields.
func (s *story) setFields(fields primetest.Fields) {
	s.world.SetServer(server, primetest.Fields{"type": "http", "url": s.Endpoint, "oauth": true}, fields)
}

func (s *story) setenv(name, value string)  { s.world.Env[name] = value }
func (s *story) path(file string) string    { return filepath.Join(s.world.AgentDir, file) }
func (s *story) read(file string) string    { return s.world.ReadFile(s.path(file)) }
func (s *story) write(file, content string) { s.world.WriteFile(s.path(file), content) }

func (s *story) grant() gjson.Result {
	return gjson.Get(s.read("auth.json"), "mcp:"+server)
}

func (s *story) expireStored() {
	s.write("auth.json", strings.Replace(s.read("auth.json"), s.grant().Get("expires").Raw, "1000", 1))
}

func (s *story) row() gjson.Result {
	return gjson.Parse(s.prime("get", server, "--json").succeeds().Stdout)
}

func (s *story) state() string { return s.row().Get("status").Str }

// last returns the parameters of the latest request at path.
func (s *story) last(path string) url.Values {
	requests := s.Requests(path)
	return requests[len(requests)-1].Form
}

// sent returns the requests to the server for one method.
func (s *story) sent(method string) []idp.Request {
	return slices.DeleteFunc(s.Requests(idp.MCPPath), func(r idp.Request) bool { return gjson.GetBytes(r.Body, "method").Str != method })
}

func (s *story) expectState(want string) {
	s.t.Helper()
	if row := s.row(); row.Get("status").Str != want {
		s.t.Errorf("want the state %s: %s", want, row)
	}
}

func (s *story) expectRequests(path string, want int) {
	s.t.Helper()
	if got := len(s.Requests(path)); got != want {
		s.t.Errorf("%d requests at %s, want %d", got, path, want)
	}
}

func (s *story) expectRefreshes(want int) {
	s.t.Helper()
	if got := s.Refreshes(); got != want {
		s.t.Errorf("%d refreshes, want %d", got, want)
	}
}

// staysSignedIn checks that a new process gets past a dead token with one refresh.
func (s *story) staysSignedIn() {
	s.t.Helper()
	before := s.Refreshes()
	s.ExpireAccess()
	s.call().succeeds("hello")
	s.expectRefreshes(before + 1)
}

func callArgs() []string { return []string{"call", server, "say", "text=hello"} }

func (s *story) call() result                { return s.prime(callArgs()...) }
func (s *story) prime(args ...string) result { return s.spawn(args...).wait() }

// login approves in the browser, if the login gets that far.
func (s *story) login() result { return s.loginTo(server) }

func (s *story) loginTo(args ...string) result {
	login := s.begin(append([]string{"login", "--no-browser"}, args...)...)
	if login.url != nil {
		browse(s.t, login.url.String())
	}
	return login.wait()
}

// loginAt is login for a provider that has moved. The browser reaches it at its own origin.
func (s *story) loginAt(origin string) result {
	login := s.beginLogin()
	if login.url != nil {
		browse(s.t, strings.Replace(login.url.String(), s.URL, origin, 1))
	}
	return login.wait()
}

func (s *story) beginLogin() *process { return s.begin("login", server, "--no-browser") }

// begin runs a command until it has shown the URL to visit, or has ended.
func (s *story) begin(args ...string) *process {
	p := s.spawn(args...)
	shown := regexp.MustCompile(`(https?://\S+code_challenge=\S+)\s`)
	primetest.Eventually(s.t, "the URL", func() bool {
		ended := !p.Running()
		if match := shown.FindStringSubmatch(p.Stdout() + p.Stderr()); match != nil {
			p.url, _ = url.Parse(match[1])
		}
		return ended || p.url != nil
	})
	return p
}

type process struct {
	*primetest.Process
	t     *testing.T
	input *os.File
	url   *url.URL
}

func (s *story) spawn(args ...string) *process {
	stdin, input, err := os.Pipe()
	if err != nil {
		s.t.Fatal(err)
	}
	defer stdin.Close()
	s.t.Cleanup(func() { input.Close() })
	cmd := s.world.Command(append([]string{"mcp"}, args...)...)
	cmd.Stdin = stdin
	return &process{Process: s.world.StartCommand(cmd), t: s.t, input: input}
}

func (p *process) paste(line string) { fmt.Fprintln(p.input, line) }
func (p *process) interrupt()        { p.SignalGroup(syscall.SIGINT) }

// wait also looks for secrets in all that was printed, the trace log included.
func (p *process) wait() result {
	p.t.Helper()
	ended := p.Wait().WantNowhere(idp.SecretPrefix)
	logLine := regexp.MustCompile(`(?m)^.*\[(TRACE|DEBUG|INFO)\].*\n`)
	return result{ended, p.t, ended.Stdout + logLine.ReplaceAllString(ended.Stderr, "")}
}

type result struct {
	primetest.Result
	t *testing.T
	// output is both streams, without the log.
	output string
}

func (r result) succeeds(saying ...string) result {
	r.t.Helper()
	return r.fails(0, saying...)
}

func (r result) fails(exit int, saying ...string) result {
	r.t.Helper()
	if r.Exit != exit {
		r.t.Fatalf("exit %d, want %d:\n%s", r.Exit, exit, r.output)
	}
	for _, part := range saying {
		if !strings.Contains(r.output, part) {
			r.t.Errorf("want %q in:\n%s", part, r.output)
		}
	}
	return r
}

func browse(t *testing.T, address string) (status int, page string) {
	t.Helper()
	resp, err := (&http.Client{Timeout: primetest.Patience}).Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(body)
}

// approve is a browser on another machine: it cannot follow the last redirect.
func approve(t *testing.T, authorize *url.URL) (redirect *url.URL) {
	t.Helper()
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Get(authorize.String())
	if err == nil {
		resp.Body.Close()
		redirect, err = resp.Location()
	}
	if err != nil {
		t.Fatal(err)
	}
	return redirect
}
