package cli

import (
	"os"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/tui"
)

func runScreen(inv *invocation) error {
	if inv.json || !inv.stdinTTY || !inv.stdoutTTY || os.Getenv("TERM") == "dumb" {
		return runList(inv)
	}
	var warnings tui.Warnings
	h, err := inv.openHost(host.Options{Warn: warnings.Add})
	if err != nil {
		return err
	}
	err = tui.Run(inv.ctx, h, &warnings)
	// The screen shows a warning only until the next key.
	for _, message := range warnings.All() {
		inv.notef("prime: warning: %s", message)
	}
	return err
}
