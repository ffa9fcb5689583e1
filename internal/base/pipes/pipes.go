// Package pipes connects a host to its plugin over two inherited pipes. The
// sandboxes of coding agents deny Unix sockets, and allow pipes.
package pipes

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
)

const (
	// Network stands in the handshake line where "unix" would.
	Network = "pipes"
	// Variable names the descriptor that the plugin reads, and the one it writes.
	Variable = "PRIME_PLUGIN_PIPES"
)

// A Conn is one end of the link.
type Conn struct {
	in, out *os.File
	growth  system.PipeGrowth
}

// New returns both ends of a new link.
func New() (host, plugin *Conn, err error) {
	hostOut, pluginIn, err := system.PipeToChild()
	if err != nil {
		return nil, nil, err
	}
	hostIn, pluginOut, err := system.PipeFromChild()
	if err != nil {
		return nil, nil, errors.Join(err, pluginIn.Close(), hostOut.Close())
	}
	return &Conn{in: hostIn, out: hostOut}, &Conn{in: pluginIn, out: pluginOut}, nil
}

// Offer gives this end to cmd, whose Env must be set.
func (c *Conn) Offer(cmd *exec.Cmd) {
	cmd.Env = append(cmd.Env, Variable+"="+system.PassPipes(cmd, c.in, c.out))
}

// Inherited returns the end that the host offered this process. There is none
// behind a wrapper that closed the descriptors.
func Inherited() (conn *Conn, ok bool) {
	in, out, ok := system.InheritedPipes(os.Getenv(Variable))
	_ = os.Unsetenv(Variable) // It would mislead our children.
	return &Conn{in: in, out: out}, ok
}

func (c *Conn) Read(p []byte) (int, error) { return c.in.Read(p) }

func (c *Conn) Write(p []byte) (int, error) {
	c.growth.Note(c.out, len(p))
	return c.out.Write(p)
}

// Close closes both pipes.
func (c *Conn) Close() error { return errors.Join(c.in.Close(), c.out.Close()) }

// LocalAddr implements [net.Conn].
func (*Conn) LocalAddr() net.Addr { return Addr{} }

// RemoteAddr implements [net.Conn].
func (*Conn) RemoteAddr() net.Addr { return Addr{} }

// SetDeadline implements [net.Conn].
func (c *Conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// SetReadDeadline implements [net.Conn].
func (c *Conn) SetReadDeadline(t time.Time) error { return c.in.SetReadDeadline(t) }

// SetWriteDeadline implements [net.Conn].
func (c *Conn) SetWriteDeadline(t time.Time) error { return c.out.SetWriteDeadline(t) }

// Addr is the address of either end.
type Addr struct{}

// Network implements [net.Addr].
func (Addr) Network() string { return Network }

func (Addr) String() string { return "inherited" }

// Listener returns a listener that accepts c and then waits to be closed.
func (c *Conn) Listener() net.Listener {
	pending := make(chan net.Conn, 1)
	pending <- c
	return &listener{pending: pending}
}

type listener struct {
	pending chan net.Conn
	closing sync.Once
}

func (l *listener) Accept() (net.Conn, error) {
	conn, ok := <-l.pending
	if !ok {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (l *listener) Close() error {
	l.closing.Do(func() { close(l.pending) })
	return nil
}

func (*listener) Addr() net.Addr { return Addr{} }
