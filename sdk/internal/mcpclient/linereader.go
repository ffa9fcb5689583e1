package mcpclient

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/prime-mcp/prime/internal/contract/rawjson"
)

const (
	// A long line is gathered in chunks, since its length is not known until its end.
	// One is as large as a pipe's buffer.
	chunkBytes = 64 << 10
	maxLine    = maxMessage + len("data: \r")
	// maxSkipped is how much of a long line is read before it counts as endless.
	maxSkipped = 16 * maxMessage
)

var spareChunks = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

var errLongLine = errors.New("line too long")

// A lineReader reads lines up to the message limit. A line ends at LF.
type lineReader struct {
	in *bufio.Reader
	// endsAtCR makes CR and CRLF line endings too, as they are in an event stream.
	endsAtCR bool
	afterCR  bool
	// endsAtObject takes a JSON object with nothing after it for a whole line,
	// since some servers send no newline. It must fit in one chunk.
	endsAtObject bool
}

func newLineReader(r io.Reader) *lineReader {
	return &lineReader{in: bufio.NewReaderSize(r, chunkBytes)}
}

// next returns a line without its ending, in memory of its own. Of a line over
// the limit it returns only the two ends, with errLongLine.
func (r *lineReader) next() ([]byte, error) {
	var chunks [][]byte
	defer func() {
		for _, chunk := range chunks {
			spareChunks.Put((*[chunkBytes]byte)(chunk))
		}
	}()
	for size := 0; ; {
		piece, last, err := r.readPiece(r.endsAtObject && size == 0)
		size += len(piece)
		switch {
		case err != nil && size == 0:
			return nil, err
		case size > maxLine:
			return r.skipLine(chunks[0], slices.Concat(chunks[len(chunks)-1], piece), last)
		case last:
			return bytes.Join(append(chunks, piece), nil), nil
		}
		chunks = append(chunks, append(spareChunks.Get().(*[chunkBytes]byte)[:0], piece...))
	}
}

// readPiece returns the rest of the line, or else a full buffer of it. The piece
// is good until the next read.
func (r *lineReader) readPiece(endsAtObject bool) (piece []byte, last bool, err error) {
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
		if endsAtObject && piece[0] == '{' && piece[len(piece)-1] == '}' && rawjson.IsObject(piece) {
			_, _ = r.in.Discard(len(piece))
			return piece, true, nil
		}
	}
	_, _ = r.in.Discard(len(piece))
	return piece, err != nil, err
}

// skipLF drops the second half of a CRLF.
func (r *lineReader) skipLF() {
	if !r.afterCR {
		return
	}
	r.afterCR = false
	if next, _ := r.in.Peek(1); string(next) == "\n" {
		_, _ = r.in.Discard(1)
	}
}

func (r *lineReader) indexEnding(data []byte) int {
	lf := bytes.IndexByte(data, '\n')
	if !r.endsAtCR {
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

// idle reports whether all that has arrived has been read.
func (r *lineReader) idle() bool {
	rest, _ := r.in.Peek(r.in.Buffered())
	return len(rest) == 0 || r.afterCR && string(rest) == "\n"
}

// skipLine reads to the end of a long line, and returns its two ends.
func (r *lineReader) skipLine(head, tail []byte, last bool) ([]byte, error) {
	for skipped := 0; !last; {
		if skipped > maxSkipped {
			return nil, tooLargeError()
		}
		var piece []byte
		piece, last, _ = r.readPiece(false)
		skipped += len(piece)
		kept := copy(tail, tail[len(tail)-edgeBytes:])
		tail = append(tail[:kept], piece...)
	}
	return slices.Concat(head[:edgeBytes], tail[len(tail)-edgeBytes:]), errLongLine
}
