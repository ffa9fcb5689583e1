// Package builtin lists the plugins that are compiled into prime. A program
// that embeds the host calls [Serve] first thing in main, and passes [Infos]
// to the host, which then runs that same program as each plugin.
package builtin

import (
	"github.com/prime-mcp/prime/plugins/bearerenv"
	"github.com/prime-mcp/prime/plugins/headers"
	"github.com/prime-mcp/prime/plugins/oauth"
	"github.com/prime-mcp/prime/plugins/sse"
	"github.com/prime-mcp/prime/plugins/stdio"
	"github.com/prime-mcp/prime/plugins/streamablehttp"
	"github.com/prime-mcp/prime/sdk"
)

// Plugins returns the built-in plugins.
func Plugins() []sdk.Plugin {
	return []sdk.Plugin{
		stdio.Plugin{},
		streamablehttp.Plugin{},
		sse.Plugin{},
		oauth.Plugin{},
		bearerenv.Plugin{},
		headers.Plugin{},
	}
}

// Infos describes the built-in plugins.
func Infos() []sdk.Info {
	var infos []sdk.Info
	for _, p := range Plugins() {
		infos = append(infos, sdk.Describe(p))
	}
	return infos
}

// Serve becomes a plugin, never to return, if a host started this process as
// one. Otherwise it does nothing.
func Serve() { sdk.ServeBuiltin(Plugins()...) }
