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

	"github.com/prime-mcp/prime/internal/base/system"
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
		return os.WriteFile(s.markerPath(), nil, system.Private)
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

// lock takes the right to be this session.
func (s *Session) lock() (*system.Lock, error) {
	if err := system.MakePrivateDir(filepath.Dir(s.link)); err != nil {
		return nil, err
	}
	return system.TryLock(s.lockPath())
}

func (s *Session) locked() bool { return system.IsLocked(s.lockPath()) }

// buildOf tells one program file from another without reading it. It is "gone"
// if there is none.
func buildOf(executable string) string {
	info, err := os.Stat(executable)
	if err != nil {
		return "gone"
	}
	return system.FileIdentity(info)
}

func ownBuild() string {
	executable, _ := os.Executable() // A host cannot be made without it.
	return buildOf(executable)
}
