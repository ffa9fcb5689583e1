// Package jsonfile reads and edits the JSON files that the host shares with
// people and with Prime Agent.
//
// An edit changes one member and no other byte, and replaces the file in one
// step under its lock. A file that does not parse is never written. A file in
// UTF-16 is saved as UTF-8, which Prime Agent can read.
package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/internal/base/jsonc"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/textfile"
)

const (
	maxSize = 8 << 20

	// writerTimeout is when Prime Agent itself takes a lock for stale.
	writerPoll, writerTimeout = 10 * time.Millisecond, 10 * time.Second
)

type (
	// A Document is the content of a [File].
	Document = jsonc.Document
	// A SyntaxError says where a file stops being a JSON object.
	SyntaxError = jsonc.SyntaxError
)

// A File is a JSON object on disk. Its methods may be called concurrently.
type File struct {
	Path string
	// These are as in [jsonc.Format].
	Indent       string
	FinalNewline bool
	Lenient      bool

	mu    sync.Mutex
	cache *snapshot
	// holders counts the [Locked] of this process. While there is one, nobody else is writing.
	holders atomic.Int32
}

// A snapshot is a file as it was last read.
type snapshot struct {
	raw []byte // nil if there is no file
	doc *Document
	// stamp is zero unless the file had settled before it was read.
	stamp system.Stamp
}

// Read returns the file's content, which the caller must not edit. A missing or
// blank file is an empty document. Read takes no lock, though it waits
// for the holder of one if the file may be half written. It returns the same
// pointer for as long as the bytes on disk are the same.
func (f *File) Read() (*Document, error) {
	deadline := time.Now().Add(writerTimeout)
	// Prime Agent 0.8.0 empties the file to rewrite it. It may have let go of the
	// lock just after our read, so one read with no lock in sight proves nothing.
	const unlockedReads = 3
	for unlocked := 0; ; {
		current, err := f.readOnce()
		_, broken := errors.AsType[*SyntaxError](err)
		switch {
		case err != nil && !broken:
			return nil, err
		case err == nil && !current.emptied():
			return current.doc, nil
		case f.isLockedByAnother() && time.Now().Before(deadline):
			unlocked = 0
			time.Sleep(writerPoll)
		case unlocked < unlockedReads-1:
			unlocked++
		default:
			return current.doc, err
		}
	}
}

func (s *snapshot) emptied() bool { return s.raw != nil && len(s.raw) == 0 }

func (f *File) readOnce() (*snapshot, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	current, err := f.refresh(f.cache)
	if err == nil {
		f.cache = current
	}
	return current, err
}

// refresh returns the file as it is now. It reuses what still holds of cached,
// which may be nil, so that many lookups in a large file cost one read.
func (f *File) refresh(cached *snapshot) (*snapshot, error) {
	var current snapshot
	file, err := system.OpenWithoutWaiting(f.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if file != nil {
		defer file.Close()
		current.stamp = system.SettledStamp(file)
		if cached != nil && current.stamp != (system.Stamp{}) && current.stamp == cached.stamp {
			return cached, nil
		}
		current.raw, err = readAll(file)
		if err != nil {
			return nil, err
		}
	}
	if cached != nil && (cached.raw == nil) == (current.raw == nil) && bytes.Equal(cached.raw, current.raw) {
		current.doc = cached.doc
		return &current, nil
	}
	text, err := textfile.Decode(current.raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	format := jsonc.Format{Path: f.Path, Indent: f.Indent, FinalNewline: f.FinalNewline, Lenient: f.Lenient}
	current.doc, err = format.Open(text)
	return &current, err
}

func (f *File) isLockedByAnother() bool {
	lock, err := os.Lstat(dirlock.Path(f.Path))
	return err == nil && time.Since(lock.ModTime()) < writerTimeout && f.holders.Load() == 0
}

func readAll(file *os.File) ([]byte, error) {
	if info, err := file.Stat(); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", file.Name())
	}
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err == nil && len(data) > maxSize {
		return nil, fmt.Errorf("%s is larger than %w", file.Name(), ErrTooLarge)
	}
	return data, err
}

// ErrTooLarge is wrapped by the errors of a file that is, or would become, too large.
var ErrTooLarge = errors.New("the limit of 8 MiB")
