package pool

import (
	"context"
	"time"
)

// An Outcome is what one use showed of a connection.
type Outcome int

// The outcomes.
const (
	// Inconclusive changes nothing.
	Inconclusive Outcome = iota
	// Served ends a run of crashes.
	Served
	// Lost retires the connection.
	Lost
	// Crashed retires it, and delays the next start if it keeps happening.
	Crashed
	// HelperCrashed only delays the next start. The connection may still work.
	HelperCrashed
)

// Wait returns once the connection has opened or failed to.
func (l *Lease[C]) Wait(ctx context.Context) error {
	l.member.start()
	select {
	case <-l.member.opened:
		return l.member.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// BusySince reports whether a use that began before t is still going on.
func (l *Lease[C]) BusySince(t time.Time) bool {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	for other := range l.member.leases {
		if other != l && other.began.Before(t) {
			return true
		}
	}
	return false
}

// Release ends the lease.
func (l *Lease[C]) Release(outcome Outcome) {
	p, m := l.pool, l.member
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(m.leases, l)
	m.lastUsed = time.Now()
	switch {
	case outcome == Served:
		delete(p.crashes, m.key)
	case (outcome == Crashed || outcome == HelperCrashed) && !m.crashed:
		m.crashed = true // However many calls it fails, it is one crash.
		p.crashes[m.key] = p.crashes[m.key].Add()
	}
	if m.retired || outcome == Lost || outcome == Crashed {
		p.retire(m)
	}
}
