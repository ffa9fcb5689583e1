package windows

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func signIn(t *testing.T) (*primetest.World, *testidp.Provider) {
	mcp := testserver.New(testserver.Script{})
	provider := testidp.Start(t, mcp, testidp.Config{})
	t.Cleanup(mcp.Close)
	w := primetest.New(t)
	w.Env["BROWSER"] = testBinary(t)
	w.MCP("add", "tracker", "--url", provider.Endpoint, "--oauth").OK()
	w.MCP("login", "tracker").OK()
	return w, provider
}

func TestEightProcessesRefreshOnce(t *testing.T) {
	w, provider := signIn(t)
	for round := 1; round <= 2; round++ {
		provider.ExpireAccess()
		var calls []*primetest.Process
		for range 8 {
			calls = append(calls, w.Start("mcp", "call", "tracker", "say", "text=hello"))
		}
		for _, call := range calls {
			call.Wait().OK().WantStdout("hello")
		}
		primetest.WantEqual(t, "the refreshes", provider.Refreshes(), round)
	}
}

// The provider revokes a login whose refresh token is used twice, so the second call shows that the first saved.
func TestARefreshIsSavedWhileTheFileIsOpen(t *testing.T) {
	w, provider := signIn(t)
	held, err := os.Open(filepath.Join(w.AgentDir, "auth.json"))
	primetest.Check(t, err)
	defer held.Close()
	for range 2 {
		provider.ExpireAccess()
		w.MCP("call", "tracker", "say", "text=hello").OK()
	}
	primetest.WantEqual(t, "the refreshes", provider.Refreshes(), 2)
}
