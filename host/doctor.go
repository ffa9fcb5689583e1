package host

import (
	"context"

	"github.com/prime-mcp/prime/host/internal/doctor"
	"github.com/prime-mcp/prime/host/internal/failure"
)

// Doctor checks the agent directory and then one connection, or all side by side
// if id is empty. It records each handshake as [Host.Verify] does. It never
// signs in, and sends nothing to a service that nobody has connected. What it
// finds is not an error; an unknown id is.
func (h *Host) Doctor(ctx context.Context, id string) (*Diagnosis, error) {
	ctx, done := h.background.begin(ctx)
	defer done()
	report, err := doctor.Run(ctx, h.view(), h.client, id)
	return report, failure.Worded(err)
}
