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
	"time"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/internal/base/jsonc"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/textfile"
)

const (
	maxSize = 8 << 20

	writerPoll, writerTimeout = 10 * time.Millisecond, time.Second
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
}

// A snapshot is a file as it was last read.
type snapshot struct {
	raw []byte
	doc *Document
	// stamp is zero unless the file had settled before it was read.
	stamp system.Stamp
}

// Read returns the file's content, which the caller must not edit. A missing or
// blank file is an empty document. Read takes no lock, and returns the same
// pointer for as long as the bytes on disk are the same.
func (f *File) Read() (*Document, error) {
	doc, err := f.readOnce()
	if _, broken := errors.AsType[*SyntaxError](err); broken {
		// An old Prime Agent rewrites in place, so this may be half a file. Read
		// again even if there is no lock: it may have been released just now.
		f.awaitWriter()
		return f.readOnce()
	}
	return doc, err
}

func (f *File) readOnce() (*Document, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	current, err := f.refresh(f.cache)
	if err != nil {
		return nil, err
	}
	f.cache = current
	return current.doc, nil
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
	if cached != nil && bytes.Equal(cached.raw, current.raw) {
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

func (f *File) awaitWriter() {
	for deadline := time.Now().Add(writerTimeout); time.Now().Before(deadline); time.Sleep(writerPoll) {
		if _, err := os.Lstat(dirlock.Path(f.Path)); err != nil {
			return
		}
	}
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
