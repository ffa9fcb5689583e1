package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/program"
)

func approveCommand() *command {
	return &command{
		name:    "approve",
		args:    "[ID]",
		summary: "Say yes or no to a call that waits for you",
		details: "Shows the call whole, and asks. A yes lets the same caller make that same call once, within 15 minutes. " +
			"With no ID, it goes through all the calls that wait. It needs a terminal.",
		examples:   []string{"prime mcp approve", "prime mcp approve k3vq7m2a"},
		anyProfile: true,
		run:        runApprove,
	}
}

func runApprove(inv *invocation) error {
	if !inv.prompter.interactive() {
		return usageError("approve needs a terminal, since only a person can approve a call",
			fmt.Sprintf(`Ask the user to run "%s".`, program.Command(append([]string{"approve"}, inv.args...)...)))
	}
	waiting := inv.host.Approvals()
	if id := cmp.Or(inv.args...); id != "" {
		waiting = slices.DeleteFunc(waiting, func(call host.Approval) bool { return call.ID != id })
		if len(waiting) == 0 {
			return &host.Error{
				Code:    host.CodeNotFound,
				Message: fmt.Sprintf("no call is waiting as %q", id),
				Hint:    "It may have been answered, or have waited for over an hour. Its caller can make it again.",
			}
		}
	}
	if len(waiting) == 0 {
		inv.notes.notef("No call is waiting.")
	}
	for _, call := range waiting {
		yes, err := askApproval(inv.ctx, inv.notes, inv.prompter, call)
		if err != nil {
			return err
		}
		answer, key, words := inv.host.Deny, "denied", "Not approved."
		if yes {
			answer, key, words = inv.host.Approve, "approved", "Approved. Its caller can now make that call once, within 15 minutes."
		}
		if err := answer(inv.ctx, call); err != nil {
			return err
		}
		if err := inv.out.confirm(key, call.ID, words); err != nil {
			return err
		}
	}
	return nil
}

func askApproval(ctx context.Context, notes *notes, prompter *prompter, call host.Approval) (bool, error) {
	notes.notef("%s", call.Text())
	return prompter.confirm(ctx, "Allow this call?")
}
