package serve

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

const (
	modernVersion = "2026-07-28"
	legacyVersion = "2025-11-25"
	token         = "planted-serve-token"
)

// A wire is one way for a client to speak.
type wire struct {
	http, modern bool
	// answers declares that the client takes questions.
	answers bool
	// declares, if not empty, is its capabilities.
	declares string
}

func onEveryWire(t *testing.T, test func(*testing.T, *primetest.World, wire)) {
	t.Parallel()
	for name, wire := range map[string]wire{
		"stdio legacy": {}, "stdio modern": {modern: true},
		"http legacy": {http: true}, "http modern": {http: true, modern: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, primetest.New(t), wire)
		})
	}
}

// A client keeps every message that it receives, until a test takes it.
type client struct {
	wire
	t         *testing.T
	process   *primetest.Process
	stdin     io.WriteCloser
	url       string
	handshake gjson.Result

	mu       sync.Mutex
	lastID   int
	session  string
	received []gjson.Result
	hangUp   map[int]context.CancelFunc
}

// connect starts "prime mcp serve" with args, and makes the handshake.
func connect(t *testing.T, w *primetest.World, wire wire, args ...string) *client {
	t.Helper()
	if wire.http {
		process, url := listen(t, w, args...)
		c := dial(t, url, wire)
		c.process = process
		return c
	}
	c := &client{wire: wire, t: t}
	cmd := w.Command(append([]string{"mcp", "serve"}, args...)...)
	var err error
	c.stdin, err = cmd.StdinPipe()
	primetest.Check(t, err)
	out, serverOut, err := os.Pipe()
	primetest.Check(t, err)
	cmd.Stdout = serverOut
	c.process = w.StartCommand(cmd)
	serverOut.Close()
	go c.read(out)
	c.greet()
	return c
}

func listen(t *testing.T, w *primetest.World, args ...string) (process *primetest.Process, url string) {
	t.Helper()
	w.Env["SERVE_TOKEN"] = token
	process = w.Start(append([]string{"mcp", "serve", "--listen", "127.0.0.1:0", "--token-env-var", "SERVE_TOKEN"}, args...)...)
	primetest.Eventually(t, "the server's URL", func() bool {
		url = regexp.MustCompile(`http://\S+/mcp`).FindString(process.Stderr())
		return url != "" || !process.Running()
	})
	if url == "" {
		t.Fatal(process.Wait())
	}
	return process, url
}

func dial(t *testing.T, url string, wire wire) *client {
	t.Helper()
	c := &client{wire: wire, t: t, url: url, hangUp: map[int]context.CancelFunc{}}
	c.greet()
	return c
}

func (c *client) capabilities() string {
	if c.declares != "" {
		return c.declares
	}
	if c.answers {
		return `{"elicitation":{"form":{},"url":{}}}`
	}
	return `{}`
}

func (c *client) greet() {
	c.t.Helper()
	if c.modern {
		c.handshake = c.result("server/discover", "")
		return
	}
	c.handshake = c.result("initialize", `"protocolVersion":"`+legacyVersion+`","clientInfo":{"name":"test","version":"1"},"capabilities":`+c.capabilities())
	c.send(0, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
}

// subscribe opens the channel for change notices, where that takes a request.
func (c *client) subscribe() {
	c.t.Helper()
	if c.modern {
		c.start("subscriptions/listen", `"notifications":{"toolsListChanged":true,"promptsListChanged":true,"resourcesListChanged":true}`)
		c.next("notifications/subscriptions/acknowledged")
	} else if c.http {
		response, err := http.DefaultClient.Do(c.httpRequest(c.t.Context(), http.MethodGet, "")) //nolint:bodyclose // read closes it.
		primetest.Check(c.t, err)
		go c.read(response.Body)
	}
}

// start sends a request whose params have these members, and asks for progress under its id.
func (c *client) start(method, members string) (id int) {
	c.mu.Lock()
	c.lastID++
	id = c.lastID
	c.mu.Unlock()
	meta := fmt.Sprintf(`"progressToken":%d`, id)
	if c.modern {
		meta += `,"io.modelcontextprotocol/protocolVersion":"` + modernVersion + `","io.modelcontextprotocol/clientCapabilities":` + c.capabilities()
	}
	params := strings.TrimSuffix(`"_meta":{`+meta+`},`+members, ",")
	c.send(id, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, id, method, params))
	return id
}

