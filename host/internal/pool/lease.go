package pool

import (
	"context"
	"slices"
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
	// Forgotten retires it, as the server has ended its session.
	Forgotten
	// Crashed retires it, and delays the next start if it keeps happening.
	Crashed
	// HelperCrashed only delays the next start. The connection may still work.
	HelperCrashed
)

// Replaces reports whether the connection has to wait for an earlier copy to close.
func (l *Lease[C]) Replaces() bool {
	return slices.ContainsFunc(l.member.replaces, func(closed <-chan struct{}) bool { return !isClosed(closed) })
}

// AwaitTurn returns once the copies that the connection replaces have closed.
func (l *Lease[C]) AwaitTurn(ctx context.Context) error { return l.member.awaitTurn(ctx) }

// Hold keeps the connection open, beyond the lease, for as long as watch runs.
// watch's context ends if the connection is dropped.
func (l *Lease[C]) Hold(watch func(context.Context) Outcome) {
	hold := &Lease[C]{pool: l.pool, member: l.member, began: time.Now()}
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	l.member.leases[hold] = true
	go func() { hold.Release(watch(l.member.holds)) }()
}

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
	if l.told {
		m.told = true
	}
	switch {
	case m.retired != "", outcome == Crashed:
		p.retire(m, Exited)
	case outcome == Lost:
		p.retire(m, Unfit)
	case outcome == Forgotten:
		p.retire(m, Forgot)
	}
}
