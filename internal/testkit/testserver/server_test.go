package testserver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// Other tests blame the product for what goes wrong, so the server is checked
// against an independent client, on every transport and in both eras.
func TestStockClientIsServedWell(t *testing.T) {
	for _, transport := range []string{"stdio", "json", "events", "older"} {
		for era, version := range map[testserver.Era]string{testserver.Legacy: "2025-11-25", testserver.Modern: "2026-07-28"} {
			if transport == "older" && era == testserver.Modern {
				continue
			}
			t.Run(fmt.Sprint(transport, "/", era), func(t *testing.T) {
				t.Parallel()
				c := connect(t, transport, testserver.Script{Era: era, Generated: 7, PageSize: 3})
				if got := c.InitializeResult().ProtocolVersion; got != version {
					t.Errorf("version %s, want %s", got, version)
				}
				c.checkListings()
				c.checkCalls()
				c.checkConcurrency()
			})
		}
	}
}

type client struct {
	*mcp.ClientSession
	t                   *testing.T
	server              *primetest.Server
	changed, progressed chan struct{}
}

func connect(t *testing.T, transport string, script testserver.Script) *client {
	w := primetest.New(t)
	c := &client{t: t, changed: make(chan struct{}, 8), progressed: make(chan struct{}, 8)}
	var link mcp.Transport
	switch script.HTTP.SSE = transport == "events"; transport {
	case "stdio":
		c.server = w.Stdio(script)
		link = &mcp.CommandTransport{Command: w.Program(c.server.Command[0], c.server.Command[1:]...)}
	case "older":
		c.server = w.HTTP(script)
		link = &mcp.SSEClientTransport{Endpoint: c.server.SSEURL}
	default:
		c.server = w.HTTP(script)
		link = &mcp.StreamableClientTransport{Endpoint: c.server.URL}
	}
	var err error
	c.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "stock"}, &mcp.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { c.changed <- struct{}{} },
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { c.progressed <- struct{}{} },
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "x"}}, nil
		},
	}).Connect(t.Context(), link, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func length[T any](t *testing.T, items func(func(T, error) bool)) (n int) {
	for _, err := range items {
		if err != nil {
			t.Fatal(err)
		}
		n++
	}
	return n
}

func (c *client) checkListings() {
	t, ctx := c.t, c.t.Context()
	got := [...]int{
		length(t, c.Tools(ctx, nil)), length(t, c.Resources(ctx, nil)),
		length(t, c.ResourceTemplates(ctx, nil)), length(t, c.Prompts(ctx, nil)),
	}
	if want := [...]int{16 + 7, 2 + 7, 1 + 7, 1 + 7}; got != want {
		t.Errorf("tools, resources, templates and prompts: %v, want %v", got, want)
	}
	if read, err := c.ReadResource(ctx, &mcp.ReadResourceParams{URI: "test://blob"}); err != nil || string(read.Contents[0].Blob) != "\x00\x01\x02\xff" {
		t.Errorf("reading the blob: %v, %v", read, err)
	}
	if prompt, err := c.GetPrompt(ctx, &mcp.GetPromptParams{Name: "greeting", Arguments: map[string]string{"name": "x"}}); err != nil || len(prompt.Messages) != 1 {
		t.Errorf("getting the prompt: %v, %v", prompt, err)
	}
}

func (c *client) call(ctx context.Context, tool, arguments string) (string, error) {
	params := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
	params.SetProgressToken("token")
	result, err := c.CallTool(ctx, params)
	if err != nil {
		return "", err
	}
	if len(result.Content) > 0 {
		return result.Content[0].(*mcp.TextContent).Text, nil
	}
	data, err := json.Marshal(result.StructuredContent)
	return string(data), err
}

func (c *client) checkCalls() {
	c.server.Await(testserver.Listening, 1)
	for _, step := range [][3]string{
		{"echo", `{"n":9007199254740993}`, `{"n":9007199254740993}`},
		{"regional", `{"region":"Zürich"}`, `{"region":"Zürich"}`},
		{"big", `{"bytes":3}`, "xxx"},
		{"count", `{}`, `{"count":1}`},
		{"count", `{}`, `{"count":2}`},
		{"write", `{}`, "written"},
		{"slow", `{"ms":2,"steps":2}`, "done"},
		{"elicit", `{}`, `{"action":"accept","content":{"name":"x"}}`},
		{"add_tool", `{"name":"fresh"}`, "added"},
		{"fresh", `{"a":1}`, `{"a":1}`},
	} {
		if got, err := c.call(c.t.Context(), step[0], step[1]); err != nil || got != step[2] {
			c.t.Errorf("%s %s = %s, %v; want %s", step[0], step[1], got, err, step[2])
		}
	}
	c.server.WantCount(testserver.Write, 1)
	primetest.Eventually(c.t, "a notice and two progress reports", func() bool { return len(c.changed) == 1 && len(c.progressed) == 2 })
}

func (c *client) checkConcurrency() {
	ctx, cancel := context.WithTimeout(c.t.Context(), primetest.Patience)
	defer cancel()
	var group errgroup.Group
	for range 3 {
		group.Go(func() error { _, err := c.call(ctx, "barrier", `{"n":3}`); return err })
	}
	if err := group.Wait(); err != nil {
		c.t.Errorf("barrier: %v", err)
	}

	waiting := c.server.Count(testserver.Waiting)
	group.Go(func() error { _, err := c.call(ctx, "slow", `{}`); return err })
	c.server.Await(testserver.Waiting, waiting+1)
	cancel()
	c.server.Await(testserver.Cancelled, 1)
	if err := group.Wait(); err == nil {
		c.t.Error("a cancelled call succeeded")
	}
}
