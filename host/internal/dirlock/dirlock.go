// Package dirlock locks a file the way Prime Agent does, so that both programs
// can edit it.
//
// The convention is that of npm's proper-lockfile. The lock is an empty
// directory named <file>.lock: mkdir takes it, rmdir releases it, and its
// modification time shows that the holder is alive.
package dirlock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	// A live Prime Agent touches some locks only every 15 s.
	staleAfter = 30 * time.Second
	// It takes some over after 10 s.
	heartbeat = 2 * time.Second
	// patience outlasts the lock of a holder that has just died.
	patience = staleAfter + 3*time.Second

	firstPause, longestPause = 2 * time.Millisecond, 40 * time.Millisecond
)

// Acquire locks file, whose directory must exist. It waits until ctx ends, or a
// little longer than it takes for an abandoned lock to expire. Calling release
// more than once is harmless.
func Acquire(ctx context.Context, file string) (release func(), err error) {
	target, err := Target(file)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(patience)
	releaseFile, err := acquire(ctx, Path(file), deadline)
	if err != nil || target == file {
		return releaseFile, err
	}
	// Prime Agent locks sometimes beside a symlink, sometimes beside its target.
	releaseTarget, err := acquire(ctx, Path(target), deadline)
	if err != nil {
		releaseFile()
		return nil, err
	}
	return func() {
		releaseTarget()
		releaseFile()
	}, nil
}

// Path returns the name of the lock beside file.
func Path(file string) string {
	return file + ".lock"
}

func acquire(ctx context.Context, lock string, deadline time.Time) (release func(), err error) {
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		err := os.Mkdir(lock, 0o700)
		if err == nil {
			return hold(lock)
		}
		if errors.Is(err, fs.ErrExist) {
			err = removeIfStale(lock)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot take the lock %s: %w", lock, err)
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("the lock %s was not released within %s; if no other program is using it, remove it", lock, patience)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause/2 + rand.N(pause/2)):
		}
	}
	return nil, fmt.Errorf("waiting for the lock %s: %w", lock, ctx.Err())
}

// hold keeps a new lock fresh until it is released. A process that was
// suspended may have lost the lock, and must then leave its successor's alone.
func hold(lock string) (release func(), err error) {
	dir, err := openDir(lock)
	if err != nil {
		_ = syscall.Rmdir(lock)
		return nil, fmt.Errorf("cannot take the lock %s: %w", lock, err)
	}
	stop := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for {
			select {
			case <-stop:
				return
			case now := <-time.After(heartbeat):
				if isInPlace(dir) {
					_ = os.Chtimes(lock, now, now) // The next beat tries again.
				}
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stop)
		beating.Wait()
		if isInPlace(dir) {
			_ = syscall.Rmdir(lock) // If it stays, it expires.
		}
		dir.Close()
	}), nil
}

// removeIfStale removes an abandoned lock. Of two contenders that both saw it
// stale, the slower must not remove the lock that the faster has made since. So
// they take turns, by a flock on the old directory, and look again in their turn.
func removeIfStale(lock string) error {
	dir, err := openDir(lock)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer dir.Close()

	err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil
	} // Where flock is unsupported, this is as safe as the convention itself.

	info, err := dir.Stat()
	if err != nil || time.Since(info.ModTime()) <= staleAfter || !isInPlace(dir) {
		return err
	}
	if err := syscall.Rmdir(lock); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("it was abandoned, but must be removed by hand: %w", err)
	}
	return nil
}

func openDir(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
}

// isInPlace reports whether dir is still the directory at its path. While it is
// open, no successor can be given its inode number.
func isInPlace(dir *os.File) bool {
	opened, err := dir.Stat()
	if err != nil {
		return false
	}
	named, err := os.Lstat(dir.Name())
	return err == nil && os.SameFile(opened, named)
}
