package guards

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func script(tools ...string) testserver.Script {
	return testserver.Script{NoStockTools: true, Tools: tools}
}

// redefine changes the tools that a server has from its next start.
func redefine(w *primetest.World, server *primetest.Server, tools ...string) {
	next := script(tools...)
	next.Journal = server.Journal
	w.WriteFile(strings.TrimPrefix(server.Command[2], "@"), next.JSON())
}

// inProject moves to a repository beside the world's directory, until leave is called.
func inProject(w *primetest.World, name string) (leave func()) {
	was := w.Dir
	w.Dir = filepath.Join(filepath.Dir(w.Home), name)
	w.WriteFile(filepath.Join(w.Dir, ".git", "HEAD"), "")
	return func() { w.Dir = was }
}

func approvalID(said string) string {
	_, rest, _ := strings.Cut(said, "prime mcp approve ")
	return rest[:min(len(rest), 8)]
}

// approve says yes to the call that a refusal names.
func approve(w *primetest.World, said string) {
	w.Terminal("mcp", "approve", approvalID(said)).Answer("Allow this call? [y/N]", "y").WantExit(0)
}

func logOf(w *primetest.World, args ...string) string {
	var entries []host.LogEntry
	w.MCP(append([]string{"log", "--json"}, args...)...).OK().Decode(&entries)
	var lines []string
	for _, e := range entries {
		lines = append(lines, fmt.Sprint(e.Client, " ", e.Profile, " ", e.Connection, " ", e.Tool, " ", e.ArgumentNames, " ", e.Outcome, " ", e.Code))
	}
	return strings.Join(lines, "\n")
}

func newWorld(t *testing.T) *primetest.World {
	t.Parallel()
	return primetest.New(t)
}

// onlyFile returns the one file of the host's that matches a pattern.
func onlyFile(t *testing.T, w *primetest.World, pattern string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(w.AgentDir, "mcp-host", pattern))
	if len(paths) != 1 {
		t.Fatalf("%s matches %v", pattern, paths)
	}
	return paths[0]
}
