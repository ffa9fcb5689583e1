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
		summary:  "Connect and list tools now, and record the result",
		details:  "With no name, it checks every connection that is not disabled.",
		examples: []string{"prime mcp verify linear", "prime mcp verify --json"},
		flags:    serverFlags(),
		run:      runVerify,
	}
}

func runVerify(inv *invocation) error {
	if len(inv.args) == 0 {
		return verifyAll(inv)
	}
	server, h, err := inv.connector.resolve(inv.args[0])
	if err != nil {
		return err
	}
	h = inv.connector.sharing(h)
	inv.connector.log.beginWait()
	row, err := await(inv.status, "Verifying "+server.id, func() (host.Connection, error) { return h.Verify(inv.ctx, server.id) })
	inv.connector.log.endWait()
	err = server.reword(err)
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
	h := inv.connector.sharing(inv.host)
	inv.connector.log.beginWait()
	failures, err := await(inv.status, "Verifying connections", func() ([]error, error) { return verifyRows(inv.ctx, h, rows) })
	inv.connector.log.endWait()
	if err != nil {
		return err
	}
	return cmp.Or(printConnections(inv.out, inv.notes, rows), combine(inv.ctx, failures))
}

// verifyRows verifies the connections that are not disabled, and updates their rows.
func verifyRows(ctx context.Context, h *host.Host, rows []host.Connection) (failures []error, err error) {
	failures = make([]error, len(rows))
	var checks errgroup.Group
	checks.SetLimit(8)
	for i, row := range rows {
		if row.Status == host.StatusDisabled {
			continue
		}
		checks.Go(func() error {
			verified, err := h.Verify(ctx, row.ID)
			if verified.ID != "" {
				rows[i] = verified
			}
			failures[i] = err
			return ctx.Err()
		})
	}
	err = checks.Wait()
	return slices.DeleteFunc(failures, func(err error) bool { return err == nil }), err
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
