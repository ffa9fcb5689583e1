package dirlock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prime-mcp/prime/internal/base/system"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempFile(t *testing.T) string { return filepath.Join(t.TempDir(), "auth.json") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func setAge(t *testing.T, path string, age time.Duration) {
	t.Helper()
	then := time.Now().Add(-age)
	must(t, os.Chtimes(path, then, then))
}

// foreignLock makes the lock of another program, which never touches it again.
func foreignLock(t *testing.T, file string, age time.Duration) {
	t.Helper()
	must(t, os.Mkdir(Path(file), 0o755))
	setAge(t, Path(file), age)
}

func TestLockIsAnEmptyDirectory(t *testing.T) {
	file := tempFile(t)
	lock, err := Acquire(t.Context(), file)
	must(t, err)
	if entries, err := os.ReadDir(file + ".lock"); err != nil || len(entries) > 0 {
		t.Errorf("the lock holds %v, %v", entries, err)
	}
	lock.Release()
	foreignLock(t, file, 0)
	lock.Release()
	if !exists(Path(file)) {
		t.Error("a second release removed another program's lock")
	}
}

func TestTakesOverOnlyAfterThirtySeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, start := tempFile(t), time.Now()
		foreignLock(t, file, -time.Second) // proper-lockfile rounds up.
		lock, err := Acquire(t.Context(), file)
		must(t, err)
		lock.Release()
		if waited := time.Since(start); waited < 31*time.Second || waited > 32*time.Second {
			t.Errorf("took over after %s", waited)
		}
	})
}

func TestLiveHolderKeepsItsLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := tempFile(t)
		lock, err := Acquire(t.Context(), file)
		must(t, err)
		defer lock.Release()
		setAge(t, Path(file), 0) // mkdir used the real clock.

		if _, err := Acquire(t.Context(), file); err == nil || !strings.Contains(err.Error(), Path(file)) {
			t.Errorf("got %v, want an error that names the lock", err)
		}
		info, err := os.Stat(Path(file))
		must(t, err)
		if age := time.Since(info.ModTime()); age > 5*time.Second {
			t.Errorf("the lock was last touched %s ago", age)
		}
	})
}

func TestNeverTakesOverFromALivePrime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := tempFile(t)
		// A suspended prime keeps its owner file, and stops touching its directory.
		die, err := tryFile(ownerPath(file))
		must(t, err)
		must(t, system.MakeMarkedDir(Path(file)))
		setAge(t, Path(file), time.Hour)

		var notices []string
		ctx := WithNotice(t.Context(), func(message string) { notices = append(notices, message) })
		holder := fmt.Sprintf("a suspended prime (process %d)", os.Getpid())
		if _, err := Acquire(ctx, file); !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), holder) {
			t.Errorf("got %v", err)
		}
		if len(notices) != 1 || !strings.Contains(notices[0], holder) {
			t.Errorf("the notices are %q", notices)
		}

		die()
		setAge(t, Path(file), 0)
		start := time.Now()
		lock, err := Acquire(ctx, file)
		must(t, err)
		lock.Release()
		if entries, _ := os.ReadDir(filepath.Dir(file)); time.Since(start) > 0 || len(entries) > 0 {
			t.Errorf("waited %s, and left %v", time.Since(start), entries)
		}
	})
}

func TestDeadPrimeIsNoReasonToTakeAnotherProgramsLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := tempFile(t)
		must(t, os.WriteFile(ownerPath(file), []byte("1\n"), 0o600))
		foreignLock(t, file, 0)
		var notice string
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		_, err := Acquire(WithNotice(ctx, func(message string) { notice = message }), file)
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(notice, "another program") {
			t.Errorf("got %v, after the notice %q", err, notice)
		}
	})
}

func TestFileLockNamesItsHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := tempFile(t)
		release, err := AcquireFile(t.Context(), path)
		must(t, err)
		_, err = AcquireFile(t.Context(), path)
		if !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), fmt.Sprint("process ", os.Getpid())) {
			t.Errorf("got %v", err)
		}
		time.AfterFunc(time.Second, release)
		release, err = AcquireFile(t.Context(), path)
		must(t, err)
		release()
	})
}

func TestHolderLeavesItsSuccessorAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, start := tempFile(t), time.Now()
		lock, err := Acquire(t.Context(), file)
		must(t, err)
		must(t, os.Remove(Path(file)))
		foreignLock(t, file, 0)
		time.Sleep(3 * heartbeat)
		if err := lock.Check(); !errors.Is(err, ErrLost) {
			t.Errorf("Check gave %v", err)
		}
		lock.Release()
		if info, err := os.Stat(Path(file)); err != nil || !info.ModTime().Equal(start) {
			t.Errorf("the successor's lock was touched or removed: %v", err)
		}
	})
}

func TestContendersTakeOverOneAtATime(t *testing.T) {
	file := tempFile(t)
	for range 30 {
		foreignLock(t, file, time.Hour)
		var holders atomic.Int32
		var group sync.WaitGroup
		for range 6 {
			group.Go(func() {
				lock, err := Acquire(t.Context(), file)
				if err != nil {
					t.Error(err)
					return
				}
				defer lock.Release()
				defer holders.Add(-1)
				if holders.Add(1) > 1 {
					t.Error("two holders at once")
				}
				time.Sleep(time.Millisecond) // The work done under the lock.
			})
		}
		group.Wait()
	}
}

func TestNeverDeletesFiles(t *testing.T) {
	for _, name := range []string{"auth.json.lock", "auth.json.lock/owner"} {
		file := tempFile(t)
		note := filepath.Join(filepath.Dir(file), name)
		must(t, os.MkdirAll(filepath.Dir(note), 0o700))
		must(t, os.WriteFile(note, nil, 0o600))
		setAge(t, Path(file), time.Hour)
		if _, err := Acquire(t.Context(), file); err == nil || !strings.Contains(err.Error(), Path(file)) || !exists(note) {
			t.Errorf("%s: got %v; the file exists: %v", name, err, exists(note))
		}
	}
}

func TestSymlinkTakesBothLocksOrNeither(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, target := tempFile(t), tempFile(t)
		must(t, os.Symlink(target, link))
		lock, err := Acquire(t.Context(), link)
		must(t, err)
		if !exists(Path(link)) || !exists(Path(target)) {
			t.Error("one of the two locks is missing")
		}
		lock.Release()

		foreignLock(t, target, 0)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := Acquire(ctx, link); !errors.Is(err, context.DeadlineExceeded) || exists(Path(link)) {
			t.Errorf("got %v; the link is still locked: %v", err, exists(Path(link)))
		}
	})
}

func TestMissingDirectoryFails(t *testing.T) {
	if _, err := Acquire(t.Context(), filepath.Join(tempFile(t), "file")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