// send sends a message. id is zero unless it is a request.
func (c *client) send(id int, message string) {
	c.t.Helper()
	if !c.http {
		_, err := io.WriteString(c.stdin, message+"\n")
		primetest.Check(c.t, err)
		return
	}
	ctx, cancel := context.WithCancel(c.t.Context())
	request := c.httpRequest(ctx, http.MethodPost, message)
	c.mu.Lock()
	c.hangUp[id] = cancel
	c.mu.Unlock()
	post := func() {
		response, err := http.DefaultClient.Do(request) //nolint:bodyclose // read closes it.
		if err != nil {
			return // Whoever waits for the reply reports it.
		}
		if session := response.Header.Get("Mcp-Session-Id"); session != "" {
			c.mu.Lock()
			c.session = session
			c.mu.Unlock()
		}
		c.read(response.Body)
	}
	if id == 0 {
		post()
	} else {
		go post()
	}
}

func (c *client) httpRequest(ctx context.Context, method, message string) *http.Request {
	request, err := http.NewRequestWithContext(ctx, method, c.url, strings.NewReader(message))
	primetest.Check(c.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.modern {
		request.Header.Set("Mcp-Protocol-Version", modernVersion)
		request.Header.Set("Mcp-Method", gjson.Get(message, "method").Str)
		request.Header.Set("Mcp-Name", gjson.Get(message, "params.name").Str+gjson.Get(message, "params.uri").Str)
	} else if c.session != "" {
		request.Header.Set("Mcp-Protocol-Version", legacyVersion)
		request.Header.Set("Mcp-Session-Id", c.session)
	}
	return request
}

// read takes messages from lines of JSON or from an event stream.
func (c *client) read(stream io.ReadCloser) {
	defer stream.Close()
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 1<<27)
	for lines.Scan() {
		line := strings.TrimPrefix(lines.Text(), "data: ")
		if json.Valid([]byte(line)) {
			c.mu.Lock()
			c.received = append(c.received, gjson.Parse(line))
			c.mu.Unlock()
		} else if !c.http {
			panic("stdout has a line that is not JSON: " + line)
		}
	}
}

func (c *client) take(what string, matches func(gjson.Result) bool) (message gjson.Result) {
	c.t.Helper()
	primetest.Eventually(c.t, what, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		i := slices.IndexFunc(c.received, matches)
		if i >= 0 {
			message = c.received[i]
			c.received = slices.Delete(c.received, i, i+1)
		}
		return i >= 0
	})
	return message
}

// next takes the next notification or request of a method.
func (c *client) next(method string) gjson.Result {
	c.t.Helper()
	return c.take(method, func(m gjson.Result) bool { return m.Get("method").Str == method })
}

func (c *client) reply(id int) gjson.Result {
	c.t.Helper()
	return c.take("a reply", func(m gjson.Result) bool { return m.Get("id").Int() == int64(id) && !m.Get("method").Exists() })
}

// wantNothingElse checks that the test has taken every message.
func (c *client) wantNothingElse() {
	c.t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, message := range c.received {
		c.t.Errorf("the client also got %s", message.Raw)
	}
}

func (c *client) result(method, members string) gjson.Result {
	c.t.Helper()
	reply := c.reply(c.start(method, members))
	if !reply.Get("result").Exists() {
		c.t.Fatalf("%s failed: %s", method, reply.Raw)
	}
	return reply.Get("result")
}

func (c *client) cancel(id int) {
	if c.http && c.modern {
		c.hangUp[id]()
		return
	}
	c.send(0, fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id))
}

func callParams(tool, arguments string) string {
	return fmt.Sprintf(`"name":%q,"arguments":%s`, tool, arguments)
}

// call returns the result of a call that must succeed.
func (c *client) call(tool, arguments string) gjson.Result {
	c.t.Helper()
	result := c.result("tools/call", callParams(tool, arguments))
	if result.Get("isError").Bool() {
		c.t.Fatalf("%s failed: %s", tool, result.Raw)
	}
	return result
}

// wantFailure checks that a call gives an error result with all of parts, and returns its text.
func (c *client) wantFailure(tool, arguments string, parts ...string) string {
	c.t.Helper()
	result := c.result("tools/call", callParams(tool, arguments))
	if !result.Get("isError").Bool() {
		c.t.Fatalf("%s did not fail: %s", tool, result.Raw)
	}
	primetest.WantContains(c.t, text(result), parts...)
	return text(result)
}

func (c *client) toolNames() []string {
	c.t.Helper()
	return stringsOf(c.result("tools/list", "").Get("tools.#.name"))
}

func text(result gjson.Result) string {
	return strings.Join(stringsOf(result.Get("content.#.text")), "\n")
}

func stringsOf(array gjson.Result) []string {
	var all []string
	for _, value := range array.Array() {
		all = append(all, value.Str)
	}
	return all
}
