package daemon

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

const (
	// checkInterval is how often a session looks at its files and its idle time.
	checkInterval = 500 * time.Millisecond
	// emptyIdle ends a session that started by itself and has no connection to keep.
	emptyIdle = time.Minute
)

// Serve runs in the process that [Session.Start] started. It returns, with h
// closed, when ctx ends, when it is stopped, or after idle with no client.
func (s *Session) Serve(ctx context.Context, h *host.Host, idle time.Duration) error {
	lock, listener, err := system.TakeOver(s.lockPath())
	if lock == nil {
		return &host.Error{Code: host.CodeUsage, Message: "this command is not for use by hand", Hint: `Run "prime mcp session start".`}
	}
	defer lock.Release() // A successor starts only when our servers have ended.
	if err != nil {
		return err
	}
	now := time.Now()
	d := &daemon{session: s, host: h, lock: lock, listener: listener, started: now, idle: idle, idleSince: now, clients: map[net.Conn]bool{}}
	d.ctx, d.end = context.WithCancel(ctx)
	go d.accept()

	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			d.check()
		case <-d.ctx.Done():
			d.disconnectAll()
			return h.Close()
		}
	}
}

// A daemon is a running session.
type daemon struct {
	session  *Session
	host     *host.Host
	lock     *system.Lock
	listener net.Listener
	started  time.Time
	ctx      context.Context
	end      context.CancelFunc

	mu        sync.Mutex
	byUser    bool
	idle      time.Duration
	idleSince time.Time
	// clients are the commands that use the session, as opposed to asking about it.
	clients map[net.Conn]bool
}

func (d *daemon) accept() {
	for {
		conn, err := d.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(50 * time.Millisecond) // Out of descriptors, until a client leaves.
			continue
		}
		go d.serve(conn)
	}
}

func (d *daemon) serve(conn net.Conn) {
	defer conn.Close()
	if !d.admit(conn) {
		return
	}
	defer d.leave(conn)
	server := bridge.Server{Host: d.host, Extra: map[string]func() any{
		statusMethod: func() any { return d.status(conn) },
		// The process may end before the reply is written. The hang-up is the answer.
		stopMethod: func() any { d.end(); return struct{}{} },
	}}
	server.Serve(context.Background(), conn, conn)
}

func (d *daemon) admit(conn net.Conn) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.clients[conn] = true
	return d.ctx.Err() == nil
}

func (d *daemon) leave(conn net.Conn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.clients[conn] {
		delete(d.clients, conn)
		d.idleSince = time.Now()
	}
}

func (d *daemon) status(asker net.Conn) Status {
	open := append([]host.OpenConnection{}, d.host.OpenConnections()...)
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.clients, asker)
	if idle, byUser := d.session.order(); byUser && !d.byUser {
		d.byUser, d.idle, d.idleSince = true, idle, time.Now()
	}
	status := Status{
		Name: d.session.Name, Running: true, PID: os.Getpid(), Socket: d.listener.Addr().String(), Version: host.Version,
		StartedAt: d.started.UnixMilli(), IdleTimeoutMs: d.idle.Milliseconds(), Clients: len(d.clients),
		Automatic: !d.byUser, Outdated: d.session.outdated(), Connections: open,
	}
	if status.Clients == 0 {
		status.IdleSince = d.idleSince.UnixMilli()
	}
	return status
}

// check ends a session that has no client and is idle, or that no command can find any more.
func (d *daemon) check() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.clients) > 0 {
		return
	}
	unused := time.Since(d.idleSince)
	empty := !d.byUser && unused >= emptyIdle && len(d.host.OpenConnections()) == 0
	_, err := os.Stat(d.session.address)
	if unused >= d.idle || empty || err != nil || d.session.outdated() {
		d.end()
	}
}

// disconnectAll hangs up before anything is cancelled. A command then reports
// that its call's outcome is unknown, and not that its own user interrupted it.
func (d *daemon) disconnectAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lock.Held() {
		d.session.unlink()
	}
	system.StopListening(d.listener)
	for conn := range d.clients {
		conn.Close()
	}
}
