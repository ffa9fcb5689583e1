// Command testidp runs the provider of package testidp, with a test server behind
// it, for tests in other languages. It prints the MCP endpoint and serves until
// its input ends.
package main

import (
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// wholeProcess is a test that lasts until the process exits.
type wholeProcess struct{ testing.TB }

func (wholeProcess) Cleanup(func()) {}

func main() {
	provider := testidp.Start(wholeProcess{}, testserver.New(testserver.Script{}), testidp.Config{})
	fmt.Println(provider.Endpoint)
	_, _ = io.Copy(io.Discard, os.Stdin)
}
