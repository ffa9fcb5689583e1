// Package jsonfile reads and edits the JSON files that the host shares with
// people and with Prime Agent.
//
// An edit changes one member and no other byte, and replaces the file in one
// step under its lock. A file that does not parse is never written.
package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prime-mcp/prime/host/internal/dirlock"
)

const (
	maxSize = 8 << 20

	writerPoll, writerPatience = 10 * time.Millisecond, time.Second
)

// A File is a JSON object on disk. Its methods may be called concurrently.
type File struct {
	Path string
	// Indent (two spaces if empty) and FinalNewline lay out a new file. An
	// existing file's own indentation and line ends are followed.
	Indent       string
	FinalNewline bool
	// Lenient allows comments and trailing commas.
	Lenient bool

	cache atomic.Pointer[Document]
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
	data, err := readRegular(f.Path)
	if err != nil {
		return nil, err
	}
	var doc *Document
	for {
		cached := f.cache.Load()
		if cached != nil && bytes.Equal(cached.data, data) {
			return cached, nil
		}
		if doc == nil {
			if doc, err = f.parse(data); err != nil {
				return nil, err
			}
		}
		if f.cache.CompareAndSwap(cached, doc) {
			return doc, nil
		}
	}
}

func (f *File) awaitWriter() {
	for deadline := time.Now().Add(writerPatience); time.Now().Before(deadline); time.Sleep(writerPoll) {
		if _, err := os.Lstat(dirlock.Path(f.Path)); err != nil {
			return
		}
	}
}

// readRegular returns the bytes of a file, or none if it is missing.
func readRegular(path string) ([]byte, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()

	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	data := bytes.NewBuffer(make([]byte, 0, min(info.Size(), maxSize)+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(file, maxSize+1)); err != nil {
		return nil, err
	}
	if data.Len() > maxSize {
		return nil, fmt.Errorf("%s is larger than %w", path, ErrTooLarge)
	}
	return data.Bytes(), nil
}

// ErrTooLarge is wrapped by the errors of a file that is, or would become, too large.
var ErrTooLarge = errors.New("the limit of 8 MiB")
