// Command prime connects a person, a script or an agent to any MCP server.
package main

import (
	"os"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/frontend/cli"
	"github.com/prime-mcp/prime/plugins/builtin"
)

func main() {
	builtin.Serve()
	program.UseOwnName()
	os.Exit(cli.Main(os.Args[1:], newHost))
}

func newHost(opts host.Options) (*host.Host, error) {
	opts.Builtins = builtin.Infos()
	return host.New(&opts)
}
