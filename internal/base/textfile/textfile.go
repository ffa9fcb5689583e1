// Package textfile decodes the files that people write. Every such file goes
// through it, so that all of them accept the same encodings.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns the text in r as UTF-8. It drops a byte-order mark, and
// converts UTF-16 that begins with one. Other bytes pass unchanged.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode is [NewReader] for a file that is already in memory.
func Decode(data []byte) ([]byte, error) {
	return io.ReadAll(NewReader(bytes.NewReader(data)))
}

// WithoutPath returns the cause of a file's error, for a message that names the file itself.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
