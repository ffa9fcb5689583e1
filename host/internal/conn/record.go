package conn

import (
	"context"
	"errors"
	"time"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/sdk"
)

// recheckInterval spares a run of calls from each reading the record.
const recheckInterval = time.Second

// A recordedSuccess is the last success that a connection knows to be on record.
type recordedSuccess struct {
	proof string
	tools int
	at    time.Time
}

// record stores what the operation showed: its status, and any challenge.
func (op *Operation) record(ctx context.Context, outcome error) {
	t, c := op.Target, op.conn
	if e, ok := errors.AsType[*sdk.Error](outcome); ok && e.Challenge != nil && len(e.Challenge.WWWAuthenticate) > 0 {
		challenge := &sdk.Challenge{Status: e.Challenge.Status}
		for _, value := range e.Challenge.WWWAuthenticate {
			challenge.WWWAuthenticate = append(challenge.WWWAuthenticate, c.secrets.Text(value))
		}
		t.RecordChallenge(ctx, challenge)
	}

	v := op.verification(outcome)
	v.Grant, v.Requested = c.grant(t.Grant()), op.requested
	if v.Status != resolve.Connected {
		if v.Status != "" {
			c.recorded.Store(nil)
			t.Record(ctx, v)
		}
		return
	}
	success := &recordedSuccess{t.Proof(v.Grant), len(op.tools.definitions), time.Now()}
	if last := c.recorded.Load(); last != nil && last.proof == success.proof && last.tools == success.tools && time.Since(last.at) < recheckInterval {
		return
	}
	c.recorded.Store(success)
	v.ToolCount = len(op.tools.shown.Allowed(&t.Policy))
	t.Record(ctx, v)
}

// verification says what status the outcome calls for. It is zero if it calls for none.
func (op *Operation) verification(outcome error) resolve.Verification {
	t := op.Target
	cause, fromPlugin := errors.AsType[*sdk.Error](outcome)
	_, cutShort := errors.AsType[incompleteError](outcome)
	_, ours := errors.AsType[*failure.Error](outcome)
	unavailable := fromPlugin && cause.Kind == sdk.Unavailable
	pending := func(lastError string) resolve.Verification {
		return resolve.Verification{Status: resolve.Pending, LastError: lastError}
	}
	switch {
	case op.rejectedCredential(outcome) && t.UsesLogin() && t.Grant() == nil:
		return resolve.Verification{} // There was nothing to reject.
	case op.rejectedCredential(outcome):
		return resolve.Verification{Status: resolve.Broken, LastError: resolve.LastErrorUnauthorized}
	case unavailable && !op.verifying() && !cause.MaybeExecuted && cause.HTTPStatus == 0:
		return pending(resolve.LastErrorUnreachable)
	case op.tools != nil:
		return resolve.Verification{Status: resolve.Connected}
	case outcome == nil, ours, !op.verifying(), errors.Is(outcome, context.Canceled):
		return resolve.Verification{}
	case errors.Is(outcome, context.DeadlineExceeded):
		return pending(resolve.LastErrorTimeout)
	case cutShort:
		return pending(resolve.LastErrorInvalid)
	case fromPlugin && cause.Kind == sdk.RPC:
		return pending(resolve.LastErrorHandshake)
	case unavailable && t.Plan.URL() != "":
		return pending(resolve.LastErrorUnreachable)
	}
	return pending(resolve.LastErrorFailed)
}
