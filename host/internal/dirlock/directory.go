package dirlock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	// A live Prime Agent touches some locks only every 15 s.
	staleAfter = 30 * time.Second
	// It takes some over after 10 s.
	heartbeat = 2 * time.Second

	// ownedMode marks a directory whose maker holds the owner file. No other
	// program makes a directory that it cannot write to.
	ownedMode = 0o500
	plainMode = 0o700
)

// A directory is one lock directory that we hold.
type directory struct {
	file *os.File
	// owner is nil if the file system has no flock.
	owner   *flocked
	stop    chan struct{}
	beating sync.WaitGroup
}

func ownerPath(file string) string {
	dir, name := filepath.Split(file)
	return dir + "." + name + ".owner"
}

// tryDirectory makes one attempt to lock file. It fails with a [*heldError] if
// someone else has the lock.
func tryDirectory(file string) (*directory, error) {
	path := Path(file)
	owner, err := tryFlock(ownerPath(file))
	if held, ok := errors.AsType[*heldError](err); ok {
		return nil, describeHolder(path, held.pid)
	}
	// After any other error, the plain convention is all that we have.
	d := &directory{owner: owner, stop: make(chan struct{})}
	d.file, err = makeDirectory(path, owner != nil)
	if err != nil {
		d.releaseOwner()
		return nil, err
	}
	_ = lockFile(d.file) // Release 0.1.0 takes over no directory that has a flock.
	d.beating.Go(d.beat)
	return d, nil
}

// describeHolder says who keeps us from the lock at path, when the process pid
// holds its owner file.
func describeHolder(path string, pid int) *heldError {
	info, err := os.Lstat(path)
	if err != nil {
		return &heldError{pid: pid}
	}
	if info.Mode().Perm() != ownedMode {
		return &heldError{} // That process is waiting too.
	}
	return &heldError{pid: pid, suspended: time.Since(info.ModTime()) > 3*heartbeat}
}

// makeDirectory creates and opens the lock. isOwner tells whether we hold its owner file.
func makeDirectory(path string, isOwner bool) (*os.File, error) {
	mode := fs.FileMode(plainMode)
	if isOwner {
		mode = ownedMode
	}
	if err := removeIfAbandoned(path, isOwner); err != nil {
		return nil, err
	}
	start := time.Now()
	err := os.Mkdir(path, mode)
	if errors.Is(err, fs.ErrExist) {
		return nil, &heldError{}
	} else if err != nil {
		return nil, err
	}
	dir, err := openDir(path)
	if time.Since(start) > heartbeat {
		// We were suspended, so what is there now may be a successor's.
		dir.Close()
		return nil, &heldError{}
	}
	if err != nil {
		_ = removeDir(path)
	}
	return dir, err
}

// removeIfAbandoned removes a lock whose holder is gone. Of two contenders that
// both saw that, the slower must not remove the lock that the faster has made
// since. So they take turns, by a flock on the old directory.
func removeIfAbandoned(path string, isOwner bool) error {
	dir, err := openDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer dir.Close()

	// Where there is no flock, this is as safe as the convention itself.
	if errors.Is(lockFile(dir), errLocked) {
		return nil
	}
	info, err := dir.Stat()
	if err != nil {
		return err
	}
	dead := isOwner && info.Mode().Perm() == ownedMode
	stale := time.Since(info.ModTime()) > staleAfter
	if !dead && !stale || !isInPlace(dir) {
		return nil
	}
	if err := removeDir(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("it was abandoned, but must be removed by hand: %w", err)
	}
	return nil
}

func (d *directory) beat() {
	for {
		select {
		case <-d.stop:
			return
		case <-time.After(heartbeat):
			d.touch()
		}
	}
}

// touch shows that we are alive, and reports whether the lock is still ours.
// If it is not, we must leave our successor's alone.
func (d *directory) touch() bool {
	if !isInPlace(d.file) {
		return false
	}
	now := time.Now()
	_ = os.Chtimes(d.file.Name(), now, now) // The next beat tries again.
	return true
}

func (d *directory) release() {
	close(d.stop)
	d.beating.Wait()
	if isInPlace(d.file) {
		_ = removeDir(d.file.Name()) // If it stays, the next holder removes it.
	}
	d.file.Close()
	d.releaseOwner()
}

func (d *directory) releaseOwner() {
	if d.owner != nil {
		_ = os.Remove(d.owner.file.Name()) // If it stays, the next holder uses it.
		d.owner.release()
	}
}

// isInPlace reports whether file is still the one at its path. While it is
// open, no successor can be given its inode number.
func isInPlace(file *os.File) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Lstat(file.Name())
	return err == nil && os.SameFile(opened, named)
}
