package dirlock

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const maxLinks = 40

// Target returns where file leads if it is a symlink, and otherwise file.
// Unlike with [filepath.EvalSymlinks], the target need not exist yet.
func Target(file string) (string, error) {
	path := file
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil {
			return path, nil // Not a link. Any other fault shows when it is used.
		}
		if !filepath.IsAbs(next) {
			// Join would cancel a ".." against a directory that is itself a link.
			dir, _ := filepath.Split(path)
			next = dir + next
		}
		dir, name := filepath.Split(next)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		path = filepath.Join(dir, name)
	}
	return "", &fs.PathError{Op: "resolve", Path: file, Err: syscall.ELOOP}
}
