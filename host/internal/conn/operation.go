package conn

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host/internal/credential"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/pool"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/sdk"
)

// An Operation is one caller's use of an open connection. It is for one goroutine.
type Operation struct {
	// Target is the connection as this caller sees it.
	Target *resolve.Target

	conn *Conn
	// caller is zero for work that nobody is waiting for.
	caller resolve.Caller
	// lease is nil for work that the connection does for itself.
	lease *pool.Lease[*Conn]
	// requested is set if a person asked for a verification.
	requested bool
	began     time.Time

	// step is how far the operation has got, and tools is the listing that it used, if any.
	step  failure.Step
	tools *toolListing
	// stored is set once that listing has been written to disk.
	stored bool
	// browsing is set if the step lists something other than tools.
	browsing bool
	// called is the tool whose call has been sent, if any.
	called string
	// expired says which limit ended a request, if one did.
	expired *limit

	mu     sync.Mutex
	stderr []string
}

// closeTime is how long a server may take to end.
const closeTime = 2500 * time.Millisecond

// errReplaced means that the connection was retired before the operation used it.
var errReplaced = errors.New("the connection was replaced")

func (op *Operation) run(ctx context.Context, run func(*Operation) error) (err error) {
	lease := op.lease
	defer op.conn.audience.join(op)()
	defer func() { lease.Release(op.outcome(err)) }()
	if err := op.awaitTurn(ctx); err != nil {
		return err
	}
	op.began = time.Now()
	if err := lease.Wait(ctx); err != nil {
		return err
	}
	if lease.Reused {
		if err := op.checkFit(ctx, lease); err != nil {
			return err
		}
		op.began = time.Now()
	}

	op.step = failure.StepList
	err = run(op)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil && op.conn.killIfFrozen() {
		frozen := sdk.Errorf(sdk.Closed, "plugin %s stopped responding, and was killed", op.Target.Transport.Plugin.Name)
		return errors.Join(context.DeadlineExceeded, pluginError{frozen})
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		op.noteUnanswered()
	}
	return err
}

// awaitTurn waits, for as long as a start may take, for the copy that ours replaces to end.
func (op *Operation) awaitTurn(ctx context.Context) error {
	if !op.lease.Replaces() {
		return nil
	}
	limited, cancel := system.WithTimeout(ctx, op.Target.Entry.StartupTimeout()+closeTime)
	defer cancel()
	if op.lease.AwaitTurn(limited) == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return op.stillBusy("the server has to be restarted, but is still at an earlier call")
}

// checkFit returns errReplaced if a connection that was already open should not be used.
func (op *Operation) checkFit(ctx context.Context, lease *pool.Lease[*Conn]) error {
	old, err := op.conn.hasOldCredential(ctx)
	switch {
	case err != nil:
		return err
	case old:
		return errReplaced
	case !op.conn.stillAnswers(ctx, lease):
		op.Target.View.Warn(op.Target.ID + ": the server has stopped answering, so it is being restarted")
		return errReplaced
	}
	return nil
}

func (op *Operation) outcome(err error) pool.Outcome {
	e, fromPlugin := errors.AsType[*sdk.Error](err)
	switch {
	case err == nil && op.step != failure.StepList: // A listing precedes every call, so it ends no run of crashes.
		return pool.Served
	case fromPlugin && e.Kind == sdk.Closed:
		return pool.Crashed
	case fromPlugin && e.Kind == sdk.SessionLost:
		return pool.Forgotten
	case errors.Is(err, errReplaced), op.hasStaleSecret(err):
		return pool.Lost
	case credential.Crashed(err):
		return pool.HelperCrashed
	}
	return pool.Inconclusive
}

// hasStaleSecret reports whether the server rejected what a stored command
// printed. A new connection runs that command again.
func (op *Operation) hasStaleSecret(err error) bool {
	return op.rejectedCredential(err) && op.Target.RunsCommands()
}

// rejectedCredential reports whether err speaks against the credential as a
// whole. A 403 for one tool does not.
func (op *Operation) rejectedCredential(err error) bool {
	e, ok := errors.AsType[*sdk.Error](err)
	if !ok || e.Kind != sdk.AuthRequired {
		return false
	}
	return op.verifying() || e.Challenge == nil || e.Challenge.Status != http.StatusForbidden
}

// verifying reports whether the operation has got no further than the handshake
// and the tool listing, which are what a connection's status is about.
func (op *Operation) verifying() bool {
	return op.step == failure.StepStart || (op.step == failure.StepList && !op.browsing)
}

func (op *Operation) worthRetrying(err error) bool {
	e, ok := errors.AsType[*sdk.Error](err)
	switch {
	case !ok, errors.Is(err, context.DeadlineExceeded), op.step == failure.StepCall && e.MaybeExecuted:
		return false
	case op.hasStaleSecret(err):
		return true
	case op.step == failure.StepStart:
		return false
	}
	// A server that dies while it is still new would only do so again.
	return e.Kind == sdk.SessionLost || (e.Kind == sdk.Closed && op.lease.Reused)
}
