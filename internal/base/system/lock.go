package system

import (
	"errors"
	"fmt"
	"os"
)

// ErrLocked means that someone else holds a lock.
var ErrLocked = errors.New("the lock is held")

// A Lock is an exclusive lock on a file. The system releases it if its holder dies.
type Lock struct{ file *os.File }

// TryLock locks the file at path, which it creates if need be, or returns [ErrLocked].
func TryLock(path string) (*Lock, error) {
	lock, err := tryLock(path, false)
	if err == nil {
		lock.nameHolder(os.Getpid())
	}
	return lock, err
}

func tryLock(path string, isDir bool) (*Lock, error) {
	file, err := openLocked(path, isDir)
	if err != nil {
		return nil, err
	}
	if !IsInPlace(file) {
		file.Close()
		return nil, ErrLocked // The last holder removed the file after we opened it.
	}
	return &Lock{file}, nil
}

func (l *Lock) nameHolder(pid int) {
	_, _ = l.file.WriteAt(fmt.Appendln(nil, pid), 0) // The lock works on a full disk too.
}

// Held is false once the lock has been released, or its file deleted.
func (l *Lock) Held() bool { return IsInPlace(l.file) }

// Release gives the lock up. Calling it again is harmless.
func (l *Lock) Release() { l.file.Close() }

// LockHolder returns the process that last took the lock at path, or zero.
func LockHolder(path string) (pid int) {
	text, _ := os.ReadFile(path)
	_, _ = fmt.Sscan(string(text), &pid)
	return pid
}

// IsInPlace reports whether file is still the one at its path. While it is
// open, no successor can be given its identity.
func IsInPlace(file *os.File) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Lstat(file.Name())
	return err == nil && os.SameFile(opened, named)
}
