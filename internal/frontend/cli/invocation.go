package cli

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/hashicorp/go-hclog"
	urfave "github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

// An invocation is one run of one command. A command's run function reads its
// arguments and flags here, and passes each helper only the parts that it uses.
type invocation struct {
	// terminated ends at SIGTERM or SIGHUP, and ctx also at SIGINT.
	terminated, ctx context.Context
	signals         *signals

	path  commandPath
	line  argv.Line
	args  []string // the positional arguments, on both sides of any "--"
	flags *urfave.Context

	host      *host.Host
	hosts     *hostOpener
	connector *connector

	out      *output
	notes    *notes
	status   *statusLine
	prompter *prompter
	cleanup  *cleanup
}

func newInvocation(newHost NewHost) *invocation {
	signals := catchSignals()
	ctx := signals.interrupted
	out := newOutput(ctx)
	status := &statusLine{tty: isTerminal(os.Stderr)}
	notes := &notes{out: out, status: status}
	prompter := &prompter{tty: isTerminal(os.Stdin), out: out, status: status}
	cleanup := &cleanup{}
	return &invocation{
		terminated: signals.terminated,
		signals:    signals,
		ctx:        ctx,
		hosts:      &hostOpener{newHost: newHost, logger: hclog.NewNullLogger(), notes: notes, cleanup: cleanup},
		connector:  &connector{ctx: ctx, log: newServerLog(status), notes: notes, status: status, prompter: prompter, cleanup: cleanup},
		out:        out,
		notes:      notes,
		status:     status,
		prompter:   prompter,
		cleanup:    cleanup,
	}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// A cleanup holds the work to do after the output and any error have been printed.
type cleanup struct{ steps []func() error }

func (c *cleanup) add(step func() error) { c.steps = append(c.steps, step) }

// run does the steps, the latest first.
func (c *cleanup) run() error {
	var failures []error
	for _, step := range slices.Backward(c.steps) {
		failures = append(failures, step())
	}
	return errors.Join(failures...)
}
