package jsonfile

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/internal/base/system"
)

// reserveSlack is room for the entry that an update will add.
const reserveSlack = 64 << 10

// Update locks the file, reads it afresh, and saves what edit makes of it as
// a private file. It writes nothing if the file does not parse, or if edit fails or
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
	release func()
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
	f.holders.Add(1)
	release := sync.OnceFunc(func() {
		f.holders.Add(-1)
		lock.Release()
	})
	return &Locked{file: f, target: target, lock: lock, release: release}, nil
}

// Unlock releases the lock, and then does the slow work that needs none.
// Calling it again is harmless.
func (l *Locked) Unlock() {
	l.release()
	if l.written {
		l.written = false
		system.Settle(l.target)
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
	doc, text := before.doc, before.doc.Text()
	if err := edit(doc); err != nil || bytes.Equal(doc.Text(), text) {
		return err
	}
	data := doc.Text()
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
	if release, err = system.Reserve(target, size); err != nil {
		return nil, f.cannotWrite(err)
	}
	return release, nil
}

// prepareTarget returns the path to write, past any symlink, and makes its directory.
func (f *File) prepareTarget() (string, error) {
	target, err := system.LinkTarget(f.Path)
	if err == nil {
		err = system.MakePrivateDir(filepath.Dir(target))
	}
	if err != nil {
		return "", f.cannotWrite(err)
	}
	return target, nil
}

func (f *File) cannotWrite(err error) error {
	return fmt.Errorf("cannot write %s: %w", f.Path, err)
}

func (l *Locked) replace(data []byte) error {
	draft, err := system.NewDraft(l.target)
	if err != nil {
		return err
	}
	defer draft.Discard()
	_, err = draft.Write(data)
	if err := cmp.Or(err, draft.Finish(), l.lock.Check()); err != nil {
		return err
	}
	return draft.Commit(l.target)
}
