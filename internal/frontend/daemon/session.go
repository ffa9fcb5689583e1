// Package daemon keeps connections open between commands. A session is a
// process that serves the bridge protocol on a private socket, and a [Client]
// runs each operation either there or in its own host.
//
// Each build of prime and each confinement has sessions of its own. So a command
// and its session are the same program, and neither lends the other its rights.
package daemon

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net"
	"os"
	"path/filepath"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

// NameVariable names the session that a command belongs to.
const NameVariable = "PRIME_MCP_SESSION"

// A Session is the place where one session may be running.
type Session struct {
	Name       string
	agentDir   string
	executable string
	kind       kind
	// unusable says why this process can have no session, if that is so.
	unusable error
}

// A kind is what a session and its commands have in common, besides its name.
type kind struct {
	Build       string
	Confinement system.Confinement
}

// Named returns a session of the agent directory. Any text is a name, and the
// empty one is "default".
func Named(agentDir, name string) *Session {
	executable, _ := os.Executable() // A host cannot be made without it.
	return ofProgram(executable, agentDir, name)
}

func ofProgram(executable, agentDir, name string) *Session {
	confinement, err := system.OwnConfinement()
	return &Session{cmp.Or(name, "default"), agentDir, executable, kind{buildOf(executable), confinement}, err}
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
func (s *Session) outdated() bool { return buildOf(s.executable) != s.kind.Build }

func (s *Session) dir() string { return filepath.Join(s.agentDir, "mcp-host", "sessions") }

// family begins the names of the files of every session that has this one's name,
// and runs in a sandbox or outside one.
func (s *Session) family(sandboxed bool) string {
	if sandboxed {
		return "sandboxed-" + digest(s.Name)
	}
	return digest(s.Name)
}

// address is the name of the session's socket. Its other files are beside that.
func (s *Session) address() string {
	return filepath.Join(s.dir(), s.family(s.kind.Confinement.Sandboxed)+"-"+digest(s.kind.Build+"\x00"+s.kind.Confinement.ID))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:10])
}

func (s *Session) dial() (net.Conn, error) {
	if err := cmp.Or(s.unusable, system.CheckReach(system.LockHolder(s.address()+lockFile))); err != nil {
		return nil, err
	}
	return system.DialPrivate(s.address())
}

// absent reports whether err means that no session is running.
func absent(err error) bool {
	lost, isLost := errors.AsType[*bridge.LostError](err)
	if !isLost {
		return errors.Is(err, system.ErrNoListener)
	}
	_, refused := errors.AsType[*host.Error](lost.Cause)
	return !refused && !errors.Is(lost.Cause, os.ErrDeadlineExceeded)
}
