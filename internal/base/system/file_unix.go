//go:build unix

package system

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// openLocked takes a lock without waiting. It lasts until every copy of the file is closed.
func openLocked(path string, isDir bool) (*os.File, error) {
	flag := os.O_RDWR | os.O_CREATE
	if isDir {
		flag = unix.O_DIRECTORY
	}
	file, err := os.OpenFile(path, flag|unix.O_NOFOLLOW, Private)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		file.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			err = ErrLocked
		}
		return nil, err
	}
	return file, nil
}

// MakePrivateDir makes a directory, and its missing parents, for this user alone.
func MakePrivateDir(path string) error { return os.MkdirAll(path, PrivateProgram) }

func createPrivate(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, Private)
}

// whileBusy tries once, since a file that is open is in nobody's way here.
func whileBusy(try func() error) error { return try() }

func replaceFile(draft, path string) error { return os.Rename(draft, path) }

// OpenWithoutWaiting opens path for reading. A plain open of a FIFO would wait for a writer.
func OpenWithoutWaiting(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
}

// CheckWritable says why this user cannot write to path.
func CheckWritable(path string) error { return unix.Access(path, unix.W_OK) }

func canExecute(path string) bool { return unix.Access(path, unix.X_OK) == nil }

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

func checkPrivate(dir string, user int) error {
	info, err := os.Lstat(dir)
	switch {
	case err != nil:
		return err
	case !filepath.IsAbs(dir) || !info.IsDir():
		return fmt.Errorf("%s is not a private directory", dir)
	case owner(info) != user:
		return fmt.Errorf("%s belongs to another user", dir)
	case info.Mode().Perm()&0o077 != 0:
		return fmt.Errorf("%s is open to other users (mode %04o)", dir, info.Mode().Perm())
	}
	return nil
}

// Exposure says how other users can change a file, or get at a secret one, and
// gives the command that stops them, with %s for the path. Both are empty if they cannot.
func Exposure(_ string, info fs.FileInfo, secret bool) (fault, command string) {
	// The group may have write access, since many systems give each user a group.
	forbidden, command := fs.FileMode(0o002), "chmod o-w %s"
	if secret {
		forbidden, command = 0o077, "chmod 600 %s"
	}
	if info.Mode()&forbidden == 0 {
		return "", ""
	}
	return fmt.Sprintf("has mode %o", info.Mode().Perm()), command
}

// markedMode is a mark, because no other program makes a directory that it cannot write to.
const markedMode = 0o500

// MakeMarkedDir makes a directory that stays empty, and that [IsMarkedDir] can tell from any other program's.
func MakeMarkedDir(path string) error { return os.Mkdir(path, markedMode) }

// IsMarkedDir reports whether [MakeMarkedDir] made a directory.
func IsMarkedDir(info fs.FileInfo) bool { return info.Mode().Perm() == markedMode }

// Replaceable returns a file's real path, if a new file there would serve as
// well. It would not for a file with other names or another owner, or for one
// that is named by a descriptor, as /dev/stdout is.
func Replaceable(path string, info fs.FileInfo) (target string, ok bool) {
	if strings.HasPrefix(path, "/dev/std") || filepath.Base(filepath.Dir(path)) == "fd" {
		return "", false
	}
	target, err := filepath.EvalSymlinks(path)
	return target, err == nil && info.Sys().(*syscall.Stat_t).Nlink == 1 && owner(info) == os.Geteuid()
}

// OpenLog opens a private file for [Append].
func OpenLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, Private)
}

// Append adds data to the end of a log in one piece, whoever else is writing to it.
func Append(log *os.File, data []byte) error {
	_, err := log.Write(data)
	return err
}

// FileIdentity tells a running program's file from any other without reading it. While
// it runs, its inode is neither reused nor written. Its time is left out, as "go build"
// and "touch" change that alone.
func FileIdentity(info fs.FileInfo) string {
	return fmt.Sprintf("%x-%x", info.Sys().(*syscall.Stat_t).Ino, info.Size())
}

// A Stamp identifies one state of a file. It uses the time of the last status
// change, which no program can set back.
type Stamp struct {
	inode   uint64
	size    int64
	changed unix.Timespec
}

// SettledStamp returns file's stamp. It returns zero if the file changed so
// recently that another change could get the same time.
func SettledStamp(file *os.File) Stamp {
	var status unix.Stat_t
	if unix.Fstat(int(file.Fd()), &status) != nil {
		return Stamp{}
	}
	tick := 30 * time.Millisecond
	if status.Ctim.Nsec == 0 { // This file system counts in ones or twos of seconds.
		tick = 3 * time.Second
	}
	if time.Since(time.Unix(status.Ctim.Unix())) < tick {
		return Stamp{}
	}
	return Stamp{status.Ino, status.Size, status.Ctim}
}

// IsBrokenPipe reports whether a write failed because its reader has gone.
func IsBrokenPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

// IsMissing reports whether a path names nothing, even if a file stands where it needs a directory.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// ownTempDir returns a temporary directory that is the same for all of this user's processes.
func ownTempDir(name string) (string, error) {
	dir := filepath.Join(os.TempDir(), fmt.Sprint(name, "-", os.Geteuid()))
	return dir, cmp.Or(MakePrivateDir(dir), checkPrivate(dir, os.Geteuid()))
}
