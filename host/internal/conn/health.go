package conn

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/pool"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

const (
	// pluginProbeTimeout is how long a plugin has to show that it is not frozen.
	pluginProbeTimeout = 2 * time.Second
	// serverProbeTimeout is how long a server has to show that it still answers.
	serverProbeTimeout = 5 * time.Second
	// writePatience is how long a local server may be silent after a write that nobody waits for.
	writePatience = 10 * time.Minute
)

// health remembers that a request went unanswered. The next operation then
// probes the server, so a command that ends there pays nothing.
type health struct {
	// doubtedAt is when that last happened, or nil if the server has answered since.
	doubtedAt atomic.Pointer[time.Time]
	// write is the latest write that was given up, until the server has spoken again.
	write atomic.Pointer[abandonedWrite]
}

// An abandonedWrite may still be running, so ending its server could cut it short.
type abandonedWrite struct {
	// over is closed when the server has answered a probe, or is to be replaced.
	over     chan struct{}
	answered bool
}

func (h *health) doubt()    { h.doubtedAt.Store(new(time.Now())) }
func (h *health) answered() { h.doubtedAt.Store(nil) }

// noteUnanswered notes that the operation gave up waiting for the server.
func (op *Operation) noteUnanswered() {
	c := op.conn
	if !op.mayBeWriting() || !op.Target.IsLocal() {
		c.health.doubt()
		return
	}
	write := &abandonedWrite{over: make(chan struct{})}
	c.health.write.Store(write)
	op.lease.Hold(func(ctx context.Context) pool.Outcome {
		defer close(write.over)
		// Not every server answers a ping, but all list their tools.
		write.answered = c.probe(ctx, c.cheapestProbe(), serverProbeTimeout) || c.probe(ctx, "tools/list", writePatience)
		if !write.answered {
			return pool.Lost
		}
		c.health.answered()
		c.health.write.CompareAndSwap(write, nil)
		return pool.Inconclusive
	})
}

// mayBeWriting goes by the server's own word, as only its own state is at stake.
func (op *Operation) mayBeWriting() bool {
	if op.called == "" || op.tools == nil {
		return op.called != ""
	}
	return !rawjson.View(op.tools.definitions[op.called]).Get("annotations.readOnlyHint").Bool()
}

// awaitWrite holds a request back while the server may be busy with an abandoned
// write. If ctx ends first, the request has certainly not run.
func (op *Operation) awaitWrite(ctx context.Context) error {
	for write := op.conn.health.write.Load(); write != nil; write = op.conn.health.write.Load() {
		select {
		case <-write.over:
		case <-ctx.Done():
			op.step = failure.StepRequest
			if system.TimedOut(ctx) {
				return op.stillBusy("timed out waiting for the server to finish an earlier call")
			}
			return context.Canceled
		}
		if !write.answered {
			return errReplaced
		}
	}
	return nil
}

func (op *Operation) stillBusy(what string) error {
	t := op.Target
	e := failure.New(failure.Startup, "%s, so nothing was sent", what).In(t.ID, op.step)
	e.Timeout = true
	return e.WithRemedy(failure.RaiseTimeout, `Try again later. "%s" ends it, which may cut a write short.`, program.Command("session", "restart", t.ID))
}

// stillAnswers reports false if a server in doubt leaves a probe unanswered too.
func (c *Conn) stillAnswers(ctx context.Context, lease *pool.Lease[*Conn]) bool {
	doubtedAt := c.health.doubtedAt.Load()
	// A server that does one thing at a time may be busy with another caller's call.
	if doubtedAt == nil || lease.BusySince(*doubtedAt) || c.health.write.Load() != nil {
		return true
	}
	if c.probe(ctx, c.cheapestProbe(), serverProbeTimeout) {
		c.health.answered()
		return true
	}
	return ctx.Err() != nil
}

func (c *Conn) cheapestProbe() string {
	if c.target.Transport.Has(sdk.FeatureAnyMethod) {
		return "ping"
	}
	return "tools/list"
}

// probe reports whether a request returns within limit. A refusal is an answer too.
func (c *Conn) probe(ctx context.Context, method string, limit time.Duration) bool {
	ctx, cancel := system.WithTimeout(ctx, limit)
	defer cancel()
	_, err := c.session.Request(ctx, launch.Call{Method: method})
	return err == nil || ctx.Err() == nil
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
