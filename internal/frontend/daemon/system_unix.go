//go:build unix

package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// The descriptors that detach passes to a new session.
const (
	lockFD     = 3
	listenerFD = 4
)

// detach makes cmd outlive our terminal, and passes it the lock and the listener.
func detach(cmd *exec.Cmd, lock, listener *os.File) {
	cmd.ExtraFiles = []*os.File{lock, listener}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
}

// inherit returns what detach passed. ok is false if this process was not
// given the lock at lockPath.
func inherit(lockPath string) (lock, listener *os.File, ok bool) {
	var passed, wanted syscall.Stat_t
	if syscall.Fstat(lockFD, &passed) != nil || syscall.Stat(lockPath, &wanted) != nil {
		return nil, nil, false
	}
	if passed.Dev != wanted.Dev || passed.Ino != wanted.Ino {
		return nil, nil, false
	}
	syscall.CloseOnExec(lockFD) // A server must not keep the lock after we are gone.
	return os.NewFile(lockFD, lockPath), os.NewFile(listenerFD, "listener"), true
}

// withholdDescriptors keeps children from inheriting what our parent left open.
// A session would otherwise hold a script's pipe or lock file for hours.
func withholdDescriptors() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

func lockExclusive(file *os.File) error { return flock(file, syscall.LOCK_EX) }
func lockShared(file *os.File) error    { return flock(file, syscall.LOCK_SH) }

func flock(file *os.File, how int) error {
	err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return errLocked
	}
	return err
}

func nobodyListens(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

func fileIdentity(info fs.FileInfo) string {
	return fmt.Sprintf("%x-%x-%x", info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano())
}
