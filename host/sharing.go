package host

import (
	"context"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
)

// Sharing connects a caller's host with the session that runs its shared servers.
type Sharing = resolve.Sharing

// ForgetState is for whoever has stopped the session that used stateDir. Only the
// callers of its keepAlive servers are then told that they have lost their state.
func ForgetState(stateDir string) { conn.ForgetState(stateDir) }

// Recheck is [Host.Verify] for a local server that the host has open. It returns
// the number of its tools, or nil if it is not open.
func (h *Host) Recheck(ctx context.Context, id string) (tools *int, err error) {
	t, err := h.view().Usable(id)
	if err != nil || !h.client.IsRunning(t) {
		return nil, nil
	}
	row, err := h.Verify(ctx, id)
	return row.ToolCount, failure.Worded(err)
}
