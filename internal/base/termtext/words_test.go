package termtext

import (
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/prime-mcp/prime/internal/base/system"
)

func TestCount(t *testing.T) {
	for n, want := range map[int]string{0: "0 tools", 1: "1 tool", 999: "999 tools", 1234567: "1,234,567 tools"} {
		if got := Count(n, "tool"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// A shell reads back the words that ShellJoin wrote.
func FuzzShellJoin(f *testing.F) {
	f.Add("plain", "")
	f.Add("it's", `a "b" $c; \d`)
	f.Fuzz(func(t *testing.T, a, b string) {
		got, err := system.ShellSplit(ShellJoin(a, b))
		if utf8.ValidString(a) && utf8.ValidString(b) && (err != nil || !slices.Equal(got, []string{a, b})) {
			t.Fatalf("%s reads as %q, %v", ShellJoin(a, b), got, err)
		}
	})
}

func TestWholeCommandHidesNothing(t *testing.T) {
	got := WholeCommand("run", []string{"two words", "a\nb", "\x1b[8mc", "d  e", "f\u200bg"})
	if want := `run 'two words' "a\nb" "\x1b[8mc" "d  e" "f\u200bg"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
