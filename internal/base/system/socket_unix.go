//go:build unix

package system

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A private socket has a directory of its own, in a temporary one if its path would be too long.
// Its name is a symbolic link that leads there.
const socketDirPrefix, socketFile = "prime-session-", "session"

// tempRoots returns the places for a temporary directory, the best first. Each
// leaves room for a socket whose path below it is as long as example.
func tempRoots(example string) []string {
	const maxSocketPath = 103 // on macOS; Linux allows four bytes more
	if dir := os.TempDir(); filepath.IsAbs(dir) && len(filepath.Join(dir, example)) <= maxSocketPath {
		return []string{dir, "/tmp"}
	}
	return []string{"/tmp"}
}

// ListenPrivate makes a socket that only this user can reach, and gives it a name,
// which is a path where nothing is yet.
func ListenPrivate(name string) (listener net.Listener, err error) {
	const example = socketDirPrefix + "4294967295/" + socketFile
	// Beside its name, no program that cleans temporary files finds it.
	for _, root := range append([]string{filepath.Dir(name)}, tempRoots(example)...) {
		if listener, err = listenIn(root, name); err == nil {
			break
		}
	}
	return listener, err
}

func listenIn(root, name string) (net.Listener, error) {
	dir, err := os.MkdirTemp(root, socketDirPrefix)
	if err != nil {
		return nil, err
	}
	socket := filepath.Join(dir, socketFile)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		removeSocket(socket)
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err = cmp.Or(checkPrivate(dir, os.Geteuid()), os.Chmod(socket, Private)); err == nil {
		err = os.Symlink(socket, name)
	}
	if err != nil {
		StopListening(listener)
		return nil, err
	}
	return listener, nil
}

// DialPrivate connects to the socket of that name, once it knows that no other user
// can be listening. It fails with [ErrNoListener] if nobody is.
func DialPrivate(name string) (net.Conn, error) {
	socket, err := os.Readlink(name)
	if err != nil {
		return nil, ErrNoListener
	}
	err = checkPrivate(filepath.Dir(socket), os.Geteuid())
	var conn net.Conn
	if err == nil {
		conn, err = net.Dial("unix", socket)
	}
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoListener
	}
	return conn, err
}

// StopListening closes a private listener and removes its socket. The name may be a successor's by now, and stays.
func StopListening(listener net.Listener) {
	listener.Close()
	removeSocket(listener.Addr().String())
}

// RemovePrivateSocket removes a name and its socket. Whatever stays behind is harmless.
func RemovePrivateSocket(name string) {
	socket, _ := os.Readlink(name)
	_ = os.Remove(name)
	removeSocket(socket)
}

// removeSocket removes a socket and its directory, if they are ours.
func removeSocket(socket string) {
	dir := filepath.Dir(socket)
	if strings.HasPrefix(filepath.Base(dir), socketDirPrefix) && checkPrivate(dir, os.Geteuid()) == nil {
		_ = os.Remove(filepath.Join(dir, socketFile))
		_ = os.Remove(dir)
	}
}
