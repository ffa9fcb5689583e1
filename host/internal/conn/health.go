package conn

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prime-mcp/prime/host/internal/pool"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

const (
	// pluginProbeTimeout is how long a plugin has to show that it is not frozen.
	pluginProbeTimeout = 2 * time.Second
	// serverProbeTimeout is how long a server has to show that it still answers.
	serverProbeTimeout = 5 * time.Second
)

// health remembers that a request went unanswered. The next operation then
// probes the server, so a command that ends there pays nothing.
type health struct {
	// doubtedAt is when that last happened, or nil if the server has answered since.
	doubtedAt atomic.Pointer[time.Time]
}

func (h *health) doubt()    { h.doubtedAt.Store(new(time.Now())) }
func (h *health) answered() { h.doubtedAt.Store(nil) }

// stillAnswers reports false if a server in doubt leaves a probe unanswered too.
func (c *Conn) stillAnswers(ctx context.Context, lease *pool.Lease[*Conn]) bool {
	doubtedAt := c.health.doubtedAt.Load()
	// A server that does one thing at a time may be busy with another caller's call.
	if doubtedAt == nil || lease.BusySince(*doubtedAt) {
		return true
	}
	probe := launch.Call{Method: "tools/list"}
	if c.target.Transport.Has(sdk.FeatureAnyMethod) {
		probe.Method = "ping"
	}
	ctx, cancel := system.WithTimeout(ctx, serverProbeTimeout)
	defer cancel()
	_, err := c.session.Request(ctx, probe)
	if ctx.Err() == nil {
		c.health.answered() // A refusal is an answer too.
	}
	return err == nil || !system.TimedOut(ctx)
}

// killIfFrozen tells a stuck plugin from a slow server after a timeout.
func (c *Conn) killIfFrozen() bool {
	ctx, cancel := system.WithTimeout(context.Background(), pluginProbeTimeout)
	defer cancel()
	if _, err := c.process.Describe(ctx); err == nil || !system.TimedOut(ctx) {
		return false
	}
	c.process.Kill()
	return true
}
