// Package child holds the names that the MCP client has yet to take from package system.
package child

import "github.com/prime-mcp/prime/internal/base/system"

type (
	// Process is [system.Process].
	Process = system.Process
	// Tail is [system.Tail].
	Tail = system.Tail
)
