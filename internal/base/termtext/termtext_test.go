package termtext

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

func TestClean(t *testing.T) {
	for name, tc := range map[string]struct{ in, want string }{
		"ordinary text":      {"naïve 日本語 👩‍💻 \ufffd\n\tb", "naïve 日本語 👩‍💻 \ufffd\n\tb"},
		"colour":             {"\x1b[1;31mred\x1b[0m", "red"},
		"window title":       {"a\x1b]0;title\ab", "ab"},
		"hyperlink":          {"\x1b]8;;https://example.com\x1b\\label\x1b]8;;\x1b\\", "label"},
		"device control":     {"a\x1bPq#0\x1b\\b", "ab"},
		"reset and charset":  {"a\x1bc\x1b(0b", "ab"},
		"unfinished string":  {"a\x1b]still here\nand here\a", "astill here\nand here"},
		"unfinished control": {"a\x1b[12", "a12"},
		"escape at the end":  {"a\x1b", "a"},
		"nested escapes":     {"\x1b\x1b[0m[31m", "[31m"},
		"C0, DEL and C1":     {"a\x00\b\x7f\u009b\u0085b", "ab"},
		"carriage returns":   {"a\r\nb\rc", "a\nbc"},
		"bidi":               {"a\u202eb\u2066c\u200f", "abc"},
		"invalid UTF-8":      {"a\x9b\xffb\xc2\x00\x9b", "ab"},
	} {
		if got := Clean(tc.in); got != tc.want {
			t.Errorf("%s: Clean(%q) = %q, want %q", name, tc.in, got, tc.want)
		}
	}
}

func TestLine(t *testing.T) {
	if got := Line(" one\r\n\ttwo \x1b[2J\u2028three\n"); got != "one two three" {
		t.Errorf("got %q", got)
	}
}

func TestClip(t *testing.T) {
	for _, tc := range []struct {
		in    string
		width int
		want  string
	}{
		{"hello", 5, "hello"}, {"hello", 4, "hel…"}, {"hello", 1, "…"}, {"hello", 0, ""}, {"hello", -1, ""},
		{"日本語", 6, "日本語"}, {"日本語", 4, "日…"}, {"👩‍💻👩‍💻", 3, "👩‍💻…"},
	} {
		if got := Clip(tc.in, tc.width); got != tc.want {
			t.Errorf("Clip(%q, %d) = %q, want %q", tc.in, tc.width, got, tc.want)
		}
	}
}

func TestJSON(t *testing.T) {
	in := "{\"é\u202e\":\r\n\t[1.10,\"\x7f\u009b\xff\\\\\u2066\"]}"
	want := `{"é\u202e":` + "\n\t" + `[1.10,"\u007f\u009b\ufffd\\\u2066"]}`
	if got := string(JSON([]byte(in))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"plain", "\x1b[31m\x1b]0;x\a", "\xc2\x1b[m\x9b", "日本\u202e語\x7f\u009b\xff"} {
		f.Add(seed, 3)
	}
	f.Fuzz(func(t *testing.T, s string, width int) {
		clean := Clean(s)
		if !utf8.ValidString(clean) || strings.ContainsFunc(Line(s), isControl) || Clean(clean) != clean {
			t.Errorf("Clean(%q) = %q", s, clean)
		}
		if clipped := Clip(Line(s), width); ansi.StringWidth(clipped) > max(width, 0) {
			t.Errorf("%q is wider than %d", clipped, width)
		}
		raw := []byte(`"` + s + `"`)
		var before, after string
		if json.Unmarshal(raw, &before) != nil {
			return
		}
		safe := JSON(raw)
		if err := json.Unmarshal(safe, &after); err != nil || after != before || Clean(string(safe)) != string(safe) {
			t.Errorf("JSON(%q) = %q (%v)", raw, safe, err)
		}
	})
}
