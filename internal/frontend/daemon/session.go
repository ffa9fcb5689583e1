// Package daemon keeps connections open between commands. A session is a
// process that serves the bridge protocol on a Unix socket, and a [Client] runs
// each operation either there or in its own host.
//
// The socket is in a private temporary directory, since its path has to be
// short. A symbolic link in the agent directory leads to it, so every caller
// finds it, and finding that there is none takes one system call.
package daemon

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// NameVariable names the session that a command belongs to.
const NameVariable = "PRIME_MCP_SESSION"

const defaultName = "default"

// A Session is the place where one session may be running.
type Session struct {
	Name     string
	agentDir string
	// link leads to the socket. The session's other files are beside it.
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

// markerPath is a file that exists if the session started by itself. It lets a
// command that has no use for such a session leave it alone.
func (s *Session) markerPath() string { return s.link + ".auto" }

func (s *Session) automatic() bool {
	_, err := os.Lstat(s.markerPath())
	return err == nil
}

func (s *Session) setAutomatic(automatic bool) error {
	if automatic {
		return os.WriteFile(s.markerPath(), nil, 0o600)
	}
	if err := os.Remove(s.markerPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// startedByUser reports whether there may be a session that serves every connection.
func (s *Session) startedByUser() bool {
	_, err := os.Lstat(s.link)
	return err == nil && !s.automatic()
}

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
	if err := lockExclusive(file); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// locked reports whether a live process holds the lock. It writes nothing.
func (s *Session) locked() bool {
	file, err := os.Open(s.lockPath())
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(lockShared(file), errLocked)
}

// holder is the process that the lock names, or zero.
func (s *Session) holder() int {
	text, _ := os.ReadFile(s.lockPath())
	pid, _ := strconv.Atoi(string(text))
	return pid
}

// buildOf tells one program file from another without reading it. It is "gone"
// if there is none.
func buildOf(executable string) string {
	info, err := os.Stat(executable)
	if err != nil {
		return "gone"
	}
	return fileIdentity(info)
}

func ownBuild() string {
	executable, _ := os.Executable() // A host cannot be made without it.
	return buildOf(executable)
}
