//go:build unix

package credential

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

// fillDisk leaves room for locks, but none for another copy of auth.json. Unlike
// a directory's mode, a limit on the size of files binds root too.
func (w *world) fillDisk() (free func()) {
	const limit = 4 << 20 // The limit also holds for the log of go test.
	large := fmt.Appendf(nil, `{"other":%q,"mcp:a":%s}`, strings.Repeat("x", limit), grantFor(0))
	w.must(os.WriteFile(w.path("auth.json"), large, 0o600))

	var before syscall.Rlimit
	w.must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	w.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: before.Max}))
	return func() { w.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before)) }
}

func TestTokenIsNotSpentUnlessTheNextCanBeSaved(t *testing.T) {
	inWorld(t, func(w *world) {
		free, s := w.fillDisk(), w.source()
		expire()
		_, err := s.Get(w.Context(), nil, Refusal{})
		free()
		if err == nil || !strings.Contains(err.Error(), "cannot save") {
			w.Errorf("got %v", err)
		}
		if w.token != 0 {
			w.Error("the refresh token was spent")
		}
		w.wantToken(s, Refusal{}, "a1")
		w.wantStored("r1")
	})
}
