package system

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/windows"
)

// A private socket is a named pipe that only this user can open. All users share the names
// of pipes, so it has a random one. Its name for our callers is a file that holds that.

// acceptTime is how long a listener has to make room for the next client.
const acceptTime = 10 * time.Second

type pipeAddress string

func (pipeAddress) Network() string  { return "pipe" }
func (a pipeAddress) String() string { return string(a) }

// create makes an instance of the pipe, which serves one client.
func (a pipeAddress) create(flags uint32) (windows.Handle, error) {
	security, err := userOnly(notInherited)
	if err != nil {
		return 0, err
	}
	pipe, err := windows.CreateNamedPipe(windows.StringToUTF16Ptr(string(a)), flags|windows.PIPE_ACCESS_DUPLEX|windows.FILE_FLAG_OVERLAPPED,
		windows.PIPE_REJECT_REMOTE_CLIENTS, windows.PIPE_UNLIMITED_INSTANCES, pipeBuffer, pipeBuffer, 0, security)
	return pipe, os.NewSyscallError("CreateNamedPipe", err)
}

type pipeConn struct {
	*os.File
	address pipeAddress
}

func newPipeConn(pipe windows.Handle, address pipeAddress) *pipeConn {
	return &pipeConn{os.NewFile(uintptr(pipe), string(address)), address}
}

func (c *pipeConn) LocalAddr() net.Addr  { return c.address }
func (c *pipeConn) RemoteAddr() net.Addr { return c.address }

// A pipeListener always has an instance waiting, so that the name stays its own.
// go-winio's listener cannot be passed to another process.
type pipeListener struct {
	address pipeAddress
	closed  windows.Handle // an event
	closing sync.Once

	mu      sync.Mutex
	waiting windows.Handle // zero once closed
	// Windows writes to operation later, so it cannot be on a stack, which may move.
	operation windows.Overlapped
}

func newPipeListener(address pipeAddress, waiting windows.Handle) (net.Listener, error) {
	closed, err := windows.CreateEvent(nil, 1, 0, nil)
	if err != nil {
		_ = windows.CloseHandle(waiting)
		return nil, err
	}
	return &pipeListener{address: address, closed: closed, waiting: waiting}, nil
}

func (l *pipeListener) Addr() net.Addr { return l.address }

func (l *pipeListener) Accept() (net.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting == 0 {
		return nil, net.ErrClosed
	}
	if err := l.awaitClient(); err != nil {
		return nil, err
	}
	next, err := l.address.create(0)
	if err != nil {
		return nil, err
	}
	conn := newPipeConn(l.waiting, l.address)
	l.waiting = next
	return conn, nil
}

func (l *pipeListener) awaitClient() error {
	connected, err := windows.CreateEvent(nil, 1, 0, nil)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(connected) //nolint:errcheck // Nothing was written.
	operation := &l.operation
	*operation = windows.Overlapped{HEvent: connected}
	err = windows.ConnectNamedPipe(l.waiting, operation)
	if errors.Is(err, windows.ERROR_IO_PENDING) {
		first, _ := windows.WaitForMultipleObjects([]windows.Handle{connected, l.closed}, false, windows.INFINITE)
		if first != windows.WAIT_OBJECT_0 {
			_ = windows.CancelIoEx(l.waiting, operation)
		}
		err = windows.GetOverlappedResult(l.waiting, operation, new(uint32), true)
	}
	switch {
	case errors.Is(err, windows.ERROR_OPERATION_ABORTED):
		return net.ErrClosed
	case errors.Is(err, windows.ERROR_PIPE_CONNECTED), errors.Is(err, windows.ERROR_NO_DATA):
		return nil // The client came before we asked, and may have left.
	}
	return err
}

func (l *pipeListener) Close() (err error) {
	l.closing.Do(func() {
		_ = windows.SetEvent(l.closed)
		l.mu.Lock()
		defer l.mu.Unlock()
		err = errors.Join(windows.CloseHandle(l.waiting), windows.CloseHandle(l.closed))
		l.waiting = 0
	})
	return err
}

// ListenPrivate makes a socket that only this user can reach, and gives it a name,
// which is a path where nothing is yet.
func ListenPrivate(name string) (net.Listener, error) {
	address := pipeAddress(newPipeName())
	pipe, err := address.create(windows.FILE_FLAG_FIRST_PIPE_INSTANCE)
	if err != nil {
		return nil, err
	}
	if err := Replace(name, []byte(address), Private); err != nil {
		_ = windows.CloseHandle(pipe)
		return nil, err
	}
	return newPipeListener(address, pipe)
}

// DialPrivate connects to the socket of that name, once it knows that no other user
// can be listening. It fails with [ErrNoListener] if nobody is.
func DialPrivate(name string) (net.Conn, error) {
	text, _ := ReadFile(name)
	address, err := windows.UTF16PtrFromString(string(text))
	if err != nil || !strings.HasPrefix(string(text), pipePrefix) {
		return nil, ErrNoListener
	}
	// The listener may learn who we are, but not act as us.
	const flags = windows.FILE_FLAG_OVERLAPPED | windows.SECURITY_SQOS_PRESENT | windows.SECURITY_IDENTIFICATION
	for deadline := time.Now().Add(acceptTime); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		pipe, err := windows.CreateFile(address, windows.GENERIC_READ|windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING, flags, 0)
		switch {
		case errors.Is(err, windows.ERROR_PIPE_BUSY):
			continue
		case errors.Is(err, fs.ErrNotExist):
			return nil, ErrNoListener
		case err != nil:
			return nil, fmt.Errorf("%s: %w", text, err)
		case !isOurs(pipe):
			// Another user can take the name of a listener that was killed.
			_ = windows.CloseHandle(pipe)
			return nil, ErrNoListener
		}
		return newPipeConn(pipe, pipeAddress(text)), nil
	}
	return nil, os.ErrDeadlineExceeded
}

func isOurs(pipe windows.Handle) bool {
	descriptor, err := windows.GetSecurityInfo(pipe, windows.SE_KERNEL_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return false
	}
	owner, _, _ := descriptor.Owner()
	user, _ := currentUser()
	return owner != nil && user != nil && owner.Equals(user)
}

// StopListening closes a private listener. The name may be a successor's by now, and stays.
func StopListening(listener net.Listener) { listener.Close() }

// RemovePrivateSocket removes a name. If it stays behind, it is harmless.
func RemovePrivateSocket(name string) { _ = Remove(name) }
