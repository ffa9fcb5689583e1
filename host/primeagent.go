package host

import (
	"context"
	"encoding/json"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/primeagent"
)

// KernelConfig returns what Prime Agent's kernel needs to reach a connection with
// its own MCP client, which reads auth.json itself. It is an empty object if there
// is no such connection, or it is a service that nobody has connected.
func (h *Host) KernelConfig(id string) (json.RawMessage, error) {
	config, err := primeagent.KernelConfig(h.view(), id)
	return config, failure.Worded(err)
}

// Refresh makes sure that a usable token is stored for a connection, and renews
// it if need be. It sends nothing to the server itself.
func (h *Host) Refresh(ctx context.Context, id string) error {
	ctx, done := h.background.begin(h.noticing(ctx))
	defer done()
	t, err := h.view().Usable(id)
	if err != nil {
		return failure.Worded(err)
	}
	return failure.Worded(h.client.Refresh(ctx, t))
}
