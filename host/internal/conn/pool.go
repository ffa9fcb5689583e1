package conn

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host/internal/backoff"
	"github.com/prime-mcp/prime/host/internal/credential"
	"github.com/prime-mcp/prime/sdk"
)

// maxCallers bounds the links that a shared pool keeps for one connection.
const maxCallers = 8

// ErrClosed is returned by a pool that has been closed.
var ErrClosed = errors.New("the host is closed")

// A Key says which link will do.
type Key struct {
	ID string
	// Settings and Caller are fingerprints. A change of either needs a new link.
	Settings, Caller string
}

// A Pool opens links when they are needed, and reuses them.
type Pool struct {
	// Shared keeps the links of different callers side by side. Otherwise the
	// newest caller's replaces the others.
	Shared bool

	mu      sync.Mutex
	current map[string][]*Link
	all     map[*Link]bool // those not yet closing, retired or not
	crashes map[Key]backoff.Crashes
	closed  bool
	closing sync.WaitGroup
}

// A Lease is the use of a link. The link stays open until it is released.
type Lease struct {
	*Link
	// Reused is set if the link was open before it was asked for.
	Reused bool
	pool   *Pool
}

// Acquire returns an open link for key. If it fails after a link was tried,
// the lease still tells which grant was used, but must not be released.
func (p *Pool) Acquire(ctx context.Context, key Key, spec func() Spec) (Lease, error) {
	for {
		if err := ctx.Err(); err != nil {
			return Lease{}, err
		}
		lease, err := p.join(key, spec)
		if err != nil {
			return lease, err
		}
		select {
		case <-lease.opened:
			err = lease.err
		case <-ctx.Done():
			err = ctx.Err()
		}
		outdated := false
		if err == nil && lease.Reused {
			outdated, err = lease.outdated(ctx)
		}
		if err == nil && !outdated {
			return lease, nil
		}
		p.release(lease.Link, outdated, err)
		if err != nil {
			return lease, err
		}
	}
}

func (p *Pool) join(key Key, spec func() Spec) (Lease, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return Lease{}, ErrClosed
	}
	if p.all == nil {
		p.current, p.all, p.crashes = map[string][]*Link{}, map[*Link]bool{}, map[Key]backoff.Crashes{}
	}
	lease := Lease{pool: p}
	for _, l := range slices.Clone(p.current[key.ID]) {
		switch {
		case l.ended():
			p.retire(l)
		case l.key == key:
			lease.Link, lease.Reused = l, true
		case l.key.Settings != key.Settings || !p.Shared:
			p.retire(l)
		}
	}
	if lease.Link == nil {
		if links := p.current[key.ID]; len(links) >= maxCallers {
			p.retire(slices.MinFunc(links, func(a, b *Link) int { return a.lastUsed.Compare(b.lastUsed) }))
		}
		lease.Link = open(spec(), p.crashes[key].Delay())
		lease.key = key
		p.current[key.ID], p.all[lease.Link] = append(p.current[key.ID], lease.Link), true
		go p.watch(lease.Link)
	}
	lease.users++
	lease.lastUsed = time.Now()
	return lease, nil
}

// watch clears away a link that ends by itself, without waiting for its next use.
func (p *Pool) watch(l *Link) {
	if <-l.opened; l.err == nil {
		<-l.session.Done()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retire(l)
}

// Release ends the lease. err is how the last use of it went.
func (l Lease) Release(err error) {
	l.pool.release(l.Link, Lost(err), err)
}

func (p *Pool) release(l *Link, retire bool, outcome error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e, ok := errors.AsType[*sdk.Error](outcome)
	if (ok && e.Kind == sdk.Closed || credential.Crashed(outcome)) && !l.crashed {
		l.crashed = true
		p.crashes[l.key] = p.crashes[l.key].Add()
	} else if outcome == nil && l.served.Load() {
		delete(p.crashes, l.key)
	}
	l.users--
	if retire || l.retired {
		p.retire(l)
	}
}

// retire takes a link out of use. It closes when its last call has finished.
func (p *Pool) retire(l *Link) {
	if !l.retired {
		l.retired = true
		p.current[l.key.ID] = slices.DeleteFunc(p.current[l.key.ID], func(other *Link) bool { return other == l })
	}
	if p.all[l] && (l.users == 0 || p.closed) {
		delete(p.all, l)
		p.closing.Go(l.close)
	}
}

// Drop retires the links of one connection, or of all if id is empty.
func (p *Pool) Drop(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.all {
		if id == "" || l.key.ID == id {
			p.retire(l)
		}
	}
}

// Close ends every link, with its calls, and waits for its processes.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.Drop("")
	p.closing.Wait()
}
