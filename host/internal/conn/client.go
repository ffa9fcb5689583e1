// Package conn runs operations on open connections.
//
// A [Client] keeps the connections. [Client.Do] leases one, runs an [Operation]
// on it, records what that showed, and explains any failure. Data stays raw in
// here, and a connection's [Secrets] are redacted from it on the way out.
package conn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/pool"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/sdk"
)

// Options configures a [Client]. host.Options documents them.
type Options struct {
	Logger                hclog.Logger
	Shared, FollowChanges bool
}

// A Client is safe for concurrent use.
type Client struct {
	Options
	pool pool.Pool[*Conn]
	// modern holds the keys of the targets that have turned out to need the modern revision.
	modern sync.Map
	// marks holds the lock of each mark by its path, and revealing a turn for each connection.
	marks, revealing sync.Map
}

// NewClient makes a client. It starts nothing.
func NewClient(opts Options) *Client {
	c := &Client{Options: opts}
	c.pool.Shared = opts.Shared
	return c
}

// Do runs an operation on t's connection, and opens that if need be. If the
// connection turns out to be of no use, run is called once more on a new one,
// unless a call may have run. Any error is a *failure.Error with no secret.
func (c *Client) Do(ctx context.Context, t *resolve.Target, run func(*Operation) error) error {
	ctx = dirlock.WithNotice(ctx, t.View.Warn)
	if t.View.Trace {
		if err := t.Transport.Require(sdk.FeatureTrace, "tracing"); err != nil {
			t.View.Warn(t.ID + ": " + err.Error() + "; rebuild it with the current sdk to see its messages")
		}
	}
	for retried := false; ; retried = true {
		op, err := c.attempt(ctx, t, run)
		if errors.Is(err, pool.ErrClosed) {
			return failure.New(failure.Startup, "%v, and nothing was sent", err).In(t.ID, failure.StepStart)
		}
		if op == nil {
			e := failure.From(err)
			return e.In(t.ID, cmp.Or(e.Step, failure.StepStart))
		}
		if !retried && ctx.Err() == nil && op.worthRetrying(err) {
			c.Logger.Debug("reopening", "connection", t.ID)
			continue
		}
		if ctx.Err() == nil {
			op.record(ctx, err)
		}
		if err != nil {
			return op.explain(err, &op.conn.secrets)
		}
		return nil
	}
}

// attempt returns no operation if it got no connection at all.
func (c *Client) attempt(ctx context.Context, t *resolve.Target, run func(*Operation) error) (*Operation, error) {
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		lease, err := c.join(ctx, t)
		if err != nil {
			return nil, err
		}
		op := &Operation{Target: t, conn: lease.Conn, caller: t.View.Caller, lease: lease, step: failure.StepStart}
		err = op.run(ctx, run)
		if !errors.Is(err, errReplaced) {
			return op, err
		}
	}
}

func (c *Client) join(ctx context.Context, t *resolve.Target) (*pool.Lease[*Conn], error) {
	// A shared connection always offers to take questions, so that a command
	// with no terminal can use the same copy. Its questions are cancelled.
	ours := traitsOf(t, t.View.Elicitation || c.Shared)
	if t.RunsCommands() {
		return c.joinByOutput(ctx, t, ours)
	}
	return c.joinAs(t, ours, nil)
}

// joinAs leases the copy that has those traits. values may be nil.
func (c *Client) joinAs(t *resolve.Target, traits traits, values resolve.Values) (*pool.Lease[*Conn], error) {
	key := pool.Key{ID: t.Key(), Settings: t.Identity(), Caller: traits.fingerprint(), Dir: traits[dirTrait], Local: t.IsLocal()}
	lease, err := c.pool.Join(key, func() *Conn {
		return &Conn{
			client:      c,
			target:      t,
			traits:      traits,
			values:      values,
			startDir:    t.StartDir(),
			identity:    key.Settings,
			elicitation: t.View.Elicitation || c.Shared,
			traceStart:  t.View.Trace,
			tools:       newToolCache(),
		}
	})
	if err != nil {
		return nil, err
	}
	if len(lease.Others) > 0 {
		warnOfCopy(t, traits, lease.Others)
	}
	return lease, nil
}

