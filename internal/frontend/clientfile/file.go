package clientfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/textfile"
)

// MaxSize is above the limit for settings, as Claude Code keeps history in its file.
const MaxSize = 64 << 20

// A File is a client's file as it was when it was read.
type File struct {
	Path string
	// Text is UTF-8, with no byte-order mark. It is empty if the file does not exist.
	Text []byte
	raw  []byte
}

// Read reads a file. If that is missing, it returns an empty one with the error.
func Read(path string) (*File, error) {
	f := &File{Path: path}
	file, err := os.Open(path)
	if err != nil {
		return f, textfile.WithoutPath(err)
	}
	defer file.Close()
	if f.raw, err = io.ReadAll(io.LimitReader(file, MaxSize+1)); err != nil {
		return f, textfile.WithoutPath(err)
	}
	if len(f.raw) > MaxSize {
		return f, fmt.Errorf("it is larger than the limit of %d MiB", MaxSize>>20)
	}
	f.Text, err = textfile.Decode(f.raw)
	return f, err
}

// CheckWritable says why the file must be left alone, if it must.
func (f *File) CheckWritable() error {
	info, err := os.Stat(f.Path)
	if system.IsMissing(err) {
		return nil
	}
	if err != nil {
		return textfile.WithoutPath(err)
	}
	target, replaceable := system.Replaceable(f.Path, info)
	switch {
	case info.Mode().Perm()&0o200 == 0 || system.CheckWritable(f.Path) != nil:
		return errors.New("it is read-only")
	case !replaceable || !info.Mode().IsRegular():
		return errors.New("it has another owner or a second name, so it cannot be replaced in one step")
	case system.CheckWritable(filepath.Dir(target)) != nil:
		return errors.New("its folder is read-only")
	case !bytes.Equal(f.encode(f.Text), f.raw):
		return errors.New("it is not valid text")
	}
	return nil
}

// Write replaces the file in one step, unless it has changed since it was read.
// It keeps the file's encoding and mode, and any link to it. A new file is private.
func (f *File) Write(text []byte) error {
	if err := f.CheckWritable(); err != nil {
		return err
	}
	target, err := system.LinkTarget(f.Path)
	if err == nil {
		err = system.MakePrivateDir(filepath.Dir(target))
	}
	if err != nil {
		return err
	}
	draft, err := system.NewDraft(target)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if info, err := os.Stat(target); err == nil {
		if err := draft.Chmod(info.Mode().Perm()); err != nil {
			return err
		}
	}
	_, err = draft.Write(f.encode(text))
	// The clients take no lock, so the comparison comes after the slow wait for the disk.
	if err := cmp.Or(err, draft.Finish(), f.CheckUnchanged()); err != nil {
		return err
	}
	if err := draft.Commit(target); err != nil {
		return err
	}
	system.Settle(target)
	return nil
}

// CheckUnchanged fails if the file is no longer as it was read.
func (f *File) CheckUnchanged() error {
	now, err := Read(f.Path)
	if err != nil && !system.IsMissing(err) {
		return err
	}
	if !bytes.Equal(now.raw, f.raw) {
		return errors.New("it changed after the preview; close the client, and try again")
	}
	return nil
}

// encode writes text with the byte-order mark that the file has, if any.
func (f *File) encode(text []byte) []byte {
	for mark, marked := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(f.raw, []byte(mark)) {
			text, _ = marked.NewEncoder().Bytes(text) // These encode any text.
		}
	}
	return text
}
