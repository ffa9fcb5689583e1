package compat

import (
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestStoredGuardsStillHold(t *testing.T) {
	w := primetest.New(t)
	restore(t, w, "testdata/0.3.0", unchanged)
	w.MCP("log").OK().WantStdout("notes report()", "profile reading", "approval_required")
	w.MCP("call", "guarded", "report").WantExit(primetest.ExitExcluded).WantStderr("approval")
	w.MCP("--profile", "reading", "call", "local", "report").WantExit(primetest.ExitExcluded)
	primetest.WantEqual(t, "an expanded value", w.Report("pinned").Env["PLACE"], "sample-token-1")
	primetest.WantEqual(t, "the user's key", w.Report("notes").Env["NOTES_KEY"], "sample-stored-key")

	// The sample's project is a directory that every machine has.
	w.Dir = "/usr"
	primetest.WantEqual(t, "the project's key", w.Report("notes").Env["NOTES_KEY"], "sample-project-key")
}
