// Package pool opens connections when they are needed, shares them, and closes
// each once it is of no more use and its last user has finished.
package pool

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host/internal/backoff"
)

const (
	// maxCopies bounds the copies of one connection in a shared pool.
	maxCopies = 8
	// sweepInterval is how long a connection can outlive its entry.
	sweepInterval = time.Second
)

// ErrClosed is returned by a pool that has been closed.
var ErrClosed = errors.New("the host is closed")

// A Conn is what a pool holds.
type Conn interface {
	// Open is called once, apart from any user, so that one who gives up does not
	// discard a slow start. ctx ends if the connection is closed meanwhile.
	Open(ctx context.Context) error
	// Done is closed when an open connection has ended by itself.
	Done() <-chan struct{}
	// Obsolete reports whether the connection's entry has gone or changed.
	Obsolete() bool
	// Close is called once, after Open has returned, even if that failed.
	Close()
}

// A Key says which connection will do.
type Key struct {
	ID string
	// Settings and Caller are fingerprints. A change of either needs a new connection.
	Settings, Caller string
	// Dir is the directory that the copy belongs to, or empty if it serves any.
	Dir string
	// Local is set for a program, which may hold a lock or a port. Its copy opens
	// only when the one that it replaces has closed.
	Local bool
}

// A Pool is safe for concurrent use. The zero value is ready.
type Pool[C Conn] struct {
	// Shared keeps the connections of different callers side by side. Otherwise
	// the newest caller's replaces the others.
	Shared bool

	mu sync.Mutex
	// members holds every connection that has yet to finish closing, by id.
	members map[string][]*member[C]
	crashes map[Key]backoff.Crashes
	// losses are the copies, by id, whose state is gone and whose next user has not been told.
	losses  map[string][]ending
	closed  bool
	sweeper *time.Timer
}

type member[C Conn] struct {
	conn  C
	key   Key
	start func()
	abort context.CancelFunc
	// holds ends when the connection is dropped.
	holds    context.Context
	endHolds context.CancelFunc
	// replaces are the copies that have to close before this one opens.
	replaces []<-chan struct{}
	// err is set before opened is closed.
	err            error
	opened, closed chan struct{}

	// The pool's mutex guards the rest.
	leases map[*Lease[C]]bool
	// retired is empty while it is in use. lost is what [Lease.Use] returns.
	retired, lost                 Reason
	used, told, closing, crashed  bool
	openedAt, firstUsed, lastUsed time.Time
}

// A Lease is one use of a connection, which stays open until the lease is released.
type Lease[C Conn] struct {
	Conn C
	// Reused is set if the connection was there before it was asked for.
	Reused bool
	// Others are the other callers' copies that a new connection has joined.
	Others []C

	pool   *Pool[C]
	member *member[C]
	began  time.Time
	told   bool
}

// Join leases the connection for key, and calls create if there is none. A new
// one starts to open at [Lease.Wait].
func (p *Pool[C]) Join(key Key, create func() C) (*Lease[C], error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, ErrClosed
	}
	lease := &Lease[C]{pool: p, began: time.Now()}
	for _, m := range p.members[key.ID] {
		if m.retired == "" && m.ended() {
			p.retire(m, Exited)
		}
		if m.retired == "" && m.key == key {
			lease.member, lease.Reused = m, true
		}
	}
	if lease.member == nil {
		others := p.makeRoom(key)
		lease.member = p.add(key, create())
		for _, m := range others {
			lease.Others = append(lease.Others, m.conn)
		}
	}
	lease.Conn = lease.member.conn
	lease.member.leases[lease], lease.member.lastUsed = true, lease.began
	return lease, nil
}

// makeRoom retires the copies that a new one for key replaces, and the one that
// was used longest ago if there are too many. It returns those of other callers.
func (p *Pool[C]) makeRoom(key Key) (others []*member[C]) {
	for _, m := range p.members[key.ID] {
		switch {
		case m.retired != "":
		case m.key.Settings != key.Settings, m.conn.Obsolete():
			p.retire(m, Changed)
		case !p.Shared:
			p.retire(m, Moved)
		default:
			others = append(others, m)
		}
	}
	if len(others) >= maxCopies {
		p.retire(slices.MinFunc(others, func(a, b *member[C]) int { return a.lastUsed.Compare(b.lastUsed) }), Crowded)
	}
	return others
}

