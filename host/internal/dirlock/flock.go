package dirlock

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/prime-mcp/prime/internal/base/system"
)

// AcquireFile takes a lock that only prime uses: a flock on the file at path,
// which the system releases if its holder dies. It waits as [Acquire] does.
// Calling release again is harmless.
func AcquireFile(ctx context.Context, path string) (release func(), err error) {
	lock, err := await(ctx, path, func() (*flocked, error) { return tryFlock(path) })
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(lock.release), nil
}

// A flocked is a file on which we hold a flock. It holds our process id, so that
// others can say whom they wait for.
type flocked struct {
	file         *os.File
	allowSuspend func()
}

// tryFlock makes one attempt to lock the file at path, which it creates if need
// be. It fails with a [*heldError] if someone else has the lock.
func tryFlock(path string) (*flocked, error) {
	file, err := openOrCreate(path)
	if err != nil {
		return nil, err
	}
	f := &flocked{file: file, allowSuspend: system.HoldSuspension()}
	err = lockFile(file)
	// The last holder may have removed the file since we opened it.
	if errors.Is(err, errLocked) || err == nil && !isInPlace(file) {
		err = &heldError{pid: readPID(file)}
	}
	if err != nil {
		file.Close()
		f.allowSuspend()
		return nil, err
	}
	_, _ = file.WriteString(strconv.Itoa(os.Getpid()) + "\n") // The lock works on a full disk too.
	return f, nil
}

func (f *flocked) release() {
	_ = f.file.Truncate(0) // Release 0.1.0 would leave our id there while it holds the lock.
	f.file.Close()
	f.allowSuspend()
}

// readPID returns the process id on the first line of file, or zero.
func readPID(file *os.File) int {
	var text [20]byte
	n, _ := file.ReadAt(text[:], 0)
	line, _, _ := strings.Cut(string(text[:n]), "\n")
	pid, _ := strconv.Atoi(line)
	return pid
}
