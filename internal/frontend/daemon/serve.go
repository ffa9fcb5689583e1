package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"slices"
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
	_ = json.Unmarshal([]byte(os.Getenv(kindVariable)), &s.kind) // Without it there is no lock either.
	lock, listener, err := system.TakeOver(s.address() + lockFile)
	if lock == nil {
		return &host.Error{Code: host.CodeUsage, Message: "this command is not for use by hand", Hint: `Run "prime mcp session start".`}
	}
	defer release(s.address(), lock) // A successor starts only when our servers have ended.
	if err != nil {
		return err
	}
	h = h.For(host.Caller{Sharing: host.Sharing{StateDir: s.stateDir(), IsSession: true}})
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

	// witness is a process that could still reach a sandboxed session.
	witness int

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
	// A command finds only its own kind of session, but any program can open the socket.
	refusal := d.session.kind.Confinement.CheckPeer(conn)
	if refusal == nil && !d.admit(conn) {
		return
	}
	defer d.leave(conn)
	server := bridge.Server{Host: d.host, Refusal: refusal, Extra: map[string]func() any{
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

// check ends a session that has nothing under way and is idle, or that no command can find any more.
func (d *daemon) check() {
	reachable := d.reachable()
	d.mu.Lock()
	defer d.mu.Unlock()
	open := d.host.OpenConnections()
	// A server may still be at a call that its command has given up.
	if len(d.clients) > 0 || slices.ContainsFunc(open, func(c host.OpenConnection) bool { return c.Calls > 0 }) {
		return
	}
	unused := time.Since(d.idleSince)
	empty := !d.byUser && unused >= emptyIdle && len(open) == 0
	if unused >= d.idle || empty || !reachable {
		d.end()
	}
}

func (d *daemon) reachable() bool {
	if confinement := d.session.kind.Confinement; confinement.Sandboxed {
		// Some agents make a sandbox for each command, whose sessions would pile up.
		if d.witness = confinement.Witness(d.witness); d.witness == 0 {
			return false
		}
	}
	_, err := os.Stat(d.session.address())
	return err == nil && !d.session.outdated()
}

// disconnectAll hangs up before anything is cancelled. A command then reports
// that its call's outcome is unknown, and not that its own user interrupted it.
func (d *daemon) disconnectAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lock.Held() {
		unlink(d.session.address())
	}
	system.StopListening(d.listener)
	for conn := range d.clients {
		conn.Close()
	}
}
