//go:build linux

// Command probe is an MCP server whose tool makes attempts, itself and through a
// child. Given an action and a target, it is that child.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/internal/testkit/probe"
)

type input struct {
	Attempts map[string]probe.Attempt `json:"attempts"`
}

type description struct {
	Dir string   `json:"dir"`
	Env []string `json:"env"`
}

func main() {
	if len(os.Args) == 3 {
		fmt.Print(probe.Report(probe.Try(os.Args[1], os.Args[2])))
		return
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "probe"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "try"}, func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, map[string][]string, error) {
		reports := map[string][]string{}
		for name, a := range in.Attempts {
			fromChild, err := exec.Command("/proc/self/exe", a.Action, a.Target).Output()
			if err != nil {
				return nil, nil, err
			}
			reports[name] = []string{probe.Report(probe.Try(a.Action, a.Target)), string(fromChild)}
		}
		return nil, reports, nil
	})
	mcp.AddTool(server, &mcp.Tool{Name: "must"}, func(_ context.Context, _ *mcp.CallToolRequest, a probe.Attempt) (*mcp.CallToolResult, struct{}, error) {
		return nil, struct{}{}, probe.Try(a.Action, a.Target)
	})
	mcp.AddTool(server, &mcp.Tool{Name: "describe"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, description, error) {
		dir, err := os.Getwd()
		return nil, description{dir, os.Environ()}, err
	})
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
