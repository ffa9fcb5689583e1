package card

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/prime-mcp/prime/internal/base/termtext"
)

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func textResult(text string) []byte {
	return []byte(`{"content":[{"type":"text","text":` + quote(text) + `}]}`)
}

func finished(result []byte) Card {
	return New(Call{Connection: "linear", Tool: "list_issues", Result: result, Elapsed: 312 * time.Millisecond})
}

func TestTerminalOutput(t *testing.T) {
	for name, tc := range map[string]struct{ result, want string }{
		"JSON in text keeps digits and order": {string(textResult(`{"z":9007199254740993,"a":[1.10,{ }],"s":"\u00e9\ud83d\ude00\\u0041\u202e\u001b"}`)), `
  │ {
  │   "z": 9007199254740993,
  │   "a": [
  │     1.10,
  │     {}
  │   ],
  │   "s": "é😀\\u0041\u202e\u001b"
  │ }`},
		"structured content wins": {`{"content":[{"type":"text","text":"copy"}],"structuredContent":[1e400]}`, "\n  │ [\n  │   1e400\n  │ ]"},
		"a wrapped string":        {`{"content":[{"type":"text","text":"a\n\nb\n"}],"structuredContent":{"result":"a\n\nb\n"}}`, "\n  │ a\n  │\n  │ b"},
		"nearly JSON":             {string(textResult(`[1] first,  {second}`)), "\n  │ [1] first,  {second}"},
		"prose wraps": {string(textResult(strings.Repeat("word ", 12))), `
  │ word word word word word word word word word word word
  │ word`},
		"JSON is clipped": {`{"structuredContent":["` + strings.Repeat("x", 100) + `"]}`, `
  │ [
  │   "` + strings.Repeat("x", 52) + `…
  │ ]
  ╰ 49 bytes of long lines left out; pipe or use --output to
    get it all`},
		"other blocks": {`{"content":[{"type":"audio","mimeType":"audio/wav","data":"AAAAAA=="},{"type":"resource_link","name":"Log","uri":"file:///log"},
			{"type":"resource","resource":{"uri":"note:1","text":"hi"}},{"type":"hologram"},7]}`, `
  │ [Audio · audio/wav · 4 bytes]
  │ [Resource link · Log · file:///log]
  │ [Resource · note:1 · 2 bytes]
  │ [Hologram]
  │ [Unknown block]`},
		"unknown shape": {`{"toolResult":1}`, "\n  │ {\n  │   \"toolResult\": 1\n  │ }"},
		"nothing":       {`{"content":[],"structuredContent":null}`, "\n  ╰ No output"},
	} {
		got := finished([]byte(tc.result)).Terminal(60, false)
		if diff := cmp.Diff("✓ Listed issues  linear · 312 ms"+tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestErrors(t *testing.T) {
	flagged := finished([]byte(`{"isError":true,"structuredContent":{},"content":[{"type":"text","text":"no such team"}]}`))
	lost := New(Call{Tool: "create_issue", Failure: "the outcome is unknown", Elapsed: 61 * time.Second})
	for want, c := range map[string]Card{
		"✗ Failed to list issues  linear · 312 ms\n  │ no such team":          flagged,
		"✗ Error while creating issue  1 min 1 s\n  │ the outcome is unknown": lost,
	} {
		if got := c.Terminal(0, false); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if !strings.Contains(c.HTML(), "<details open>") {
			t.Errorf("%s: the error is folded away", c.title)
		}
	}
}

func TestRunning(t *testing.T) {
	for _, tc := range []struct {
		progress, total float64
		message         string
		width           int
		want            string
	}{
		{0, 0, "", 80, "⠹ Listing issues  Engineering  linear · 1.2 s"},
		{29, 100, "page\n3", 80, "⠹ Listing issues  Engineering  29% page 3  linear · 1.2 s"},
		{1500, 0, "", 80, "⠹ Listing issues  Engineering  1500  linear · 1.2 s"},
		{math.Inf(1), 1, "", 80, "⠹ Listing issues  Engineering  100%  linear · 1.2 s"},
		{math.NaN(), 1, "", 80, "⠹ Listing issues  Engineering  linear · 1.2 s"},
		{1, 2, "", 32, "⠹ Listing issues  50%  1.2 s"},
		{1, 2, "", 10, "⠹ Listin…"},
	} {
		c := New(Call{
			Connection: "linear", Tool: "list_issues", Arguments: []byte(`{"team":"Engineering"}`),
			Elapsed: 1250 * time.Millisecond, Progress: tc.progress, Total: tc.total, Message: tc.message,
		})
		if got := c.Terminal(tc.width, false); got != tc.want {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}

func TestOutputIsBounded(t *testing.T) {
	const n = 1 << 20
	blocks := func(block string) []byte {
		return []byte(`{"content":[` + strings.Repeat(block+",", 999) + block + `]}`)
	}
	for name, tc := range map[string]struct {
		result         []byte
		terminal, html string
	}{
		"many lines":   {textResult(strings.Repeat("line\n", 1000)), "970 more lines (3.8 KiB) left out", "600 more lines (2.3 KiB) left out"},
		"one line":     {textResult(strings.Repeat("é", n)), "2.0 MiB of long lines left out", "2.0 MiB of long lines left out"},
		"wide lines":   {textResult(strings.Repeat(strings.Repeat("x", 4096)+"\n", 100)), "99 more lines", "84 more lines"},
		"long JSON":    {textResult("[" + strings.Repeat("1,", n) + "1]"), "1,048,549 more lines", "1,048,179 more lines"},
		"deep JSON":    {[]byte(`{"structuredContent":` + strings.Repeat("[", n) + strings.Repeat("]", n) + `}`), "2.0 MiB", "2.0 MiB"},
		"many blocks":  {blocks(`{"type":"audio"}`), "970 more blocks left out", "950 more blocks left out"},
		"zero width":   {textResult(strings.Repeat("\u0301", n)), "2.0 MiB", "2.0 MiB"},
		"a huge image": {[]byte(`{"content":[{"type":"image","mimeType":"image/png","data":"` + strings.Repeat("AAAA", n) + `"}]}`), "3.0 MiB", "3.0 MiB"},
	} {
		c := finished(tc.result)
		if got := c.Terminal(100, false); !strings.Contains(got, tc.terminal) || strings.Count(got, "\n") > maxRows+1 || len(got) > 8<<10 {
			t.Errorf("%s: want a short card with %q, got\n%s", name, tc.terminal, got)
		}
		if got := c.HTML(); !strings.Contains(got, tc.html) || len(got) > 100<<10 {
			t.Errorf("%s: %d bytes of HTML end in %s, want %q", name, len(got), got[len(got)-100:], tc.html)
		}
	}
}

func TestOnlySafeImagesAreInline(t *testing.T) {
	for _, tc := range []struct {
		mimeType, data string
		inline         bool
	}{
		{"image/png", "AAAA", true},
		{"image/svg+xml", "AAAA", false},
		{"image/png image/jpeg", "AAAA", false},
		{"image/png", `AAAA" onerror="x`, false},
	} {
		got := finished(fmt.Appendf(nil, `{"content":[{"type":"image","mimeType":%q,"data":%q}]}`, tc.mimeType, tc.data)).HTML()
		if strings.Contains(got, "<img") != tc.inline {
			t.Errorf("%s with data %s: want inline to be %v", tc.mimeType, tc.data, tc.inline)
		}
	}
}

func FuzzJSONLayout(f *testing.F) {
	for _, seed := range []string{`{}`, ` [ [ ] , { "a" : [ 1 , -2.50e3 ] } , null ] `, `{"a,:{\"":"\\","a":"\u003c\ud800\u0022"}`, "[\"\u009b\xff\"]"} {
		f.Add(seed)
	}
	decode := func(t *testing.T, text string) (tokens []json.Token) {
		dec := json.NewDecoder(strings.NewReader(text))
		dec.UseNumber()
		for {
			next, err := dec.Token()
			if err == io.EOF {
				return tokens
			} else if err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			tokens = append(tokens, next)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		var want bytes.Buffer
		if !looksLikeJSON(text) || json.Indent(&want, []byte(strings.TrimSpace(text)), "", " ") != nil {
			return
		}
		var lines []string
		for depth, source := range jsonLines(text) {
			lines = append(lines, strings.Repeat(" ", depth)+readableJSON(source))
		}
		got := strings.Join(lines, "\n")
		if diff := cmp.Diff(decode(t, text), decode(t, got)); diff != "" {
			t.Errorf("the value changed:\n%s", diff)
		}
		if !strings.Contains(text, `\u`) && got != string(termtext.JSON(want.Bytes())) {
			t.Errorf("got\n%s\nwant\n%s", got, &want)
		}
	})
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{
		`"'></style></title></pre><script>alert(1)</script>`, "\x1b]0;x\a\x1b[2J\r\n\u009b\u202e\xff", "%s%!d",
		`{"<b>":["<i>\u001b"]}`, `{"content":[{"type":"text"`, "日本語\t日本語 👩‍💻",
	} {
		f.Add(seed, uint8(7))
		f.Add(seed, uint8(79))
	}
	ourColors := regexp.MustCompile(`\x1b\[(0|1|2|3\d)m`)
	ourTags := regexp.MustCompile(`</?(div|span|pre|details|summary)( open| (class|role|aria-label|title)="[^"<>]*"| style="width: \d+%")*>`)
	f.Fuzz(func(t *testing.T, s string, narrow uint8) {
		width := int(narrow) + 1
		blocks := fmt.Sprintf(`{"content":[{"type":%[1]s,"name":%[1]s,"uri":%[1]s,"mimeType":%[1]s}]}`, quote(s))
		for _, call := range []Call{{Message: s, Total: 1}, {Failure: s}, {Result: []byte(s)}, {Result: textResult(s)}, {Result: []byte(blocks)}} {
			call.Connection, call.Tool, call.Arguments = s, s, []byte("{"+quote(s)+":"+quote(s)+"}")
			c := New(call)
			plain := c.Terminal(width, false)
			colored := ourColors.ReplaceAllString(c.Terminal(width, true), "")
			if termtext.Clean(plain+colored) != plain+colored || c.state == running && strings.Contains(plain, "\n") {
				t.Errorf("control codes in %q or %q", plain, colored)
			}
			for row := range strings.SplitSeq(plain, "\n") {
				if ansi.StringWidth(row) > width {
					t.Errorf("%q is wider than %d", row, width)
				}
			}
			_, body, _ := strings.Cut(c.HTML(), "</style>")
			if text := ourTags.ReplaceAllString(body, ""); strings.ContainsAny(text, `<>"'`) || termtext.Clean(body) != body {
				t.Errorf("markup or control codes in %q", text)
			}
		}
	})
}

// BenchmarkLargeResult sets a card beside the least that reading its result could cost.
func BenchmarkLargeResult(b *testing.B) {
	rows := "[" + strings.Repeat(`{"id":123456,"title":"A row like the rest"},`, 1<<20) + "{}]"
	for name, result := range map[string][]byte{
		"text":         textResult(strings.Repeat("x", 64<<20)),
		"JSON in text": textResult(rows),
		"structured":   []byte(`{"structuredContent":` + rows + `}`),
	} {
		b.Run(name+"/card", func(b *testing.B) {
			for b.Loop() {
				finished(result).HTML()
			}
		})
		b.Run(name+"/json.Valid", func(b *testing.B) {
			for b.Loop() {
				json.Valid(result)
			}
		})
	}
}
