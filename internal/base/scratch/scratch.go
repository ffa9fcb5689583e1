// Package scratch makes private temporary directories that do not pile up. The
// owner of one holds a lock on it, so any that is unlocked was left by a process
// that died, and the next call to [New] removes it.
package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	prefix = "prime-plugin-"
	// longestRoot leaves room for a socket's path, which macOS limits to 104 bytes.
	longestRoot = 60
)

// A Dir is a directory of mode 0700, with a path short enough to hold a socket.
type Dir struct {
	Path string
	lock *os.File
}

// New makes a directory in $TMPDIR, or in /tmp if that will not do.
func New() (*Dir, error) {
	root := os.TempDir()
	if len(root) <= longestRoot && filepath.IsAbs(root) {
		dir, err := newIn(root)
		if err == nil {
			return dir, nil
		}
	}
	return newIn("/tmp")
}

// Remove removes the directory and its contents. It does nothing to a nil Dir,
// or a second time.
func (d *Dir) Remove() {
	if d == nil || d.lock == nil {
		return
	}
	_ = os.RemoveAll(d.Path) // If this fails, a later New tries again.
	_ = d.lock.Close()
	d.lock = nil
}

func newIn(root string) (*Dir, error) {
	removeAbandoned(root)
	for {
		path, err := os.MkdirTemp(root, prefix)
		if err != nil {
			return nil, err
		}
		dir, err := claim(path)
		// Until it is locked, another process may take it for abandoned.
		if errors.Is(err, errLocked) || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			_ = os.Remove(path)
		}
		return dir, err
	}
}

func claim(path string) (*Dir, error) {
	lock, err := lockDir(path)
	if err != nil {
		return nil, err
	}
	// Whoever held the lock before us may have removed the directory.
	if _, err := os.Lstat(path); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Dir{Path: path, lock: lock}, nil
}

func removeAbandoned(root string) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		number, ours := strings.CutPrefix(entry.Name(), prefix)
		if !ours || number == "" || strings.Trim(number, "0123456789") != "" {
			continue
		}
		if dir, err := claim(filepath.Join(root, entry.Name())); err == nil {
			dir.Remove()
		}
	}
}
