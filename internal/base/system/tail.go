package system

import (
	"bytes"
	"strings"
	"sync"
)

const (
	tailBytes = 8 << 10
	tailLines = 40
)

// A Tail is a writer that keeps the end of what it is given.
type Tail struct {
	mu  sync.Mutex
	buf []byte
	cut bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.buf = append(t.buf, p...)
	if extra := len(t.buf) - tailBytes; extra > 0 {
		t.buf, t.cut = t.buf[:copy(t.buf, t.buf[extra:])], true
	}
	return len(p), nil
}

// String returns the last lines.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := t.buf
	if t.cut {
		// A cut line may begin with half a secret, which redaction would miss, so
		// it is dropped. If little else remains, it stays behind a mark that tells
		// the host to show only its end.
		_, text, _ = bytes.Cut(text, []byte("\n"))
		if len(text) < tailBytes/4 {
			text = append([]byte("…"), t.buf...)
		}
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
