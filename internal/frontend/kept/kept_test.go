package kept

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
)

func textResult(text string) host.Result { return resultOf(textBlock(text)).Bytes() }

func idOf(t testing.TB, preview host.Result) string {
	t.Helper()
	id := gjson.GetBytes(preview, "_meta."+idKey).Str
	if id == "" {
		t.Fatalf("no id in %.200s", preview)
	}
	return id
}

func first(result host.Result) string { return gjson.GetBytes(result, "content.0.text").Str }

// readAll follows a request's pages to their end.
func readAll(ctx context.Context, t testing.TB, s *Store, r Request, limit int) (pages []string) {
	t.Helper()
	for {
		reply, err := s.Read(ctx, r, limit)
		if err != nil {
			t.Fatal(err)
		}
		if len(reply) > min(limit, maxReply) {
			t.Fatalf("a page takes %d bytes", len(reply))
		}
		pages = append(pages, first(reply))
		if r.Offset = gjson.GetBytes(reply, "_meta."+nextKey).Int(); r.Offset == 0 {
			return pages
		}
	}
}

func FuzzPagesJoinToTheText(f *testing.F) {
	f.Add("plain\n", "a.b")
	f.Add("é天😀\r\n\x00\"\\\u2028<İ", "[0]")
	f.Add(`{"a":[1]}`, "A")
	f.Fuzz(func(t *testing.T, piece, word string) {
		var s Store
		text := strings.Repeat(strings.ToValidUTF8(piece, "")+".", 1+5000/(len(piece)+1)) + strings.Repeat(" ", 2048)
		preview := s.Shorten(t.Context(), textResult(text), 2048)
		if len(preview) > 2048 || !strings.HasPrefix(text, first(preview)) {
			t.Errorf("the preview is %s", preview)
		}
		id := idOf(t, preview)
		if strings.Join(readAll(t.Context(), t, &s, Request{ID: id}, 2048), "") != text {
			t.Error("the pages do not join to the text")
		}
		readAll(t.Context(), t, &s, Request{ID: id, Find: word}, 2048)
		follow(parse(piece), word)
		shape(piece, 100)
	})
}

func TestWhatAPreviewHolds(t *testing.T) {
	long := strings.Repeat("x", 60_000)
	image := `{"type":"image","mimeType":"image/png","data":"` + long + `"}`
	for name, c := range map[string]struct {
		result string
		want   []string // nil if it passes whole
	}{
		"a small result": {`{"content":[],"n":1.0}`, nil},
		"an image":       {`{"content":[` + textBlock("Here") + `,` + image + `]}`, nil},
		"text":           {string(textResult(long + "\nend\n")), []string{"60005 bytes", "2 lines"}},
		"text and image": {`{"content":[` + textBlock(long) + `,` + image + `]}`, []string{image}},
		"an error":       {`{"content":[` + textBlock(long) + `],"isError":true,"_meta":{"a":1.0}}`, []string{`"isError":true`, `"a":1.0`}},
		"JSON":           {string(textResult(`{"rows":[{"id":1},"` + long + `"]}`)), []string{`rows\": [2 items, the first {\"id\": number}]`}},
		"structured":     {`{"content":[` + textBlock("Done") + `],"structuredContent":{"a":"` + long + `"}}`, []string{textBlock("Done"), "its structuredContent"}},
		"both":           {`{"content":[` + textBlock(long) + `],"structuredContent":{"a":1}}`, []string{"the path structuredContent"}},
		"a link too":     {`{"content":[` + textBlock(long) + `,{"type":"resource_link"}]}`, []string{"content.0 to content.1"}},
		"a resource":     {`{"content":[{"type":"resource","resource":{"text":"` + long + `"}}]}`, []string{"its JSON"}},
		"a huge image":   {`{"content":[{"type":"image","data":"` + strings.Repeat(long, 100) + `"}]}`, []string{"its JSON"}},
	} {
		var s Store
		got := string(s.Shorten(t.Context(), host.Result(c.result), DefaultLimit))
		if c.want == nil && got != c.result {
			t.Errorf("%s was changed", name)
		}
		if size := len(strings.Replace(got, image, "", 1)); size > 16<<10 || !gjson.Valid(got) {
			t.Errorf("%s: %d bytes: %.200s", name, size, got)
		}
		for _, want := range c.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: no %.80s in …%s", name, want, got[len(got)-700:])
			}
		}
		if string(s.Shorten(t.Context(), host.Result(c.result), 0)) != c.result {
			t.Errorf("%s was changed with no limit", name)
		}
	}
}

