package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	socketName = "session"
	dirPrefix  = "prime-session-"
	// maxSocketPath is what fits on macOS; Linux allows four bytes more.
	maxSocketPath = 103

	// repairTimeout is how long a session has to replace a socket that was deleted.
	repairTimeout = 3 * time.Second
	pollInterval  = 10 * time.Millisecond
)

var errNotRunning = errors.New("no session is running")

// dial connects to the session. If its socket was deleted, dial waits for the new one.
func (s *Session) dial(ctx context.Context) (net.Conn, error) {
	deadline := time.Now().Add(repairTimeout)
	for {
		socket, err := os.Readlink(s.link)
		if err != nil {
			return nil, errNotRunning
		}
		conn, err := dialPrivate(socket)
		missing := errors.Is(err, fs.ErrNotExist)
		switch {
		case nobodyListens(err), missing && !s.locked():
			return nil, errNotRunning
		case !missing:
			return conn, err
		case time.Now().After(deadline) || ctx.Err() != nil:
			return nil, fmt.Errorf("its socket %s is gone, or hidden by a sandbox", socket)
		}
		time.Sleep(pollInterval)
	}
}

// dialPrivate first checks that no other user can be listening, since a caller
// sends its whole environment.
func dialPrivate(socket string) (net.Conn, error) {
	if err := checkPrivate(filepath.Dir(socket), os.Geteuid()); err != nil {
		return nil, err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func checkPrivate(dir string, user int) error {
	info, err := os.Lstat(dir)
	switch {
	case err != nil:
		return err
	case !filepath.IsAbs(dir) || !info.IsDir():
		return fmt.Errorf("%s is not a private directory", dir)
	case owner(info) != user:
		return fmt.Errorf("%s belongs to another user", dir)
	case info.Mode().Perm()&0o077 != 0:
		return fmt.Errorf("%s is open to other users (mode %04o)", dir, info.Mode().Perm())
	}
	return nil
}

// listen makes a new socket, which takes the place of any earlier one. The lock must be held.
func (s *Session) listen() (*net.UnixListener, error) {
	dir, err := os.MkdirTemp(socketParent(), dirPrefix)
	if err != nil {
		return nil, err
	}
	socket := filepath.Join(dir, socketName)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		removeSocket(socket)
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	err = cmp.Or(checkPrivate(dir, os.Geteuid()), os.Chmod(socket, 0o600))
	if err == nil {
		err = s.relink(socket)
	}
	if err != nil {
		listener.Close()
		removeSocket(socket)
		return nil, err
	}
	return listener, nil
}

// relink replaces the link in one step, so a command never finds it missing.
func (s *Session) relink(socket string) error {
	earlier, _ := os.Readlink(s.link)
	draft := s.link + ".new"
	_ = os.Remove(draft)
	if err := os.Symlink(socket, draft); err != nil {
		return err
	}
	if err := os.Rename(draft, s.link); err != nil {
		return err
	}
	removeSocket(earlier)
	return nil
}

func socketParent() string {
	const longest = "/" + dirPrefix + "4294967295/" + socketName
	dir := os.TempDir()
	if _, err := os.Stat(dir); err != nil || !filepath.IsAbs(dir) || len(dir+longest) > maxSocketPath {
		return "/tmp"
	}
	return dir
}

// unlink removes the link and its socket. The lock must be held. Whatever stays
// behind is harmless.
func (s *Session) unlink() {
	socket, _ := os.Readlink(s.link)
	_ = os.Remove(s.link)
	_ = s.setAutomatic(false)
	removeSocket(socket)
}

// removeSocket removes a socket and its directory, if they are ours.
func removeSocket(socket string) {
	dir := filepath.Dir(socket)
	if strings.HasPrefix(filepath.Base(dir), dirPrefix) && checkPrivate(dir, os.Geteuid()) == nil {
		_ = os.Remove(filepath.Join(dir, socketName))
		_ = os.Remove(dir)
	}
}
