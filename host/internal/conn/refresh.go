package conn

import (
	"context"

	"github.com/prime-mcp/prime/host/internal/credential"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/system"
)

// Refresh makes sure that a usable token is stored for t. It sends nothing to the server.
func (c *Client) Refresh(ctx context.Context, t *resolve.Target) error {
	if t.Auth == nil {
		return t.AdviseOnCredential(failure.New(failure.Credentials, "%s has no credential to refresh", t.ID).About(t.ID, failure.StepSignIn))
	}
	values, err := t.Reveal(ctx)
	if err != nil {
		return err
	}
	// A connection that is never opened, so that the outcome is recorded as any other.
	op := &Operation{Target: t, conn: &Conn{}, step: failure.StepStart}
	op.conn.auth, op.conn.headers = NewPlugins(t, values, &op.conn.secrets, c.Logger).Sources()
	defer op.conn.Close()

	limited, cancel := system.WithTimeout(ctx, t.Entry.StartupTimeout())
	defer cancel()
	_, err = op.conn.auth.Get(limited, nil, credential.Refusal{})
	if err = ended(limited, err); err == nil {
		return nil
	}
	if ctx.Err() == nil {
		op.record(ctx, err)
	}
	return op.explain(err, &op.conn.secrets)
}
