package system

import (
	"errors"
	"io/fs"
	"os"
)

const (
	// Private is the mode of a file that only this user may read.
	Private fs.FileMode = 0o600
	// PrivateProgram is the mode of what this user alone may also run or enter.
	PrivateProgram fs.FileMode = 0o700
)

const tempPrefix = "prime-plugin-"

// A TempDir is a private directory with a path short enough to hold a socket. Its
// owner holds a lock on it, so one that is unlocked was left by a process that
// died, and the next [NewTempDir] removes it.
type TempDir struct {
	Path string
	lock *Lock
}

// NewTempDir makes a TempDir.
func NewTempDir() (dir *TempDir, err error) {
	for _, root := range tempRoots(tempPrefix + "4294967295/plugin4294967295") {
		if dir, err = newTempDirIn(root); err == nil {
			break
		}
	}
	return dir, err
}

func newTempDirIn(root string) (*TempDir, error) {
	for _, path := range numbered(root, tempPrefix, 1) {
		abandoned, _ := claim(path)
		abandoned.Remove()
	}
	for {
		path, err := os.MkdirTemp(root, tempPrefix)
		if err != nil {
			return nil, err
		}
		dir, err := claim(path)
		// Until it is locked, another process may take it for abandoned.
		if errors.Is(err, ErrLocked) || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			_ = os.Remove(path)
		}
		return dir, err
	}
}

func claim(path string) (*TempDir, error) {
	lock, err := tryLock(path, true)
	if err != nil {
		return nil, err
	}
	return &TempDir{path, lock}, nil
}

// Remove removes the directory and its contents. It does nothing to a nil TempDir, or a second time.
func (d *TempDir) Remove() {
	if d == nil {
		return
	}
	if d.lock.Held() {
		_ = os.RemoveAll(d.Path) // If this fails, a later NewTempDir tries again.
	}
	d.lock.Release()
}
