// Package daemon keeps connections warm between commands. A session is a
// process that serves the bridge protocol on a Unix socket.
//
// The socket is in a private temporary directory, since its path has to be
// short. A symbolic link in the agent directory leads to it, so every caller
// finds it, and finding that there is none takes one system call.
package daemon

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// NameVariable names the session that a command belongs to.
const NameVariable = "PRIME_MCP_SESSION"

const (
	defaultName = "default"
	socketName  = "session"
	dirPrefix   = "prime-session-"
)

// A Session is the place where one session may be running.
type Session struct {
	Name     string
	agentDir string
	// link leads to the socket. The lock and the log are beside it.
	link string
}

// Named returns a session of the agent directory. Any text is a name, and the
// empty one is "default".
func Named(agentDir, name string) *Session {
	if name == "" {
		name = defaultName
	}
	file := defaultName
	if name != defaultName {
		sum := sha256.Sum256([]byte(name))
		file = hex.EncodeToString(sum[:12])
	}
	return &Session{Name: name, agentDir: agentDir, link: filepath.Join(agentDir, "mcp-host", "sessions", file)}
}

func (s *Session) lockPath() string { return s.link + ".lock" }
func (s *Session) logPath() string  { return s.link + ".log" }

var errNotRunning = errors.New("no session is running")

// dial connects, having checked that no other user can be listening: a caller
// sends its whole environment.
func (s *Session) dial() (net.Conn, error) {
	socket, err := os.Readlink(s.link)
	if err != nil {
		return nil, errNotRunning
	}
	var conn net.Conn
	if err = checkPrivate(filepath.Dir(socket), os.Geteuid()); err == nil {
		conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, errNotRunning
	}
	return conn, err
}

func checkPrivate(dir string, user int) error {
	info, err := os.Lstat(dir)
	switch {
	case err != nil:
		return err
	case !filepath.IsAbs(dir) || !info.IsDir():
		return fmt.Errorf("%s is not a private directory", dir)
	case int(info.Sys().(*syscall.Stat_t).Uid) != user:
		return fmt.Errorf("%s belongs to another user", dir)
	case info.Mode().Perm()&0o077 != 0:
		return fmt.Errorf("%s is open to other users (mode %04o)", dir, info.Mode().Perm())
	}
	return nil
}

// buildOf tells one program file from another without reading it. It is "gone"
// if there is none.
func buildOf(executable string) string {
	info, err := os.Stat(executable)
	if err != nil {
		return "gone"
	}
	return fmt.Sprintf("%x-%x-%x", info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano())
}

func ownBuild() string {
	executable, _ := os.Executable() // A host cannot be made without it.
	return buildOf(executable)
}
