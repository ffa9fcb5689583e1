//go:build unix

package dirlock

import (
	"os"
	"syscall"
)

// errLocked is lockFile's error when another open file has the lock.
const errLocked = syscall.EWOULDBLOCK

// lockFile takes an exclusive flock without waiting. Closing file releases it.
func lockFile(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func openDir(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
}

func openOrCreate(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
}

// removeDir removes an empty directory. Unlike os.Remove, it never removes a file.
func removeDir(path string) error { return syscall.Rmdir(path) }
