// Package lines reads messages that are framed by line, up to a limit, and goes
// on after a line that is over it.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

const (
	// A long line is gathered in chunks, since its length is not known until its end.
	// One is as large as a pipe's buffer.
	chunkBytes = 64 << 10
	tailBytes  = 1 << 10
)

// Options say where a line ends. By default it does at LF, or at the end of the input.
type Options struct {
	// EndsAtCR makes CR and CRLF line endings too, as they are in an event stream.
	EndsAtCR bool
	// IsWhole, if set, may end a line early. It is shown all of the line that
	// has arrived, up to 64 KiB.
	IsWhole func(start []byte) bool
	// DropUnended drops a last line that has no ending.
	DropUnended bool
	// EndlessAfter, if set, is the size at which a line gives [ErrEndless].
	EndlessAfter int
}

// ErrEndless reports a line that was not read to its end.
var ErrEndless = errors.New("the line does not end")

// A TooLongError holds the two ends of a line that was over the limit.
type TooLongError struct{ Head, Tail []byte }

func (*TooLongError) Error() string { return "the line is too long" }

// A Reader reads lines.
type Reader struct {
	in      *bufio.Reader
	limit   int
	opts    Options
	afterCR bool
}

// NewReader returns a reader of lines of at most limit bytes, their endings aside.
func NewReader(r io.Reader, limit int, opts Options) *Reader {
	return &Reader{in: bufio.NewReaderSize(r, chunkBytes), limit: limit, opts: opts}
}

// Next returns a line without its ending, in memory of its own. It skips a line
// that is over the limit, and returns a [*TooLongError].
func (r *Reader) Next() ([]byte, error) {
	var chunks [][]byte
	for size := 0; ; {
		piece, last, err := r.readPiece(size == 0)
		size += len(piece)
		switch {
		case err != nil && (size == 0 || r.opts.DropUnended):
			return nil, err
		case size > r.limit:
			return nil, r.skip(append(chunks, piece), size, last)
		case last:
			return bytes.Join(append(chunks, piece), nil), nil
		}
		chunks = append(chunks, bytes.Clone(piece))
	}
}

// readPiece returns the rest of the line, or else a full buffer of it. The piece
// is good until the next read.
func (r *Reader) readPiece(first bool) (piece []byte, last bool, err error) {
	r.skipLF()
	for searched := 0; searched < r.in.Size(); searched = len(piece) {
		// Wait for one more byte at most, or a reply could sit here unread.
		piece, err = r.in.Peek(searched + 1)
		if err != nil {
			break
		}
		piece, _ = r.in.Peek(r.in.Buffered())
		if end := r.indexEnding(piece[searched:]); end >= 0 {
			end += searched
			r.afterCR = piece[end] == '\r'
			_, _ = r.in.Discard(end + 1)
			return piece[:end], true, nil
		}
		if first && r.opts.IsWhole != nil && r.opts.IsWhole(piece) {
			_, _ = r.in.Discard(len(piece))
			return piece, true, nil
		}
	}
	_, _ = r.in.Discard(len(piece))
	return piece, err != nil, err
}

// skipLF drops the second half of a CRLF.
func (r *Reader) skipLF() {
	if !r.afterCR {
		return
	}
	r.afterCR = false
	if next, _ := r.in.Peek(1); string(next) == "\n" {
		_, _ = r.in.Discard(1)
	}
}

func (r *Reader) indexEnding(data []byte) int {
	lf := bytes.IndexByte(data, '\n')
	if !r.opts.EndsAtCR {
		return lf
	}
	if lf >= 0 {
		data = data[:lf]
	}
	if cr := bytes.IndexByte(data, '\r'); cr >= 0 {
		return cr
	}
	return lf
}

// Idle reports whether all that has arrived has been read.
func (r *Reader) Idle() bool {
	rest, _ := r.in.Peek(r.in.Buffered())
	return len(rest) == 0 || (r.afterCR && string(rest) == "\n")
}

// skip reads to the end of a long line, given the pieces so far and their size.
func (r *Reader) skip(pieces [][]byte, size int, last bool) error {
	head := bytes.Clone(pieces[0])
	tail := slices.Concat(pieces[max(0, len(pieces)-2):]...)
	for !last {
		if r.opts.EndlessAfter > 0 && size > r.opts.EndlessAfter {
			return ErrEndless
		}
		var piece []byte
		piece, last, _ = r.readPiece(false)
		size += len(piece)
		kept := copy(tail, tail[len(tail)-tailBytes:])
		tail = append(tail[:kept], piece...)
	}
	return &TooLongError{Head: head, Tail: tail[max(0, len(tail)-tailBytes):]}
}
