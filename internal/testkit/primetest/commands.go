package primetest

import "github.com/prime-mcp/prime/internal/testkit/testserver"

// The exit codes that the manual promises. They are spelled out here so that a
// change to the program's own constants fails a test.
const (
	ExitFailed      = 1
	ExitUsage       = 2
	ExitNotFound    = 3
	ExitCredentials = 4
	ExitExcluded    = 5
	ExitToolError   = 6
	ExitUnreachable = 7
	ExitUnknown     = 8
	ExitInterrupted = 130
)

// MCP runs a "prime mcp" command to its end, with no input.
func (w *World) MCP(args ...string) Result {
	w.t.Helper()
	return w.Run(append([]string{"mcp"}, args...)...)
}

// StartSession makes the commands that follow share one host, until the test ends.
func (w *World) StartSession(flags ...string) {
	w.t.Helper()
	w.MCP(append([]string{"session", "start"}, flags...)...).OK()
	w.t.Cleanup(func() { w.MCP("session", "stop").OK() })
}

// WantStatus checks a connection's status, as a new command finds it.
func (w *World) WantStatus(id, want string) {
	w.t.Helper()
	var row struct{ Status string }
	w.MCP("get", id, "--json").OK().Decode(&row)
	WantEqual(w.t, "the status of "+id, row.Status, want)
}

// Report asks the test server behind a connection how it was started.
func (w *World) Report(id string) (report testserver.Report) {
	w.t.Helper()
	w.MCP("call", id, "report").OK().Decode(&report)
	return report
}
