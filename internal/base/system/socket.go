package system

import (
	"errors"
	"net"
	"syscall"
)

// ErrNoListener means that nobody serves on a private socket.
var ErrNoListener = errors.New("nobody is listening")

// CheckAddresses makes dialer ask check about each address that a name resolves
// to, just before it connects there.
func CheckAddresses(dialer *net.Dialer, check func(address string) error) {
	dialer.Control = func(_, address string, _ syscall.RawConn) error { return check(address) }
}
