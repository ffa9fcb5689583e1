// Command minimal is the least that a go-sdk client can do to call a tool: the
// floor that prime is measured against.
//
//	minimal URL
//	minimal COMMAND
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	ctx := context.Background()
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: os.Args[1]}
	if !strings.HasPrefix(os.Args[1], "http://") {
		transport = &mcp.CommandTransport{Command: exec.Command(os.Args[1])}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "minimal", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "echo", Arguments: map[string]any{"message": "hello"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Content[0].(*mcp.TextContent).Text)
}