func (p *Pool[C]) add(key Key, conn C) *member[C] {
	if p.members == nil {
		p.members, p.crashes, p.losses = map[string][]*member[C]{}, map[Key]backoff.Crashes{}, map[string][]ending{}
	}
	ctx, abort := context.WithCancel(context.Background())
	m := &member[C]{
		conn:     conn,
		key:      key,
		abort:    abort,
		opened:   make(chan struct{}),
		closed:   make(chan struct{}),
		leases:   map[*Lease[C]]bool{},
		openedAt: time.Now(),
	}
	m.holds, m.endHolds = context.WithCancel(ctx)
	for _, old := range p.members[key.ID] {
		// A call from another directory is no reason to wait, as it would not be in a shared pool.
		busyElsewhere := old.retired == Moved && !old.closing
		if key.Local && old.retired != "" && !busyElsewhere && (ending{old.key, old.retired}).replacedBy(key) {
			m.replaces = append(m.replaces, old.closed)
		}
	}
	delay := p.crashes[key].Delay()
	m.start = sync.OnceFunc(func() { go p.run(ctx, m, delay) })
	p.members[key.ID] = append(p.members[key.ID], m)
	if p.sweeper == nil {
		p.sweeper = time.AfterFunc(sweepInterval, p.sweep)
	}
	return m
}

// run opens a connection, and retires it as soon as it fails or ends.
func (p *Pool[C]) run(ctx context.Context, m *member[C], delay time.Duration) {
	_ = m.awaitTurn(ctx) // Open fails at once if ctx has ended.
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
	m.err = m.conn.Open(ctx)
	close(m.opened)
	if m.err == nil {
		select {
		case <-m.conn.Done():
		case <-ctx.Done():
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retire(m, Exited)
}

func (m *member[C]) awaitTurn(ctx context.Context) error {
	for _, closed := range m.replaces {
		select {
		case <-closed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// ended reports whether the connection failed to open, or has ended since.
func (m *member[C]) ended() bool {
	return isClosed(m.opened) && (m.err != nil || isClosed(m.conn.Done()))
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// retire takes a connection out of use. It closes when its last lease is released.
func (p *Pool[C]) retire(m *member[C], reason Reason) {
	if m.retired == "" {
		m.retired = reason
		p.noteLoss(m)
	}
	if m.closing || (len(m.leases) > 0 && !p.closed) {
		return
	}
	m.closing = true
	go func() {
		defer close(m.closed)
		m.abort()
		m.start()
		<-m.opened
		m.conn.Close()
		p.remove(m)
	}()
}

func (p *Pool[C]) remove(m *member[C]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	id := m.key.ID
	p.members[id] = slices.DeleteFunc(p.members[id], func(other *member[C]) bool { return other == m })
	if len(p.members[id]) == 0 {
		delete(p.members, id)
	}
}

// sweep retires the connections whose entries have gone. It runs only while there are any.
func (p *Pool[C]) sweep() {
	for _, m := range p.find("") {
		if m.conn.Obsolete() {
			p.mu.Lock()
			p.retire(m, Changed)
			p.mu.Unlock()
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.members) == 0 {
		p.sweeper = nil
	} else {
		p.sweeper.Reset(sweepInterval)
	}
}

// find returns the members of one id, or all if id is empty.
func (p *Pool[C]) find(id string) []*member[C] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if id != "" {
		return slices.Clone(p.members[id])
	}
	var all []*member[C]
	for _, members := range p.members {
		all = append(all, members...)
	}
	return all
}

// Drop retires the connections of one id, or all if id is empty, and ends their holds.
// The function that it returns waits until they have closed.
func (p *Pool[C]) Drop(id string) (wait func(context.Context) error) {
	dropped := p.find(id)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range dropped {
		p.retire(m, Restarted)
		m.endHolds()
	}
	return func(ctx context.Context) error {
		for _, m := range dropped {
			select {
			case <-m.closed:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	}
}

// Close closes every connection, in use or not, and waits for that.
func (p *Pool[C]) Close() {
	p.mu.Lock()
	p.closed = true
	if p.sweeper != nil {
		p.sweeper.Stop()
	}
	p.mu.Unlock()
	_ = p.Drop("")(context.Background()) // Only a context's end is an error.
}

// An Entry describes a connection that is open or opening.
type Entry[C Conn] struct {
	Conn               C
	Key                Key
	OpenedAt, LastUsed time.Time
	Users              int
}

// Entries returns the connections of one id, or all if id is empty.
func (p *Pool[C]) Entries(id string) (entries []Entry[C]) {
	members := p.find(id)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range members {
		if m.retired == "" {
			entries = append(entries, Entry[C]{m.conn, m.key, m.openedAt, m.lastUsed, len(m.leases)})
		}
	}
	return entries
}
