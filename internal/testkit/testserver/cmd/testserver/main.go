// Command testserver runs the scriptable MCP server of package testserver.
package main

import (
	"fmt"
	"os"

	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func main() {
	if err := testserver.Main(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "testserver:", err)
		os.Exit(2)
	}
}
