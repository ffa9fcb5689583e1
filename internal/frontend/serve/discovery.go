package serve

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

const (
	// gracePeriod is how long a list waits for a server. Clients give up after ten seconds.
	gracePeriod = 3 * time.Second
	// maxStarting servers start at once. One that takes longer than startSlot makes
	// room for the next, so that servers that hang hold up no other.
	maxStarting = 16
	startSlot   = time.Second
	// unusedLifetime is how long a server that was started only to be listed stays.
	unusedLifetime = time.Minute
	// renewalInterval is how often a directory looks for listings that have gone stale.
	renewalInterval = 10 * time.Minute
)

// A discovery is one attempt to list a connection that has no stored listing.
type discovery struct {
	started time.Time
	done    chan struct{}
	// failures counts the attempts that failed in a row before this one.
	failures int

	// The rest is set when done closes, under the directory's lock.
	ended time.Time
	// revision is the host's at the end, after anything that the attempt itself recorded.
	revision string
	err      error
	// unstored is the listing, if the host could not store it.
	unstored *host.Listing
}

// isDue reports whether it is time for the next attempt. After a failure that is
// soon if the user's files have changed, and otherwise ever more rarely.
func (a *discovery) isDue(revision string) bool {
	if a.ended.IsZero() {
		return false
	}
	changed := revision != a.revision
	if a.err == nil {
		return changed || time.Since(a.ended) > renewalInterval
	}
	backoff := time.Second << min(a.failures, 7)
	if !changed {
		backoff *= 30
	}
	return time.Since(a.ended) >= backoff
}

// toList returns the connections whose listings are missing or stale.
func (s *snapshot) toList() []string {
	ids := slices.Clone(s.missing)
	for _, listing := range s.listings {
		if listing.Stale {
			ids = append(ids, listing.Connection)
		}
	}
	return ids
}

// startDiscoveries starts an attempt for each of ids that is due one.
func (d *directory) startDiscoveries(ids []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range ids {
		last := d.discoveries[id]
		if last != nil && !last.isDue(d.revision) {
			continue
		}
		next := &discovery{started: time.Now(), done: make(chan struct{})}
		if last != nil && last.err != nil {
			next.failures = last.failures + 1
		}
		d.discoveries[id] = next
		go d.run(id, next)
	}
}

// awaitDiscoveries waits until the first attempts for ids have ended or had their time.
func (d *directory) awaitDiscoveries(ctx context.Context, ids []string, patience time.Duration) {
	for _, id := range ids {
		d.mu.Lock()
		attempt := d.discoveries[id]
		d.mu.Unlock()
		if attempt != nil && attempt.failures == 0 {
			waitUntil(ctx, attempt.done, attempt.started.Add(patience))
		}
	}
}

func (d *directory) run(id string, attempt *discovery) {
	defer close(attempt.done)
	unstored, err := d.fetchListing(id)
	if d.ctx.Err() != nil {
		return
	}
	if _, hasOld := d.host.StoredListing(id); err != nil && attempt.failures == 0 && !hasOld {
		d.opts.Caller.Warn(fmt.Sprintf("not serving %s: %s", id, describe(err)))
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	attempt.ended, attempt.revision = time.Now(), d.host.Revision()
	attempt.unstored, attempt.err = unstored, err
	if unstored != nil || d.revision != attempt.revision {
		d.reload()
	}
}

// fetchListing lists a connection, which makes the host store the listing. It returns
// the listing only if that failed, as in a read-only agent directory.
func (d *directory) fetchListing(id string) (unstored *host.Listing, err error) {
	defer d.lockDiscovery(id)()
	if listing, stored := d.host.StoredListing(id); stored && !listing.Stale {
		return nil, nil // Another process was quicker.
	}
	defer d.takeStartSlot()()
	defer d.idle.closeUnlessUsed(id)

	info, err := d.handshake(d.ctx, id)
	if err != nil {
		return nil, err
	}
	tools, err := daemon.Do(d.ctx, d.client, bridge.Tools, bridge.Params{Connection: id}, nil)
	if err != nil {
		return nil, err
	}
	if _, stored := d.host.StoredListing(id); stored {
		return nil, nil
	}
	return &host.Listing{Connection: id, Tools: tools, Info: info}, nil
}

// handshake opens a connection, and refuses it if it leads back to this server.
func (d *directory) handshake(ctx context.Context, id string) (*host.ServerInfo, error) {
	info, err := daemon.Do(ctx, d.client, bridge.Info, bridge.Params{Connection: id}, nil)
	if err != nil {
		return nil, unsent{err}
	}
	if d.identity.matches(info) {
		d.host.Reload(id)
		return nil, refusef(host.CodeNotFound, "%s is this same server, which never serves itself", id)
	}
	return info, nil
}

func (d *directory) takeStartSlot() (release func()) {
	d.starting <- struct{}{}
	release = sync.OnceFunc(func() { <-d.starting })
	time.AfterFunc(startSlot, release)
	return release
}

func waitUntil(ctx context.Context, done <-chan struct{}, deadline time.Time) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// An idleCloser stops the servers that were listed and never used. A server that
// has been used stays, since it may hold a client's state.
type idleCloser struct {
	close func(id string)

	mu   sync.Mutex
	used map[string]bool
}

func (c *idleCloser) keep(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used == nil {
		c.used = map[string]bool{}
	}
	c.used[id] = true
}

func (c *idleCloser) closeUnlessUsed(id string) {
	time.AfterFunc(unusedLifetime, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.used[id] {
			c.close(id)
		}
	})
}
