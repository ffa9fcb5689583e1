package plugins

import (
	"fmt"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestInstalledPluginWorksWithNoSocketAndNoTemporaryDirectory(t *testing.T) {
	w := newWorld(t)
	w.install("key", "acme")
	w.addKeyed("api")
	w.StartCommand(w.Sandboxed(w.Command("mcp", "call", "api", "echo"), "-no-socketpair", "-no-mkdir")).Wait().OK()
}

func TestPluginThatNeedsASocketInASandboxIsExplained(t *testing.T) {
	w := newWorld(t)
	w.MCP("plugin", "install", w.WriteScript("wrapper", fmt.Sprintf("exec %q 3<&- 4>&-", w.fixture("key", "acme")))).OK()
	w.addKeyed("api")
	w.StartCommand(w.Sandboxed(w.Command("mcp", "call", "api", "echo"))).Wait().
		WantExit(primetest.ExitUnreachable).WantStderr("plugin acme", "exited before its handshake", "listen unix", "not permitted")
}
