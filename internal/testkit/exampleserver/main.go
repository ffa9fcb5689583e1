// Command exampleserver is a small MCP server on stdio, for trying prime out.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "example", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "greet", Description: "Greet someone by name."}, greet)
	mcp.AddTool(server, &mcp.Tool{Name: "add", Description: "Add two numbers."}, add)
	mcp.AddTool(server, &mcp.Tool{Name: "countdown", Description: "Count down to lift-off, reporting progress."}, countdown)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

type greetArgs struct {
	Name string `json:"name" jsonschema:"who to greet"`
}

func greet(_ context.Context, _ *mcp.CallToolRequest, args greetArgs) (*mcp.CallToolResult, any, error) {
	return text("Hello, " + args.Name + "!"), nil, nil
}

type addArgs struct {
	A float64 `json:"a" jsonschema:"the first number"`
	B float64 `json:"b" jsonschema:"the second number"`
}

type addResult struct {
	Sum float64 `json:"sum"`
}

func add(_ context.Context, _ *mcp.CallToolRequest, args addArgs) (*mcp.CallToolResult, addResult, error) {
	return nil, addResult{Sum: args.A + args.B}, nil
}

type countdownArgs struct {
	From int `json:"from,omitempty" jsonschema:"the number to start from; 3 if left out"`
}

func countdown(ctx context.Context, request *mcp.CallToolRequest, args countdownArgs) (*mcp.CallToolResult, any, error) {
	from := cmp.Or(args.From, 3)
	for done := range from {
		if token := request.Params.GetProgressToken(); token != nil {
			err := request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: float64(done), Total: float64(from), Message: fmt.Sprintf("%d to go", from-done),
			})
			if err != nil {
				return nil, nil, err
			}
		}
		select {
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
	return text("Lift-off!"), nil, nil
}

func text(s string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: s}}}
}
