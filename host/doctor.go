package host

import (
	"context"
	"runtime"

	"github.com/prime-mcp/prime/host/internal/doctor"
)

// A Verdict is the result of a [Check].
type Verdict string

// The verdicts.
const (
	VerdictOK Verdict = "ok"
	// VerdictWarning is a fault that stops nothing that was asked about.
	VerdictWarning Verdict = "warning"
	VerdictBroken  Verdict = "broken"
	// VerdictDisabled is a connection that was switched off, and so not checked.
	VerdictDisabled Verdict = "disabled"
)

// A Check is one step of a [Diagnosis].
type Check struct {
	Step    string  `json:"step"`
	Verdict Verdict `json:"verdict"`
	// Detail may end in indented lines of a server's own output.
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// A Checkup is the steps of one connection, up to the first that is broken.
type Checkup struct {
	ID string `json:"connectionId"`
	// Verdict is that of the last step.
	Verdict Verdict `json:"verdict"`
	Checks  []Check `json:"checks"`
}

// A Diagnosis is fit for a bug report. It has no credential, query string or
// argument of a command, and the home directory is written as ~.
type Diagnosis struct {
	Version  string `json:"version"`
	Platform string `json:"platform"`
	AgentDir string `json:"agentDir"`
	// Broken is set if any check is, here or in a connection.
	Broken bool `json:"broken"`
	// Checks are about the files that all connections share.
	Checks      []Check   `json:"checks"`
	Connections []Checkup `json:"connections"`
}

// Doctor checks the agent directory and then one connection, or all side by side
// if id is empty. It records each handshake as [Host.Verify] does. It never
// signs in, and sends nothing to a service that nobody has connected. What it
// finds is not an error; an unknown id is.
func (h *Host) Doctor(ctx context.Context, id string) (*Diagnosis, error) {
	ctx, done := h.background.begin(ctx)
	defer done()
	report, err := doctor.Run(ctx, h.view(), h.client, h.connCaller(), id)
	if err != nil {
		return nil, public(err)
	}
	d := &Diagnosis{
		Version:     Version,
		Platform:    runtime.GOOS + "/" + runtime.GOARCH,
		AgentDir:    report.AgentDir,
		Broken:      report.Broken,
		Checks:      checksOf(report.Checks),
		Connections: make([]Checkup, len(report.Connections)),
	}
	for i, c := range report.Connections {
		checks := checksOf(c.Checks)
		d.Connections[i] = Checkup{ID: c.ID, Verdict: checks[len(checks)-1].Verdict, Checks: checks}
	}
	return d, nil
}

func checksOf(checks []doctor.Check) []Check {
	converted := make([]Check, len(checks))
	for i, c := range checks {
		converted[i] = Check{c.Step, Verdict(c.Verdict), c.Detail, c.Fix}
	}
	return converted
}