// warnOfCopy tells a caller why it does not share the state of an open connection.
func warnOfCopy(t *resolve.Target, ours traits, others []*Conn) {
	nearest := slices.MinFunc(others, func(a, b *Conn) int {
		return len(ours.differences(a.traits)) - len(ours.differences(b.traits))
	})
	differences := ours.differences(nearest.traits)
	if t.FollowsProject() && slices.Contains(differences, dirTrait) {
		return // A copy for each project is what the user asked for.
	}
	message := fmt.Sprintf("%s: starting a separate copy, because this command differs from the one that started it in %s", t.ID, failure.List(differences))
	if slices.Contains(differences, dirTrait) {
		message += fmt.Sprintf(`. To share one from any directory, run "%s"`, program.Command("set", t.ServiceID, "--cwd", "DIR"))
	}
	t.View.Warn(message)
}

// Verify lists t's tools afresh, and records the result. It makes a connection of
// its own, unless the server is a program that this client or the session is running.
func (c *Client) Verify(ctx context.Context, t *resolve.Target) error {
	if recheck := t.View.Sharing.Recheck; recheck != nil && t.IsLocal() && !t.OneOff {
		tools, checked, err := recheck(ctx, t.ID)
		if checked && err == nil {
			t.Record(ctx, resolve.Verification{Status: resolve.Connected, ToolCount: tools, Grant: t.Grant(), Requested: true})
		}
		if checked {
			return err
		}
	}
	if !c.IsRunning(t) {
		c = NewClient(Options{Logger: c.Logger})
		defer c.Close()
	}
	return c.Do(ctx, t, func(op *Operation) error {
		op.requested = true
		op.conn.recorded.Store(nil)
		if err := op.listTools(ctx, func(*toolListing) bool { return false }); err != nil {
			return err
		}
		op.warnOfUnmatched()
		return nil
	})
}

// IsRunning reports whether t's server is a program that runs where t's caller would have it run.
func (c *Client) IsRunning(t *resolve.Target) bool {
	return t.IsLocal() && slices.ContainsFunc(c.pool.Entries(t.Key()), func(entry pool.Entry[*Conn]) bool { return entry.Key.Dir == t.OwnDir() })
}

// HasChanged reports whether t's server is open, and has announced a change of
// its tools since they were listed.
func (c *Client) HasChanged(t *resolve.Target) bool {
	return slices.ContainsFunc(c.pool.Entries(t.Key()), func(entry pool.Entry[*Conn]) bool { return entry.Conn.tools.outdated() })
}

// Drop closes one connection, or all if id is empty, once the operations under
// way have finished. The function that it returns waits for that.
func (c *Client) Drop(id string) (wait func(context.Context) error) { return c.pool.Drop(id) }

// Close ends every connection, with its operations, and waits for its processes.
func (c *Client) Close() { c.pool.Close() }

// An OpenConnection is a server that the host has running or a session with.
type OpenConnection struct {
	ID string `json:"connectionId"`
	// Dir is where a local server runs.
	Dir string `json:"dir,omitempty"`
	// OpenedAt and LastUsedAt are in Unix milliseconds.
	OpenedAt   int64 `json:"openedAt"`
	LastUsedAt int64 `json:"lastUsedAt"`
	// Calls is how many operations are under way.
	Calls int `json:"calls"`
}

// Open returns the connections that are open or opening, by id.
func (c *Client) Open() []OpenConnection {
	all := []OpenConnection{}
	for _, entry := range c.pool.Entries("") {
		dir := entry.Conn.target.Plan.Cwd()
		if entry.Key.Local && !filepath.IsAbs(dir) {
			dir = filepath.Join(entry.Conn.startDir, dir)
		}
		all = append(all, OpenConnection{entry.Conn.target.ID, dir, entry.OpenedAt.UnixMilli(), entry.LastUsed.UnixMilli(), entry.Users})
	}
	slices.SortFunc(all, func(a, b OpenConnection) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.OpenedAt, b.OpenedAt))
	})
	return all
}
