// Package gate decides whether a tool call may be sent. Every call of every front
// end passes through [Call.Run].
package gate

import (
	"context"
	"encoding/json"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/resolve"
)

// A Call is one tool call, from the moment that it is asked for.
type Call struct {
	Tool      string
	Arguments json.RawMessage
	Options   conn.CallOptions
}

// Run sends the call to connection id, if the gate admits it.
func (c *Call) Run(ctx context.Context, view *resolve.View, client *conn.Client, id string) (result json.RawMessage, err error) {
	t, err := view.Usable(id)
	if err != nil {
		return nil, err
	}
	// A tool that its name alone excludes starts no server.
	if err := t.CheckToolName(c.Tool); err != nil {
		return nil, err
	}
	err = client.Do(ctx, t, func(op *conn.Operation) (err error) {
		if err := c.admit(ctx, op); err != nil {
			return err
		}
		result, err = op.Call(ctx, c.Tool, c.Arguments, c.Options)
		return err
	})
	return result, err
}

// admit is the gate. It runs just before the call is sent, and again if the
// connection has to be reopened first.
func (c *Call) admit(ctx context.Context, op *conn.Operation) error {
	// The server may have taken a minute to start, so the settings are read again.
	t, err := op.Target.Now()
	if err != nil {
		return err
	}
	// A listing of any age shows that a tool exists, but only a fresh one what it does.
	fresh := t.Policy.ReadOnly || c.Options.ReadOnly
	definition, err := op.Definition(ctx, c.Tool, c.Options.Unlisted, fresh)
	if err != nil {
		return err
	}
	if t, err = t.Now(); err != nil {
		return err
	}
	return t.CheckTool(c.Tool, definition, c.Options.ReadOnly)
}
