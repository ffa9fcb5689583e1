//go:build unix

package scratch

import (
	"errors"
	"os"
	"syscall"
)

var errLocked error = syscall.EWOULDBLOCK

// lockDir locks a directory until the file is closed or the process dies.
func lockDir(path string) (*os.File, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return dir, nil
}
