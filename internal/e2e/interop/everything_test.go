//go:build interop

package interop

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/plugins/builtin"
)

// everythingCalls has arguments for each tool that server-everything lists to a
// client with roots and elicitation, and some text from its result. The server
// lists its other tools only to a client that samples or runs tasks itself.
var everythingCalls = map[string]struct{ arguments, want string }{
	"echo":                           {`{"message":"hello"}`, "Echo: hello"},
	"get-annotated-message":          {`{"messageType":"error","includeImage":true}`, `"priority":1`},
	"get-env":                        {`{}`, "PATH"},
	"get-resource-links":             {`{"count":2}`, `"resource_link"`},
	"get-resource-reference":         {`{"resourceType":"Blob","resourceId":2}`, `"blob"`},
	"get-roots-list":                 {`{}`, "/my%20project"},
	"get-structured-content":         {`{"location":"Chicago"}`, `"temperature"`},
	"get-sum":                        {`{"a":2,"b":40}`, "42"},
	"get-tiny-image":                 {`{}`, "image/png"},
	"gzip-file-as-resource":          {`{"name":"a.gz","data":"data:text/plain,hello","outputType":"resource"}`, "application/gzip"},
	"simulate-research-query":        {`{"topic":"python","ambiguous":true}`, "snake"},
	"toggle-simulated-logging":       {`{}`, "Started"},
	"toggle-subscriber-updates":      {`{}`, "Started"},
	"trigger-elicitation-request":    {`{}`, "Name: Ada"},
	"trigger-long-running-operation": {`{"duration":0.2,"steps":2}`, "completed"},
	"trigger-url-elicitation":        {`{"url":"https://pay.example/confirm"}`, "accept"},
}

func TestEveryToolOfServerEverything(t *testing.T) {
	primetest.Slow(t)
	for _, transport := range []string{"stdio", "http", "sse"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			w := primetest.New(t)
			entry := primetest.Fields{"command": referenceServer(t, "everything")}
			switch transport {
			case "http":
				entry = primetest.Fields{"url": serveEverything(t, w, "streamableHttp") + "/mcp"}
			case "sse":
				entry = primetest.Fields{"type": "sse", "url": serveEverything(t, w, "sse") + "/sse"}
			}
			w.SetServer("every", entry, primetest.Fields{"roots": []string{w.Dir + "/my project"}})
			w.WriteFile("my project/notes.txt", "")
			w.MCP("call", "every", "simulate-research-query", "topic=bees").OK().WantStdout("Research Report: bees")

			base, err := host.New(&host.Options{AgentDir: w.AgentDir, Builtins: builtin.Infos(), Executable: primetest.Binary(t)})
			primetest.Check(t, err)
			defer base.Close()
			callEveryTool(t, base.For(host.Caller{Dir: w.Dir, Env: w.Environ(), Elicitation: true}))
		})
	}
}

func callEveryTool(t *testing.T, h *host.Host) {
	tools, err := h.Tools(t.Context(), "every")
	primetest.Check(t, err)
	primetest.WantEqual(t, "number of tools", len(tools), len(everythingCalls))
	for _, tool := range tools {
		call, known := everythingCalls[tool.Name()]
		if !known {
			t.Errorf("the test has no arguments for %s", tool.Name())
			continue
		}
		result, err := h.Call(t.Context(), "every", tool.Name(), json.RawMessage(call.arguments), &host.CallOptions{Elicit: acceptAnything})
		if err != nil {
			t.Errorf("%s: %v", tool.Name(), err)
			continue
		}
		primetest.WantContains(t, string(result), call.want)
		primetest.WantNone(t, string(result), `"isError":true`)
	}
}

func acceptAnything(_ context.Context, question host.Elicitation) (host.Answer, error) {
	if question.URL != "" {
		return host.Answer{Action: "accept"}, nil
	}
	var form struct{ Properties map[string]any }
	if err := json.Unmarshal(question.Schema, &form); err != nil {
		return host.Answer{}, err
	}
	if form.Properties["interpretation"] != nil {
		return host.Answer{Action: "accept", Content: json.RawMessage(`{"interpretation":"snake"}`)}, nil
	}
	return host.Answer{Action: "accept", Content: json.RawMessage(`{"name":"Ada"}`)}, nil
}
