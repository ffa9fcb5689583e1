package plugins

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func (w world) tempEntries() int {
	w.t.Helper()
	entries, err := os.ReadDir(w.TempDir)
	primetest.Check(w.t, err)
	return len(entries)
}

func TestPluginBehindAWrapperThatClosesThePipesUsesASocket(t *testing.T) {
	w := newWorld(t)
	w.MCP("plugin", "install", w.WriteScript("wrapper", fmt.Sprintf("exec %q 3<&- 4>&-", w.fixture("key", "acme")))).OK()
	w.addKeyed("api")
	w.MCP("call", "api", "echo").OK()
	primetest.WantEqual(t, "temporary files", w.tempEntries(), 0)
}

func TestDirectoriesOfKilledStartsDoNotPileUp(t *testing.T) {
	w := newWorld(t)
	// It waits for its input to end, and knows nothing of the directory.
	stall := `if test -e "$HOME/stall"; then echo >>"$HOME/stalled"; exec cat; fi`
	w.MCP("plugin", "install", w.WriteScript("slow", fmt.Sprintf("%s\nexec %q", stall, w.fixture("key", "acme")))).OK()
	w.addKeyed("api")
	marker, stalled := w.WriteFile(w.Home+"/stall", ""), w.WriteFile(w.Home+"/stalled", "")
	for round := 1; round <= 3; round++ {
		prime := w.Start("mcp", "call", "api", "echo")
		primetest.Eventually(t, "the plugin to start", func() bool { return len(w.ReadFile(stalled)) == round })
		prime.Signal(syscall.SIGKILL)
		prime.Wait()
		w.WantNoProcesses()
		primetest.WantEqual(t, "temporary files", w.tempEntries(), 1)
	}
	primetest.Check(t, os.Remove(marker))
	w.MCP("call", "api", "echo").OK()
	primetest.WantEqual(t, "temporary files", w.tempEntries(), 0)
}

func TestPluginWhoseInterpreterIsMissingSaysSo(t *testing.T) {
	w := newWorld(t)
	w.MCP("plugin", "install", w.WriteProgram("keyfile", "#!/opt/old-venv/bin/python\n")).
		WantExit(primetest.ExitUnreachable).WantStderr("interpreter /opt/old-venv/bin/python")
}
