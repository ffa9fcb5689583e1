package bridge

import "github.com/prime-mcp/prime/internal/base/system"

var releaseMemoryAfter = system.ReleaseMemoryAfter
