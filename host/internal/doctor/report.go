package doctor

import "github.com/prime-mcp/prime/host/internal/failure"

// A Verdict is the result of a [Check].
type Verdict string

// The verdicts.
const (
	OK Verdict = "ok"
	// Warning is a fault that stops nothing that was asked about.
	Warning Verdict = "warning"
	Broken  Verdict = "broken"
	// Disabled is a connection that was switched off, and so not checked.
	Disabled Verdict = "disabled"
)

// A Check is one step of a [Report].
type Check struct {
	Step    string  `json:"step"`
	Verdict Verdict `json:"verdict"`
	// Detail may end in indented lines of a server's own output.
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`

	// cause is worded into Detail and Fix once its secrets are hidden.
	cause *failure.Error
}

// A Checkup is the steps of one connection, up to the first that is broken.
type Checkup struct {
	ID string `json:"connectionId"`
	// Verdict is that of the last step.
	Verdict Verdict `json:"verdict"`
	Checks  []Check `json:"checks"`
}

// A Report is fit for a bug report. It has no credential, query string or
// argument of a command, and the home directory is written as ~.
type Report struct {
	Version  string `json:"version"`
	Platform string `json:"platform"`
	AgentDir string `json:"agentDir"`
	// Broken is set if any check is, here or in a connection.
	Broken bool `json:"broken"`
	// Checks are about the files that all connections share.
	Checks      []Check   `json:"checks"`
	Connections []Checkup `json:"connections"`
}
