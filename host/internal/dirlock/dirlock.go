// Package dirlock locks a file the way Prime Agent does, so that both programs
// can edit it.
//
// The convention is that of npm's proper-lockfile. The lock is an empty
// directory named <file>.lock: mkdir takes it, rmdir releases it, and its
// modification time shows that the holder is alive.
//
// A time cannot tell a dead holder from a suspended one. So prime also locks an
// owner file beside the directory, and marks the directory as its own. A marked
// directory whose owner file is free belonged to a prime that has died.
package dirlock

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/prime-mcp/prime/internal/base/system"
)

// ErrLost means that another program took a lock over while we were suspended.
var ErrLost = errors.New("another program took over the lock while this one was suspended")

// A Lock is a held lock on a file. Ctrl-Z waits until it is released.
type Lock struct {
	dirs    []*directory
	release sync.Once
}

// Acquire locks file, whose directory must exist. It waits until ctx ends, or a
// little longer than it takes for another program's abandoned lock to expire.
func Acquire(ctx context.Context, file string) (*Lock, error) {
	target, err := system.LinkTarget(file)
	if err != nil {
		return nil, err
	}
	files := []string{file}
	if target != file {
		// Prime Agent locks sometimes beside a symlink, sometimes beside its target.
		files = append(files, target)
	}
	lock := &Lock{}
	for _, file := range files {
		dir, err := await(ctx, Path(file), func() (*directory, error) { return tryDirectory(file) })
		if err != nil {
			lock.Release()
			return nil, err
		}
		lock.dirs = append(lock.dirs, dir)
	}
	return lock, nil
}

// Path returns the name of the lock beside file.
func Path(file string) string {
	return file + ".lock"
}

// Check renews the lock, or returns [ErrLost]. Call it just before any step
// that cannot be undone.
func (l *Lock) Check() error {
	for _, dir := range l.dirs {
		if !dir.touch() {
			return fmt.Errorf("%w (%s)", ErrLost, dir.file.Name())
		}
	}
	return nil
}

// Release gives the lock up. Calling it again is harmless.
func (l *Lock) Release() {
	l.release.Do(func() {
		for _, dir := range l.dirs {
			dir.release()
		}
	})
}

// AcquireFile takes a lock that only prime uses, on the file at path. It waits as
// [Acquire] does. Calling release again is harmless.
func AcquireFile(ctx context.Context, path string) (release func(), err error) {
	return await(ctx, path, func() (func(), error) { return tryFile(path) })
}

// tryFile makes one attempt to lock the file at path, and makes Ctrl-Z wait for
// release. It fails with a [*heldError] if someone else has the lock.
func tryFile(path string) (release func(), err error) {
	allowSuspension := system.HoldSuspension()
	lock, err := system.TryLock(path)
	if errors.Is(err, system.ErrLocked) {
		err = &heldError{pid: system.LockHolder(path)}
	}
	if err != nil {
		allowSuspension()
		return nil, err
	}
	return func() {
		lock.Release()
		allowSuspension()
	}, nil
}
