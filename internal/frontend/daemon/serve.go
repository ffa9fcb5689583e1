package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	if err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	now := time.Now()
	d := &daemon{
		session: s, host: h, lock: lock, executable: executable, build: buildOf(executable), started: now,
		listener: listener, automatic: s.automatic(), idle: idle, idleSince: now, clients: map[net.Conn]bool{},
	}
	ctx, d.end = context.WithCancel(ctx)
	go d.accept(listener)

	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			d.check()
		case <-ctx.Done():
			d.disconnectAll()
			return h.Close()
		}
	}
}

// A daemon is a running session.
type daemon struct {
	session    *Session
	host       *host.Host
	lock       *system.Lock
	executable string
	build      string
	started    time.Time
	end        context.CancelFunc

	mu        sync.Mutex
	listener  net.Listener
	automatic bool
	idle      time.Duration
	idleSince time.Time
	// clients are the commands that use the session, as opposed to asking about it.
	clients map[net.Conn]bool
	// retired is set once it only waits for its clients to leave.
	retired bool
}

func (d *daemon) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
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
	server := bridge.Server{
		Host:  d.host,
		Admit: func(build string) error { return d.admit(conn, build) },
		Extra: map[string]func(json.RawMessage) (any, error){statusMethod: d.status, stopMethod: d.stop, adoptMethod: d.adopt},
	}
	server.Serve(context.Background(), conn, conn)
	conn.Close()
	d.leave(conn)
}

func (d *daemon) status(json.RawMessage) (any, error) {
	open := append([]host.OpenConnection{}, d.host.OpenConnections()...)
	d.mu.Lock()
	defer d.mu.Unlock()
	status := Status{
		Name: d.session.Name, Running: true, PID: os.Getpid(), Socket: d.listener.Addr().String(), Version: host.Version,
		StartedAt: d.started.UnixMilli(), IdleTimeoutMs: d.idle.Milliseconds(), Clients: len(d.clients),
		Automatic: d.automatic, Connections: open,
	}
	if status.Clients == 0 {
		status.IdleSince = d.idleSince.UnixMilli()
	}
	return report{status, d.build}, nil
}

// stop may end the process before its reply is written. The hang-up is the answer.
func (d *daemon) stop(json.RawMessage) (any, error) {
	d.end()
	return struct{}{}, nil
}

// adopt makes the session one that the user started.
func (d *daemon) adopt(arguments json.RawMessage) (any, error) {
	var a adoption
	if json.Unmarshal(arguments, &a) != nil || a.IdleTimeoutMs <= 0 {
		return nil, &host.Error{Code: host.CodeUsage, Message: adoptMethod + " needs params.arguments.idleTimeoutMs"}
	}
	if err := d.serveAll(time.Duration(a.IdleTimeoutMs) * time.Millisecond); err != nil {
		return nil, err
	}
	return d.status(nil)
}

func (d *daemon) serveAll(idle time.Duration) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.retired {
		return errEnding
	}
	if err := d.session.setAutomatic(false); err != nil {
		return err
	}
	d.automatic, d.idle, d.idleSince = false, idle, time.Now()
	return nil
}

var errEnding = errors.New("it is ending")

// admit lets in a command of this very build, and anyone who names none.
func (d *daemon) admit(conn net.Conn, build string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case build == "":
		return nil
	case d.retired:
		return errEnding
	case buildOf(d.executable) != d.build:
		// Its plugins would now come from the new program.
		d.retire()
		return errors.New("prime has been replaced since it started, so it is ending")
	case build != d.build:
		return fmt.Errorf("it was started by another copy of prime, %s", d.executable)
	}
	d.clients[conn] = true
	return nil
}

func (d *daemon) leave(conn net.Conn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.clients[conn] {
		delete(d.clients, conn)
		d.idleSince = time.Now()
	}
	if d.retired && len(d.clients) == 0 {
		d.end()
	}
}

// check ends a session that is idle, or that no command can find any more.
func (d *daemon) check() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.retired && (d.expired() || !d.lock.Held() || d.repairSocket() != nil) {
		d.retire()
	}
	if d.retired && len(d.clients) == 0 {
		d.end()
	}
}

func (d *daemon) expired() bool {
	if len(d.clients) > 0 {
		return false
	}
	unused := time.Since(d.idleSince)
	return unused >= d.idle || (d.automatic && unused >= emptyIdle && len(d.host.OpenConnections()) == 0)
}

// repairSocket listens again if the socket or its link has been deleted, as by
// a program that cleans $TMPDIR.
func (d *daemon) repairSocket() error {
	if _, err := os.Stat(d.session.link); err == nil {
		return nil
	}
	listener, err := system.ListenPrivate(d.session.link)
	if err != nil {
		return err
	}
	system.StopListening(d.listener)
	d.listener = listener
	go d.accept(listener)
	return nil
}

// retire takes no more clients, and leaves the name to a successor. d.mu must be held.
func (d *daemon) retire() {
	if d.retired {
		return
	}
	d.retired = true
	if d.lock.Held() {
		d.session.unlink()
	}
	system.StopListening(d.listener)
	d.lock.Release()
}

// disconnectAll hangs up before anything is cancelled. A command then reports
// that its call's outcome is unknown, and not that its own user interrupted it.
func (d *daemon) disconnectAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.retire()
	for conn := range d.clients {
		conn.Close()
	}
}
