package conn

import (
	"context"
	"slices"
	"sync"

	"github.com/prime-mcp/prime/host/internal/fingerprint"
	"github.com/prime-mcp/prime/host/internal/pool"
	"github.com/prime-mcp/prime/host/internal/resolve"
)

// What a stored command prints may depend on any variable, such as $AWS_PROFILE.
// So it runs once for each environment, and callers share a copy only if it
// printed the same for them.

// joinByOutput is join for a connection that has stored commands.
func (c *Client) joinByOutput(ctx context.Context, t *resolve.Target, ours traits) (*pool.Lease[*Conn], error) {
	environment := fingerprint.Of(t.Identity(), ours.fingerprint(), t.CommandsKey())
	if open := c.copyKnownTo(t, environment); open != nil {
		return c.joinAs(t, open.traits, nil)
	}

	// Callers who arrive together take turns, as a command may print a new token each time.
	turn, _ := c.revealing.LoadOrStore(t.Key(), make(chan struct{}, 1))
	select {
	case turn.(chan struct{}) <- struct{}{}:
		defer func() { <-turn.(chan struct{}) }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if open := c.copyKnownTo(t, environment); open != nil {
		return c.joinAs(t, open.traits, nil)
	}
	values, err := t.Reveal(ctx)
	if err != nil {
		return nil, err
	}
	for name, variable := range t.Variables {
		if variable.Stored != nil && variable.Stored.Command != nil {
			ours["what the command for $"+name+" prints"] = values[name]
		}
	}
	lease, err := c.joinAs(t, ours, values)
	if err == nil {
		lease.Conn.environments.add(environment)
	}
	return lease, err
}

func (c *Client) copyKnownTo(t *resolve.Target, environment string) *Conn {
	for _, entry := range c.pool.Entries(t.Key()) {
		if entry.Conn.environments.has(environment) {
			return entry.Conn
		}
	}
	return nil
}

// environments are the latest of those in which the stored commands printed a copy's keys.
type environments struct {
	mu   sync.Mutex
	keys []string
}

func (e *environments) add(key string) {
	const most = 64
	e.mu.Lock()
	defer e.mu.Unlock()
	e.keys = append(e.keys[max(0, len(e.keys)+1-most):], key)
}

func (e *environments) has(key string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Contains(e.keys, key)
}
