package rawjson

import (
	"bytes"

	"github.com/segmentio/encoding/ascii"
)

// A large result is often one string of base64. Validating it takes several
// passes, and each is slow if it starts from main memory. So such a string is
// checked in blocks that fit the processor's cache, and left out of the rest.
const blockBytes = 16 << 10

// A span is the bytes of a string from start to end, which cannot make it invalid.
type span struct{ start, end int }

// isPlain reports whether text is printable ASCII with no escape.
func isPlain(text []byte) bool { return bytes.IndexByte(text, '\\') < 0 && ascii.ValidPrint(text) }

// without returns data less the spans, or data itself if that would save little.
func without(data []byte, spans []span) []byte {
	size := len(data)
	for _, s := range spans {
		size -= s.end - s.start
	}
	if size > len(data)/2 {
		return data
	}
	rest, from := make([]byte, 0, size), 0
	for _, s := range spans {
		rest = append(rest, data[from:s.start]...)
		from = s.end
	}
	return append(rest, data[from:]...)
}
