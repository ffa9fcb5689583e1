// Package doctor finds the step at which a connection is broken, and writes a
// report that is safe to publish. The rules are those that a call goes by.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/sdk"
)

// maxRunning bounds how many servers run at once.
const maxRunning = 8

type doctor struct {
	view   *resolve.View
	client *conn.Client

	mu       sync.Mutex
	warnings []string
}

// Run checks the agent directory and then one connection, or all if id is empty.
func Run(ctx context.Context, view *resolve.View, client *conn.Client, id string) (*Report, error) {
	d := &doctor{client: client}
	d.view = view.Refreshed()
	d.view.Warn = func(string) {}
	d.view.Catalog() // Its faults get checks of their own, so their warnings are dropped.
	d.view.Warn = d.warn
	d.view.StartBatch()

	report := &Report{Version: sdk.Version, Platform: runtime.GOOS + "/" + runtime.GOARCH, AgentDir: view.Store.Dir, Checks: d.checkFiles(id == "")}
	targets, err := d.targets(id)
	if err != nil {
		return nil, err
	}
	report.Connections = make([]Checkup, len(targets))
	var group errgroup.Group
	group.SetLimit(maxRunning)
	for i, t := range targets {
		group.Go(func() error {
			checks := d.checkConnection(ctx, t)
			report.Connections[i] = Checkup{t.id, checks[len(checks)-1].Verdict, checks}
			return ctx.Err()
		})
	}
	err = group.Wait()
	d.view.Batch.Flush(ctx)
	if err != nil {
		return nil, err
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	slices.Sort(d.warnings)
	for _, message := range slices.Compact(d.warnings) {
		report.Checks = append(report.Checks, Check{Step: settingsStep, Verdict: Warning, Detail: message})
	}
	publish(report, targets)
	return report, nil
}

func (d *doctor) warn(message string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.warnings = append(d.warnings, message)
}

// A subject is a connection to check, or why it could not be resolved.
type subject struct {
	id     string
	target *resolve.Target
	err    error
}

func (d *doctor) targets(id string) (subjects []subject, err error) {
	// If the connections cannot be listed, the check of the files has said why.
	ids, listErr := d.view.VisibleIDs()
	if id != "" {
		_, err := d.view.Find(id)
		if err != nil && listErr != nil && failure.From(err).Code != failure.NotFound {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		ids = []string{id}
	}
	for _, id := range ids {
		t, err := d.view.Resolve(id)
		if !errors.Is(err, resolve.ErrUnknown) {
			subjects = append(subjects, subject{id, t, err})
		}
	}
	return subjects, nil
}

func passed(step, detail string) Check { return Check{Step: step, Verdict: OK, Detail: detail} }

// failed takes the fix from err, unless that has none or only points here.
func failed(step string, err error, fix string) Check {
	cause := failure.From(err)
	if cause.RemedyKind() != failure.Doctor {
		fix = cmp.Or(cause.Hint, fix)
	}
	return Check{Step: step, Verdict: Broken, Fix: fix, cause: cause}
}
