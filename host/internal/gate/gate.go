// Package gate decides whether a tool call may be sent. Every call of every front
// end passes through [Call.Run].
package gate

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/prime-mcp/prime/host/internal/approval"
	"github.com/prime-mcp/prime/host/internal/calllog"
	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/fingerprint"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/review"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/program"
)

// A Gate holds what all the calls of one agent directory share.
type Gate struct {
	Log       calllog.Log
	Approvals approval.Queue
}

// New returns the gate of the user's store. It touches nothing.
func New(s *store.Store) *Gate {
	return &Gate{Log: calllog.Log{Dir: s.Path("log")}, Approvals: approval.Queue{Dir: s.Path("approvals")}}
}

// A Call is one tool call, from the moment that it is asked for.
type Call struct {
	*Gate
	Connection, Tool string
	Arguments        json.RawMessage
	Options          conn.CallOptions

	began time.Time
	entry calllog.Entry
	// approved is the digest of what a person has said yes to. It outlasts a
	// reopened connection, so that one call spends one approval.
	approved string
}

// Run sends the call if the gate admits it, and logs it either way.
func (c *Call) Run(ctx context.Context, view *resolve.View, client *conn.Client) (result json.RawMessage, err error) {
	t, err := view.Usable(c.Connection)
	c.record(view, t)
	defer func() { c.recordEnd(view, result, err) }()
	if err != nil {
		return nil, err
	}
	// A tool that its name alone excludes starts no server.
	if err := t.CheckToolName(c.Tool); err != nil {
		return nil, err
	}
	err = client.Do(ctx, t, func(op *conn.Operation) (err error) {
		if t.Entry.LogArguments {
			c.recordArguments(op)
		}
		if err := c.admit(ctx, op); err != nil {
			return err
		}
		result, err = op.Call(ctx, c.Tool, c.Arguments, c.Options)
		return err
	})
	return result, err
}

// Abandon logs a call that is given up, for cause, without being run.
func (c *Call) Abandon(view *resolve.View, cause error) {
	t, _ := view.Resolve(c.Connection)
	c.record(view, t)
	c.recordEnd(view, nil, cause)
}

// admit is the gate. It runs just before the call is sent, and again if the
// connection has to be reopened first.
func (c *Call) admit(ctx context.Context, op *conn.Operation) error {
	// A person may take minutes to answer, and the settings or the tool may change
	// meanwhile. So all is checked again after a yes, but nobody is asked for ever.
	for mayAsk := true; ; mayAsk = false {
		request, err := c.check(ctx, op)
		if err != nil || request == nil || request.Digest() == c.approved {
			return err
		}
		if err := c.getApproval(ctx, *request, mayAsk); err != nil {
			return err
		}
		c.approved, c.entry.Approved = request.Digest(), true
	}
}

// check applies the profile, the policy and the review as they are now. It
// returns what a person has to say yes to, or nil if nobody need be asked.
func (c *Call) check(ctx context.Context, op *conn.Operation) (*approval.Request, error) {
	// The server may have taken a minute to start, so the settings are read again.
	t, err := op.Target.Now()
	if err != nil {
		return nil, err
	}
	// A listing of any age shows that a tool exists, but only a fresh one what it does.
	fresh := t.Policy.GoesByDefinition(c.Tool) || c.Options.ReadOnly
	definition, err := op.Definition(ctx, c.Tool, c.Options.Unlisted, fresh)
	if err != nil {
		return nil, err
	}
	if t, err = t.Now(); err != nil {
		return nil, err
	}
	if err := t.CheckTool(c.Tool, definition, c.Options.ReadOnly); err != nil || !t.Policy.Asks(c.Tool, definition) {
		return nil, err
	}
	who := t.View.Identity()
	// The call goes to the server that is open, so the yes is for that one's settings.
	server := op.Target.ListingKey(op.Target.Grant())
	terms := fingerprint.Of(t.Key(), server, review.Canonical(definition), who.Dir, t.View.Getenv(sessionVariable))
	// JSON holds only UTF-8. The terms keep the directory exact.
	who.Dir, who.Project = strings.ToValidUTF8(who.Dir, "?"), strings.ToValidUTF8(who.Project, "?")
	return &approval.Request{Identity: who, Connection: t.ID, Tool: c.Tool, Arguments: c.Arguments, Terms: terms}, nil
}

// sessionVariable tells apart agents that are otherwise the same caller.
const sessionVariable = "PRIME_MCP_SESSION"

// getApproval returns nil if a person has said yes to request, earlier or now.
func (c *Call) getApproval(ctx context.Context, request approval.Request, mayAsk bool) error {
	yes, err := c.Approvals.Spend(ctx, request)
	if !yes && err == nil && mayAsk && c.Options.Approve != nil {
		agreed, askErr := c.Options.Approve(ctx, request)
		yes, err = agreed && askErr == nil, ctx.Err()
	}
	var id string
	if !yes && err == nil {
		id, err = c.Approvals.Wait(ctx, request)
	}
	if err != nil {
		return failure.From(err).In(c.Connection, failure.StepSettings)
	}
	if yes {
		return nil
	}
	e := failure.New(failure.ApprovalRequired, "the call of %q needs a person's approval, and has not run", c.Tool).In(c.Connection, failure.StepSettings)
	e.ApprovalID = id
	return e.WithRemedy(failure.Approve, `The user can run "%s" in a terminal. Then make the same call again.`, program.Command("approve", id))
}
