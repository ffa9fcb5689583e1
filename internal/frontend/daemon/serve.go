package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

// What [Session.Start] passes to the new process.
const (
	lockFD     = 3
	listenerFD = 4
)

// Serve is the life of the process that [Session.Start] started. It returns,
// with h closed, when ctx ends, when it is stopped, or after idle with no client.
func (s *Session) Serve(ctx context.Context, h *host.Host, idle time.Duration) error {
	lock, listener, err := s.inherit()
	if err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	now := time.Now().UnixMilli()
	d := &daemon{host: h, executable: executable, idle: idle, clients: map[net.Conn]bool{}}
	d.report = report{Build: buildOf(executable), Status: Status{
		Name: s.Name, Running: true, PID: os.Getpid(), Socket: listener.Addr().String(), Version: host.Version,
		StartedAt: now, IdleSince: now, IdleTimeoutMs: idle.Milliseconds(),
	}}
	d.withdraw = sync.OnceFunc(func() {
		s.unlink()
		listener.Close()
		lock.Close()
	})
	ctx, d.end = context.WithCancel(ctx)
	d.timer = time.AfterFunc(idle, d.endIfIdle)

	go d.accept(listener)
	<-ctx.Done()
	d.withdraw()
	d.dismiss()
	return h.Close()
}

func (s *Session) inherit() (*os.File, net.Listener, error) {
	var passed, wanted syscall.Stat_t
	if syscall.Fstat(lockFD, &passed) != nil || syscall.Stat(s.lockPath(), &wanted) != nil || passed.Dev != wanted.Dev || passed.Ino != wanted.Ino {
		return nil, nil, &host.Error{Code: host.CodeUsage, Message: "this command is not for use by hand", Hint: `Run "prime mcp session start".`}
	}
	syscall.CloseOnExec(lockFD) // A server must not keep the lock after we are gone.
	socket := os.NewFile(listenerFD, "listener")
	defer socket.Close()
	listener, err := net.FileListener(socket)
	return os.NewFile(lockFD, s.lockPath()), listener, err
}

// A daemon is a running session.
type daemon struct {
	host       *host.Host
	executable string
	idle       time.Duration
	// withdraw takes no more clients, and leaves the name to a successor.
	withdraw func()
	end      context.CancelFunc

	mu     sync.Mutex
	report report
	// clients are the commands that use the session, as opposed to asking about it.
	clients map[net.Conn]bool
	timer   *time.Timer
	// retired is set once it only waits for its clients to leave.
	retired bool
}

func (d *daemon) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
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
		Extra: map[string]func() any{statusMethod: d.status, stopMethod: d.stop},
	}
	server.Serve(context.Background(), conn, conn)
	conn.Close()
	d.leave(conn)
}

func (d *daemon) status() any {
	d.mu.Lock()
	defer d.mu.Unlock()
	r := d.report
	if r.Clients = len(d.clients); r.Clients > 0 {
		r.IdleSince = 0
	}
	return r
}

// stop may end the process before its reply is written. The hang-up is the answer.
func (d *daemon) stop() any {
	d.end()
	return struct{}{}
}

// admit lets in a command of this very build, and anyone who names none.
func (d *daemon) admit(conn net.Conn, build string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case build == "":
		return nil
	case d.retired:
		return errors.New("it is ending")
	case build == d.report.Build:
		d.clients[conn] = true
		return nil
	case buildOf(d.executable) == d.report.Build:
		return fmt.Errorf("it was started by another copy of prime, %s", d.executable)
	}
	d.retired = true
	d.withdraw()
	return errors.New("prime has been replaced since it started, so it is ending")
}

func (d *daemon) leave(conn net.Conn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.clients[conn] {
		delete(d.clients, conn)
		d.report.IdleSince = time.Now().UnixMilli()
		d.timer.Reset(d.idle)
	}
	if d.retired && len(d.clients) == 0 {
		d.end()
	}
}

func (d *daemon) endIfIdle() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.clients) == 0 {
		d.retired = true
		d.end()
	}
}

// dismiss hangs up before anything is cancelled. A command then reports that
// its call's outcome is unknown, and not that its own user interrupted it.
func (d *daemon) dismiss() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.retired = true
	for conn := range d.clients {
		conn.Close()
	}
}
