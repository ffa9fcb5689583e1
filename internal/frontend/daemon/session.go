// Package daemon keeps connections open between commands. A session is a
// process that serves the bridge protocol on a private socket, and a [Client]
// runs each operation either there or in its own host.
//
// Each build of prime has sessions of its own, so a command and its session
// never have to agree on anything.
package daemon

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

// NameVariable names the session that a command belongs to.
const NameVariable = "PRIME_MCP_SESSION"

// A Session is the place where one session may be running.
type Session struct {
	Name              string
	agentDir          string
	executable, build string
	// address is the name of its socket. Its other files are beside that.
	address string
}

// Named returns a session of the agent directory. Any text is a name, and the
// empty one is "default".
func Named(agentDir, name string) *Session {
	executable, _ := os.Executable() // A host cannot be made without it.
	return ofProgram(executable, agentDir, name)
}

func ofProgram(executable, agentDir, name string) *Session {
	s := &Session{Name: cmp.Or(name, "default"), agentDir: agentDir, executable: executable, build: buildOf(executable)}
	sum := sha256.Sum256([]byte(s.Name + "\x00" + s.build))
	s.address = filepath.Join(agentDir, "mcp-host", "sessions", hex.EncodeToString(sum[:12]))
	return s
}

// buildOf tells one program file from another without reading it.
func buildOf(executable string) string {
	info, err := os.Stat(executable)
	if err != nil {
		return ""
	}
	return system.FileIdentity(info)
}

// outdated reports whether the session's program has been replaced or removed.
func (s *Session) outdated() bool { return buildOf(s.executable) != s.build }

func (s *Session) lockPath() string { return s.address + ".lock" }
func (s *Session) logPath() string  { return s.address + ".log" }

// orderPath is a file that exists if the user asked for the session, which then
// serves every connection. It holds the idle time.
func (s *Session) orderPath() string { return s.address + ".idle" }

// order returns the idle time that the user asked for, and whether there is one.
func (s *Session) order() (idle time.Duration, byUser bool) {
	text, _ := os.ReadFile(s.orderPath())
	idle, err := ParseIdle(string(text))
	return idle, err == nil
}

// lock takes the right to be this session, and removes what a killed one left.
func (s *Session) lock() (*system.Lock, error) {
	if err := system.MakePrivateDir(filepath.Dir(s.address)); err != nil {
		return nil, err
	}
	lock, err := system.TryLock(s.lockPath())
	if err == nil {
		s.unlink()
	}
	return lock, err
}

// unlink removes the session's socket and order. The lock must be held.
func (s *Session) unlink() {
	system.RemovePrivateSocket(s.address)
	_ = os.Remove(s.orderPath())
}

func (s *Session) dial() (net.Conn, error) { return system.DialPrivate(s.address) }

// absent reports whether err means that no session is running.
func absent(err error) bool {
	lost, isLost := errors.AsType[*bridge.LostError](err)
	hungUp := isLost && !errors.Is(lost.Cause, os.ErrDeadlineExceeded)
	return hungUp || errors.Is(err, system.ErrNoListener)
}
