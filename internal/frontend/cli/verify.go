package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/prime-mcp/prime/host"
)

func verifyCommand() *command {
	return &command{
		name:     "verify",
		args:     "[NAME]",
		summary:  "Handshake and list tools now, and record the result",
		details:  "With no name, every connection that is not disabled is checked.",
		examples: []string{"prime mcp verify linear", "prime mcp verify --json"},
		run:      runVerify,
	}
}

func runVerify(inv *invocation) error {
	if len(inv.args) == 0 {
		return verifyAll(inv)
	}
	id := inv.args[0]
	row, err := await(inv.status, "Verifying "+id, func() (host.Connection, error) { return inv.host.Verify(inv.ctx, id) })
	switch {
	case inv.out.json && row.ID != "":
		return cmp.Or(err, inv.out.printJSON(row))
	case err == nil:
		printConnected(inv.out, row)
	}
	return err
}

func verifyAll(inv *invocation) error {
	rows, err := inv.host.Connections()
	if err != nil {
		return err
	}
	failures := make([]error, len(rows))
	_, err = await(inv.status, "Verifying connections", func() (any, error) {
		var checks errgroup.Group
		checks.SetLimit(8)
		for i, row := range rows {
			if row.Status != host.StatusDisabled {
				checks.Go(func() error {
					if row, failures[i] = inv.host.Verify(inv.ctx, row.ID); row.ID != "" {
						rows[i] = row
					}
					return inv.ctx.Err()
				})
			}
		}
		return nil, checks.Wait()
	})
	if err != nil {
		return err
	}
	return cmp.Or(printConnections(inv.out, inv.notes, rows), combine(inv.ctx, slices.DeleteFunc(failures, func(err error) bool { return err == nil })))
}

// combine makes one error of several. It has their code if they agree on it.
func combine(ctx context.Context, failures []error) error {
	if len(failures) < 2 {
		return cmp.Or(failures...)
	}
	all := &host.Error{Code: classify(ctx, failures[0]).Code, Message: fmt.Sprintf("%d connections failed", len(failures))}
	for _, failure := range failures {
		e := classify(ctx, failure)
		if e.Code != all.Code {
			all.Code = host.CodeFailed
		}
		all.Message += "\n\n" + strings.TrimSpace(e.Message+"\n"+e.Hint)
	}
	return all
}
