package jsonfile

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/renameio/v2"

	"github.com/prime-mcp/prime/host/internal/dirlock"
)

// reserveSlack is room for the entry that an update will add.
const reserveSlack = 64 << 10

// Update locks the file, reads it afresh, and saves what edit makes of it with
// mode 0600. It writes nothing if the file does not parse, or if edit fails or
// changes nothing. Other programs wait while edit runs, so it must be quick.
func (f *File) Update(ctx context.Context, edit func(*Document) error) error {
	locked, err := f.Lock(ctx)
	if err != nil {
		return err
	}
	defer locked.Unlock()
	return locked.Update(edit)
}

// A Locked is a file whose lock we hold. It is for one goroutine.
type Locked struct {
	file    *File
	target  string
	lock    *dirlock.Lock
	written bool
}

// Lock takes the file's lock, for work that others must wait for before it can be saved.
func (f *File) Lock(ctx context.Context) (*Locked, error) {
	target, err := f.prepareTarget()
	if err != nil {
		return nil, err
	}
	lock, err := dirlock.Acquire(ctx, f.Path)
	if err != nil {
		return nil, err
	}
	return &Locked{file: f, target: target, lock: lock}, nil
}

// Unlock releases the lock, and then does the slow work that needs none.
// Calling it again is harmless.
func (l *Locked) Unlock() {
	l.lock.Release()
	if l.written {
		l.written = false
		syncDir(filepath.Dir(l.target))
		removeOrphans(l.target)
	}
}

// Update is [File.Update] under the lock that is already held. It fails with
// [dirlock.ErrLost] if another program has taken the lock over.
func (l *Locked) Update(edit func(*Document) error) error {
	f := l.file
	before, err := f.refresh(nil)
	if err != nil {
		return err
	}
	doc, text := before.doc, before.doc.data
	if err := edit(doc); err != nil || bytes.Equal(doc.data, text) {
		return err
	}
	data := doc.data
	if byteOrderMark, isUTF8 := bytes.CutSuffix(before.raw, text); isUTF8 && utf8.Valid(byteOrderMark) {
		data = slices.Concat(byteOrderMark, data)
	}
	if len(data) > maxSize {
		return fmt.Errorf("%s would grow past %w", f.Path, ErrTooLarge)
	}
	if err := l.replace(data); err != nil {
		return f.cannotWrite(err)
	}
	l.written = true
	return nil
}

// Reserve proves that an update could be written now, by holding enough disk
// space beside the file. Release it just before the update.
func (f *File) Reserve() (release func(), err error) {
	target, err := f.prepareTarget()
	if err != nil {
		return nil, err
	}
	size := int64(reserveSlack)
	if info, err := os.Stat(target); err == nil {
		size += min(info.Size(), maxSize)
	}
	scratch, err := os.CreateTemp(filepath.Dir(target), "."+filepath.Base(target)+".reserve")
	if err != nil {
		return nil, f.cannotWrite(err)
	}
	// Once it has no name, the space is freed however this process ends.
	err = os.Remove(scratch.Name())
	if err == nil {
		filler := make([]byte, size)
		rand.Read(filler) // A file system that compresses stores zeros for free.
		_, err = scratch.Write(filler)
	}
	if err != nil {
		scratch.Close()
		return nil, f.cannotWrite(err)
	}
	return func() { scratch.Close() }, nil
}

// prepareTarget returns the path to write, past any symlink, and makes its directory.
func (f *File) prepareTarget() (string, error) {
	target, err := dirlock.Target(f.Path)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(target), 0o700)
	}
	if err != nil {
		return "", f.cannotWrite(err)
	}
	return target, nil
}

func (f *File) cannotWrite(err error) error {
	return fmt.Errorf("cannot write %s: %w", f.Path, err)
}

// replace does not use renameio.WriteFile, which would keep a looser mode.
func (l *Locked) replace(data []byte) error {
	pending, err := renameio.TempFile(filepath.Dir(l.target), l.target)
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := pending.Write(data); err != nil {
		return err
	}
	// Syncing is the slow step, so it comes before the check.
	if err := pending.Sync(); err != nil {
		return err
	}
	if err := l.lock.Check(); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// syncDir makes a rename survive a power cut. The update has taken effect
// either way, so a failure is not reported.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}

// removeOrphans deletes the temporary files of writers that were killed, since
// they may hold credentials. Their names end in a random 63-bit number.
func removeOrphans(target string) {
	const minDigits, minAge = 15, time.Minute
	dir := filepath.Dir(target)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		number, ok := strings.CutPrefix(entry.Name(), "."+filepath.Base(target))
		if !ok || len(number) < minDigits || strings.Trim(number, "0123456789") != "" {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > minAge {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
