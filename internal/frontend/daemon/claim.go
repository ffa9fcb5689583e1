package daemon

import (
	"cmp"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// maxSocketPath is what fits on macOS; Linux allows four bytes more.
const maxSocketPath = 103

var errLocked = errors.New("the session's lock is held")

// lock takes the right to be this session, until every copy of the file is
// closed. The file is never removed, or two processes could lock two of them.
func (s *Session) lock() (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(s.link), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(s.lockPath(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = errLocked
		}
		return nil, err
	}
	return file, nil
}

// holder is the process that the lock names, or zero.
func (s *Session) holder() int {
	text, _ := os.ReadFile(s.lockPath())
	pid, _ := strconv.Atoi(string(text))
	return pid
}

// listen makes a new socket and points the link at it. The lock must be held.
func (s *Session) listen() (*os.File, error) {
	s.unlink()
	dir, err := os.MkdirTemp(socketParent(), dirPrefix)
	if err != nil {
		return nil, err
	}
	socket := filepath.Join(dir, socketName)
	if err := os.Symlink(socket, s.link); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	if err := cmp.Or(checkPrivate(dir, os.Geteuid()), os.Chmod(socket, 0o600)); err != nil {
		return nil, err
	}
	return listener.File()
}

func socketParent() string {
	const longest = "/" + dirPrefix + "4294967295/" + socketName
	if dir := os.TempDir(); filepath.IsAbs(dir) && len(dir+longest) <= maxSocketPath {
		return dir
	}
	return "/tmp"
}

// unlink removes the link, and what it leads to if that is ours. The lock must
// be held. Whatever stays behind is harmless, or makes the next listen fail.
func (s *Session) unlink() {
	socket, _ := os.Readlink(s.link)
	_ = os.Remove(s.link)
	dir := filepath.Dir(socket)
	if strings.HasPrefix(filepath.Base(dir), dirPrefix) && checkPrivate(dir, os.Geteuid()) == nil {
		_ = os.Remove(filepath.Join(dir, socketName))
		_ = os.Remove(dir)
	}
}
