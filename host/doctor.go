package host

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

// maxCheckups bounds how many servers [Host.Doctor] has running at once.
const maxCheckups = 8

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
	ctx, done := h.errands.begin(ctx)
	defer done()
	var (
		mu       sync.Mutex
		warnings []string
	)
	// A host of its own, so that warnings go into the report, and so that what is
	// hidden only for the report's sake is not hidden from later errors.
	doctor := &Host{
		core:   &core{store: h.store, plugins: h.plugins, pool: h.pool, log: h.log, recording: h.recording},
		caller: h.caller,
		warned: &sync.Map{},
		onWarn: func(message string) {
			mu.Lock()
			defer mu.Unlock()
			warnings = append(warnings, message)
		},
	}

	d := &Diagnosis{Version: Version, Platform: runtime.GOOS + "/" + runtime.GOARCH, AgentDir: h.store.Dir, Connections: []Checkup{}}
	d.Checks = doctor.checkFiles(id == "")
	if err := doctor.checkConnections(ctx, d, id); err != nil {
		return nil, doctor.public(err)
	}
	mu.Lock()
	defer mu.Unlock()
	slices.Sort(warnings)
	for _, message := range warnings {
		if !slices.ContainsFunc(d.Checks, func(c Check) bool { return strings.HasSuffix(message, termtext.Line(c.Detail)) }) {
			d.Checks = append(d.Checks, Check{Step: settingsStep, Verdict: VerdictWarning, Detail: message})
		}
	}
	doctor.finish(d)
	return d, nil
}

func (h *Host) checkConnections(ctx context.Context, d *Diagnosis, id string) error {
	// If the connections cannot be listed, the check of the files has said why.
	ids, listErr := h.connectionIDs()
	if id != "" {
		if _, err := h.find(id); err != nil && (listErr == nil || classify(err).Code == CodeNotFound) {
			return err
		} else if err != nil {
			return nil
		}
		ids = []string{id}
	}
	var targets []*target
	for _, id := range ids {
		t, err := h.resolve(id)
		if errors.Is(err, errUnknown) {
			continue
		} else if err != nil {
			t = &target{id: id, problem: err}
		}
		h.learnForReport(t)
		targets = append(targets, t)
	}

	d.Connections = make([]Checkup, len(targets))
	var group errgroup.Group
	group.SetLimit(maxCheckups)
	for i, t := range targets {
		group.Go(func() error {
			checks := h.checkup(ctx, t)
			d.Connections[i] = Checkup{ID: t.id, Verdict: checks[len(checks)-1].Verdict, Checks: checks}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func passed(step, detail string) Check {
	return Check{Step: step, Verdict: VerdictOK, Detail: detail}
}

// failed takes the fix from err if that has one.
func (h *Host) failed(step string, err error, fix string) Check {
	e := classify(h.public(err))
	if strings.Contains(e.Hint, command("doctor")) {
		e.Hint = ""
	}
	return Check{Step: step, Verdict: VerdictBroken, Detail: e.Message, Fix: cmp.Or(e.Hint, fix)}
}
