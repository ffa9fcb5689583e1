package credential

import (
	"context"
	"errors"
	"time"

	"github.com/prime-mcp/prime/host/internal/backoff"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/sdk"
)

const (
	resolveTime = 30 * time.Second
	// refreshTime is for a plugin that may have spent a refresh token, and be waiting for the next.
	refreshTime = resolveTime + 2*time.Minute
	// resumeEvery leaves a plugin that was suspended time to finish.
	resumeEvery = resolveTime / 3
)

// A process is what we use of a [launch.Process].
type process interface {
	Resolve(context.Context, *sdk.AuthRequest) (*sdk.Credential, error)
	Gone() <-chan struct{}
	Resume()
	Stop()
	Kill()
}

// A plugin is an auth plugin that is started again when it dies. It serves one
// caller at a time.
type plugin struct {
	name   string
	start  func(context.Context) (process, error)
	closed context.Context

	process process
	crashes backoff.Crashes
}

// ensureRunning starts the plugin unless it is running.
func (p *plugin) ensureRunning(ctx context.Context) error {
	if p.closed.Err() != nil {
		return errClosed
	}
	if p.process != nil {
		select {
		case <-p.process.Gone():
			p.kill()
		default:
			return nil
		}
	}
	select {
	case <-time.After(p.crashes.Delay()):
	case <-p.closed.Done():
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	started, err := p.start(ctx)
	if err != nil {
		p.crashes = p.crashes.Add()
		return err
	}
	p.process = started
	return nil
}

// resolve calls the running plugin, out of reach of the caller's cancellation.
func (p *plugin) resolve(req *sdk.AuthRequest) (*sdk.Credential, error) {
	parent, limit := p.closed, resolveTime
	if req.State != nil && !req.ReadOnly {
		parent = context.Background() // It may be rotating a token.
		if store.Grant(req.State).Refreshable() {
			limit = refreshTime
		}
	}
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	go watch(ctx, p.process, limit, cancel)

	credential, err := p.process.Resolve(ctx, req)
	if err == nil {
		p.crashes = backoff.Crashes{}
		return credential, nil
	}
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		p.kill()
		return nil, sdk.Errorf(sdk.Unavailable, "plugin %s gave no credential within %v", p.name, limit)
	}
	if e, ok := errors.AsType[*sdk.Error](err); ok {
		// Whatever the plugin says, no request to the server came of this.
		e.MaybeExecuted = false
		if e.Kind == sdk.Closed {
			p.kill()
			p.crashes = p.crashes.Add()
			err = crash{err}
		}
		if e.Kind != sdk.Invalid && e.Kind != sdk.AuthRequired {
			e.Kind = sdk.Unavailable
		}
	}
	return nil, err
}

// watch ends a call once we have run for limit. A suspended plugin may
// hold the only copy of a new token, so it is resumed before it is given up.
func watch(ctx context.Context, p process, limit time.Duration, cancel context.CancelCauseFunc) {
	for range limit / resumeEvery {
		if !system.Sleep(ctx, resumeEvery) {
			return
		}
		p.Resume()
	}
	cancel(context.DeadlineExceeded)
}

func (p *plugin) kill() {
	p.process.Kill()
	p.process = nil
}

func (p *plugin) stop() {
	if p.process != nil {
		p.process.Stop()
	}
}

// A crash is the failure of the plugin itself, which is no loss of the link.
type crash struct{ error }

func (c crash) Unwrap() error { return c.error }

// Crashed reports whether err came of an auth plugin that died or broke the contract.
func Crashed(err error) bool {
	_, ok := errors.AsType[crash](err)
	return ok
}
