package system

import (
	"cmp"
	"fmt"
	"net"
	"unsafe"

	"golang.org/x/sys/windows"
)

// OwnConfinement returns this process's: its user, how far Windows trusts it,
// and whether it is elevated. It fails under a restricted token.
func OwnConfinement() (Confinement, error) { return confinementOf(windows.CurrentProcess()) }

func confinementOf(process windows.Handle) (Confinement, error) {
	var token windows.Token
	if err := windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token); err != nil {
		return Confinement{}, err
	}
	defer token.Close()
	buffer := make([]byte, 128) // room for the label, and for the SID that it points to
	label := (*windows.Tokenmandatorylabel)(unsafe.Pointer(&buffer[0]))
	levelErr := windows.GetTokenInformation(token, windows.TokenIntegrityLevel, &buffer[0], uint32(len(buffer)), new(uint32))
	user, userErr := token.GetTokenUser()
	if err := cmp.Or(levelErr, userErr); err != nil {
		return Confinement{}, err
	}
	if restricted, _ := token.IsRestricted(); restricted {
		// Two such tokens may allow quite different things.
		return Confinement{}, ErrOtherConfinement
	}
	return Confinement{ID: fmt.Sprint(user.User.Sid, label.Label.Sid, token.IsElevated())}, nil
}

// CheckPeer fails unless the client of a private socket has confinement c.
func (c Confinement) CheckPeer(conn net.Conn) error {
	raw, err := conn.(*pipeConn).SyscallConn()
	if err != nil {
		return err
	}
	var pid uint32 // It stays zero, which is no process, after a failure.
	_ = raw.Control(func(pipe uintptr) { _ = windows.GetNamedPipeClientProcessId(windows.Handle(pipe), &pid) })
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return ErrOtherConfinement
	}
	defer windows.CloseHandle(process) //nolint:errcheck // Nothing was written.
	if peer, err := confinementOf(process); err != nil || peer != c {
		return ErrOtherConfinement
	}
	return nil
}

// Witness is needed only for a confinement that is Sandboxed.
func (Confinement) Witness(int) int { return 0 }

// CheckReach has nothing to add, since a process's token shows all that confines it.
func CheckReach(int) error { return nil }
