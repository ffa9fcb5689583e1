package daemon

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
)

// What follows a session's address in the names of its files.
const (
	lockFile = ".lock"
	logFile  = ".log"
	// orderFile exists if the user asked for the session, which then serves every
	// connection. It holds the idle time.
	orderFile = ".idle"
)

// order returns the idle time that the user asked for, and whether there is one.
func (s *Session) order() (idle time.Duration, byUser bool) {
	text, _ := os.ReadFile(s.address() + orderFile)
	idle, err := ParseIdle(string(text))
	return idle, err == nil
}

// stateDir is where hosts note which servers hold state. It outlasts a session and an upgrade.
func (s *Session) stateDir() string {
	return filepath.Join(s.dir(), s.family(s.kind.Confinement.Sandboxed)+".state")
}

// hasOutside reports whether this process is in a sandbox, and a session of the
// same name outside it has that file.
func (s *Session) hasOutside(file string) bool {
	if !s.kind.Confinement.Sandboxed {
		return false
	}
	entries, _ := os.ReadDir(s.dir())
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return strings.HasPrefix(entry.Name(), s.family(false)) && strings.HasSuffix(entry.Name(), file)
	})
}

// lock takes the right to be this session, and removes what a killed one left.
func (s *Session) lock() (*system.Lock, error) {
	if err := system.MakePrivateDir(s.dir()); err != nil {
		return nil, err
	}
	lock, err := system.TryLock(s.address() + lockFile)
	if err == nil {
		unlink(s.address())
	}
	return lock, err
}

// unlink removes a session's socket and order. Its lock must be held.
func unlink(address string) {
	system.RemovePrivateSocket(address)
	_ = os.Remove(address + orderFile)
}

// release gives up a session's lock, and leaves no file of it but a log that says something.
func release(address string, lock *system.Lock) {
	defer lock.Release()
	if !lock.Held() {
		return
	}
	unlink(address)
	if info, err := os.Stat(address + logFile); err == nil && info.Size() == 0 {
		_ = os.Remove(address + logFile)
	}
	_ = os.Remove(address + lockFile)
}

// clearUp removes the files of every session that was killed.
func (s *Session) clearUp() {
	entries, _ := os.ReadDir(s.dir())
	for _, entry := range entries {
		address, isLock := strings.CutSuffix(filepath.Join(s.dir(), entry.Name()), lockFile)
		if !isLock {
			continue
		}
		if lock, err := system.TryLock(address + lockFile); err == nil {
			release(address, lock)
		}
	}
}