func TestRead(t *testing.T) {
	var s Store
	pad := strings.Repeat("x", 3000)
	keep := func(result string) string { return idOf(t, s.Shorten(t.Context(), host.Result(result), 2048)) }
	lines := keep(string(textResult("né\nAn Error here\n" + pad + "\nerror, error\n")))
	data := keep(`{"content":[` + textBlock(`{"rows":[{"id":9007199254740993,"a.b":"dot","*":1.0}],"pad":"`+pad+`"}`) + `],"structuredContent":{"total":7}}`)
	for r, want := range map[Request]string{
		{ID: lines, Find: "ERROR"}:                  "4: An Error here\n3019: error, error",
		{ID: lines, Find: "error", Offset: 20}:      "3019: error, error",
		{ID: lines, Find: "absent"}:                 "No line holds",
		{ID: lines, Offset: 2}:                      "é\nAn",
		{ID: lines, Offset: 3032}:                   "offset 3032 is out of range",
		{ID: lines, Offset: -1}:                     "offset -1 is out of range",
		{ID: lines, Path: "a"}:                      "this result is not JSON",
		{ID: "other"}:                               "no result is kept",
		{ID: data, Path: "rows.0.id"}:               "9007199254740993",
		{ID: data, Path: "rows[0].a.b"}:             "dot",
		{ID: data, Path: "rows.0.*"}:                "1.0",
		{ID: data, Path: "total"}:                   "7",
		{ID: data, Path: "structuredContent.total"}: "7",
		{ID: data, Path: "rows.0.a.b", Offset: 1}:   "ot",
		{ID: data, Path: "rows.1.id"}:               `there is nothing at the path "rows.1.id". "rows" is [1 item`,
		{ID: data, Path: "row"}:                     `there is nothing at the path "row". The top is {"rows": [1 item], "pad": string}`,
	} {
		reply, err := s.Read(t.Context(), r, 2048)
		got := first(reply)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%+v: got %.200q, want %q", r, got, want)
		}
	}
}

func TestFindShowsEveryMatchOfALongLine(t *testing.T) {
	var s Store
	var text strings.Builder
	for i := range 300 {
		fmt.Fprintf(&text, "%sneedle", strings.Repeat("é", i))
	}
	id := idOf(t, s.Shorten(t.Context(), textResult(text.String()), 4096))
	covered := make([]bool, text.Len())
	for line := range strings.SplitSeq(strings.Join(readAll(t.Context(), t, &s, Request{ID: id, Find: "needle"}, 4096), "\n"), "\n") {
		var at int
		var shown string
		if _, err := fmt.Sscanf(line, "%d: %s", &at, &shown); err != nil || !strings.HasPrefix(text.String()[at:], shown) {
			t.Fatalf("%q is not at its offset", line)
		}
		for i := range shown {
			covered[at+i] = covered[at+i] || strings.HasPrefix(shown[i:], "needle")
		}
	}
	for i, r := range text.String() {
		if r == 'n' && !covered[i] {
			t.Errorf("the match at %d is not shown", i)
		}
	}
}

func TestAResultBelongsToItsClientAndGoes(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	synctest.Test(t, func(t *testing.T) {
		var s Store
		busy, leave := context.WithCancel(t.Context())
		quiet := t.Context()
		isKept := func(client context.Context, id string) bool {
			synctest.Wait()
			_, err := s.Read(client, Request{ID: id}, DefaultLimit)
			return !errors.Is(err, errGone)
		}
		own, oldest := s.keep(quiet, "own", ""), s.keep(busy, "oldest", "")
		if isKept(busy, own) {
			t.Error("a client read another's result")
		}
		var newest string
		for range maxResults {
			newest = s.keep(busy, "more", "")
		}
		if len(s.entries) != maxResults || isKept(busy, oldest) || !isKept(busy, newest) || !isKept(quiet, own) {
			t.Error("the busy client did not push out just its own oldest results")
		}
		if files, _ := os.ReadDir(dir); len(files) > 0 {
			t.Errorf("%s has a name", files[0].Name())
		}
		s.entries[0].size = maxBytes
		if s.keep(busy, "more", ""); s.size() > maxBytes {
			t.Errorf("the store holds %d bytes", s.size())
		}
		leave()
		if isKept(busy, newest) || len(s.entries) != 1 {
			t.Error("results outlast their client")
		}
		for range 2 {
			if time.Sleep(lifetime - time.Second); !isKept(quiet, own) {
				t.Error("a result in use expired")
			}
		}
		if time.Sleep(lifetime); isKept(quiet, own) {
			t.Error("an unused result did not expire")
		}
	})
}

func TestAResultIsKeptWithoutADisk(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	var s Store
	if pages := readAll(t.Context(), t, &s, Request{ID: s.keep(t.Context(), "text", "{}")}, DefaultLimit); pages[0] != "text" {
		t.Errorf("got %q", pages)
	}
}

func TestParseLimit(t *testing.T) {
	const refused = -1
	for text, want := range map[string]int{
		"0": 0, "50000": 50000, "48KiB": 48 << 10, "48 k": 48 << 10, "1.5MB": 1_500_000,
		"": refused, "-1": refused, "big": refused, "NaN": refused, "5 words": refused,
	} {
		if got, err := ParseLimit(text); (err != nil) != (want == refused) || (err == nil && got != want) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}
