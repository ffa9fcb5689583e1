//go:build unix

package system

import (
	"errors"
	"io/fs"
	"syscall"
)

// IsBrokenPipe reports whether a write failed because its reader has gone.
func IsBrokenPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

// IsMissing reports whether a path names nothing, even if a file stands where it needs a directory.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
