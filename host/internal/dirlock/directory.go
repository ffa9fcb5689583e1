package dirlock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
)

const (
	// A live Prime Agent touches some locks only every 15 s.
	staleAfter = 30 * time.Second
	// It takes some over after 10 s.
	heartbeat = 2 * time.Second
)

// A directory is one lock directory that we hold.
type directory struct {
	file         *os.File
	releaseOwner func()
	stop         chan struct{}
	beating      sync.WaitGroup
}

func ownerPath(file string) string {
	dir, name := filepath.Split(file)
	return dir + "." + name + ".owner"
}

// tryDirectory makes one attempt to lock file. It fails with a [*heldError] if
// someone else has the lock.
func tryDirectory(file string) (*directory, error) {
	path, owner := Path(file), ownerPath(file)
	unlock, err := tryFile(owner)
	if held, ok := errors.AsType[*heldError](err); ok {
		return nil, describeHolder(path, held.pid)
	}
	// After any other error, as where files cannot be locked, the plain convention is all that we have.
	isOwner := err == nil
	d := &directory{stop: make(chan struct{}), releaseOwner: func() {
		if isOwner {
			_ = os.Remove(owner) // If it stays, the next holder uses it.
			unlock()
		}
	}}
	if d.file, err = makeDirectory(path, isOwner); err != nil {
		d.releaseOwner()
		return nil, err
	}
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
	if !system.IsMarkedDir(info) {
		return &heldError{} // That process is waiting too.
	}
	return &heldError{pid: pid, suspended: time.Since(info.ModTime()) > 3*heartbeat}
}

// makeDirectory creates and opens the lock. isOwner tells whether we hold its owner file.
func makeDirectory(path string, isOwner bool) (*os.File, error) {
	mkdir := func(path string) error { return os.Mkdir(path, system.PrivateProgram) }
	if isOwner {
		mkdir = system.MakeMarkedDir
	}
	if err := removeIfAbandoned(path, isOwner); err != nil {
		return nil, err
	}
	start := time.Now()
	err := mkdir(path)
	if errors.Is(err, fs.ErrExist) {
		return nil, &heldError{}
	} else if err != nil {
		return nil, err
	}
	dir, err := system.OpenWithoutWaiting(path)
	if time.Since(start) > heartbeat {
		// We were suspended, so what is there now may be a successor's.
		dir.Close()
		return nil, &heldError{}
	}
	if err != nil {
		_ = os.Remove(path)
	}
	return dir, err
}

// removeIfAbandoned removes a lock whose holder is gone. The owner file keeps
// two primes from doing so at once.
func removeIfAbandoned(path string, isOwner bool) error {
	info, err := os.Lstat(path)
	if err != nil {
		return nil // Making the lock will show any fault.
	}
	if !info.IsDir() {
		return errors.New("it is not a directory")
	}
	dead := isOwner && system.IsMarkedDir(info)
	stale := time.Since(info.ModTime()) > staleAfter
	if !dead && !stale {
		return nil
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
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
	if !system.IsInPlace(d.file) {
		return false
	}
	now := time.Now()
	_ = os.Chtimes(d.file.Name(), now, now) // The next beat tries again.
	return true
}

func (d *directory) release() {
	close(d.stop)
	d.beating.Wait()
	if system.IsInPlace(d.file) {
		_ = os.Remove(d.file.Name()) // If it stays, the next holder removes it.
	}
	d.file.Close()
	d.releaseOwner()
}
