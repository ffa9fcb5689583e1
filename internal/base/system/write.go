package system

import (
	"cmp"
	cryptorand "crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// A Draft is a private file that is written in full, and then takes the place of
// another in one step.
type Draft struct{ *os.File }

// draftDigits is the least length of the random number that ends a draft's name.
const draftDigits = 15

// NewDraft begins a draft beside path. Call [Draft.Discard] in every case.
func NewDraft(path string) (*Draft, error) {
	file, err := createPrivate(draftName(path))
	return &Draft{file}, err
}

func draftName(path string) string {
	return filepath.Join(filepath.Dir(path), fmt.Sprintf("%s%0*d", draftPrefix(path), draftDigits, rand.Int64()))
}

// draftPrefix shortens a long name, so that the number still fits.
func draftPrefix(path string) string { return fmt.Sprintf(".%.50s", filepath.Base(path)) }

// Finish ends the writing, and waits until the draft is on disk. That is the slow
// step, so a caller can check after it that the draft is still wanted.
func (d *Draft) Finish() error { return cmp.Or(d.Sync(), d.Close()) }

// Commit puts a finished draft at path.
func (d *Draft) Commit(path string) error { return replaceFile(d.Name(), path) }

// Discard removes the draft, unless it was committed.
func (d *Draft) Discard() {
	d.Close()
	_ = os.Remove(d.Name())
}

// Replace makes data the content of path in one step. It does not wait for the
// disk, so it is for what can be made again.
func Replace(path string, data []byte, mode fs.FileMode) error {
	draft, err := NewDraft(path)
	if err != nil {
		return err
	}
	defer draft.Discard()
	_ = draft.Chmod(mode) // Some file systems have no modes.
	_, err = draft.Write(data)
	if err := cmp.Or(err, draft.Close()); err != nil {
		return err
	}
	return draft.Commit(path)
}

// Remove is [os.Remove] for a file that other processes read. Windows makes it wait for them.
func Remove(path string) error { return whileBusy(func() error { return os.Remove(path) }) }

// ReadFile is [os.ReadFile] for a file that other processes remove or replace.
func ReadFile(path string) (data []byte, err error) {
	err = whileBusy(func() error {
		data, err = os.ReadFile(path)
		return err
	})
	return data, err
}

// Reserve holds size bytes of disk beside path, until release is called.
func Reserve(path string, size int64) (release func(), err error) {
	draft, err := NewDraft(path)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(draft.Name()) // Once it has no name, the space is freed however this process ends.
	// A file system that compresses stores zeros for free.
	if _, err := io.CopyN(draft, cryptorand.Reader, size); err != nil {
		draft.Discard()
		return nil, err
	}
	return draft.Discard, nil
}

// Settle makes a commit to path survive a power cut. It also deletes the drafts
// of writers that were killed, since they may hold credentials. The commit has
// taken effect either way, so no failure is reported.
func Settle(path string) {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return
	}
	defer dir.Close()
	_ = dir.Sync()
	for _, draft := range numbered(dir.Name(), draftPrefix(path), draftDigits) {
		if info, err := os.Lstat(draft); err == nil && time.Since(info.ModTime()) > time.Minute {
			_ = os.Remove(draft)
		}
	}
}

// numbered returns the paths in dir whose names are prefix and at least so many digits.
func numbered(dir, prefix string, digits int) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		number, ok := strings.CutPrefix(entry.Name(), prefix)
		if ok && len(number) >= digits && strings.Trim(number, "0123456789") == "" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

const maxLinks = 40

// LinkTarget returns where file leads if it is a symlink, and otherwise file.
// Unlike with [filepath.EvalSymlinks], the target need not exist yet.
func LinkTarget(file string) (string, error) {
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
