package system

import (
	"net"
	"syscall"
)

// CheckAddresses makes dialer ask check about each address that a name resolves
// to, just before it connects there.
func CheckAddresses(dialer *net.Dialer, check func(address string) error) {
	dialer.Control = func(_, address string, _ syscall.RawConn) error { return check(address) }
}
