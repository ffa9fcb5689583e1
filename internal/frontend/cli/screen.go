package cli

import (
	"os"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/tui"
)

func runScreen(inv *invocation) error {
	if inv.out.json || !inv.prompter.tty || !inv.out.tty || os.Getenv("TERM") == "dumb" {
		return runList(inv)
	}
	var warnings tui.Messages
	h, err := inv.hosts.open(host.Options{Warn: warnings.Add})
	if err != nil {
		return err
	}
	err = tui.Run(inv.ctx, h, &warnings)
	// The screen shows a warning only until the next key.
	for _, message := range warnings.All() {
		inv.notes.notef("prime: warning: %s", message)
	}
	return err
}
