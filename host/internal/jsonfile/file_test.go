package jsonfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/internal/base/system"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFile(t testing.TB, content string) *File {
	t.Helper()
	f := &File{Path: filepath.Join(t.TempDir(), "auth.json")}
	must(t, os.WriteFile(f.Path, []byte(content), 0o644))
	return f
}

func set(name, value string) func(*Document) error {
	return func(d *Document) error { return d.Set(json.RawMessage(value), name) }
}

func expectContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %.80q (%v), want %.80q", path, got, err, want)
	}
}

func expectMode(t *testing.T, path string, want os.FileMode) {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	if info.Mode() != want {
		t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
	}
}

func expectSiblings(t *testing.T, f *File, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(f.Path))
	must(t, err)
	var got []string
	for _, entry := range entries {
		if entry.Name() != filepath.Base(f.Path) {
			got = append(got, entry.Name())
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("beside the file are %q, want %q", got, want)
	}
}

func TestReadNoticesEveryChange(t *testing.T) {
	f := newFile(t, `{"a":1}`)
	first, err := f.Read()
	must(t, err)
	if again, _ := f.Read(); again != first {
		t.Error("the same bytes gave another document")
	}
	must(t, f.Update(t.Context(), set("a", "2")))
	second, err := f.Read()
	must(t, err)
	must(t, os.Remove(f.Path))
	third, err := f.Read()
	must(t, err)
	if got := fmt.Sprintf("%s,%s,%s", first.Get("a"), second.Get("a"), third.Get("a")); got != "1,2," {
		t.Errorf("read %s", got)
	}
	expectSiblings(t, f)
}

func TestReadNoticesAChangeThatKeepsSizeAndTime(t *testing.T) {
	f := newFile(t, `{"a":1}`)
	info, err := os.Stat(f.Path)
	must(t, err)
	for f.cache == nil || f.cache.stamp == (system.Stamp{}) { // until Read trusts the stamp
		_, err := f.Read()
		must(t, err)
		time.Sleep(time.Millisecond)
	}
	must(t, os.WriteFile(f.Path, []byte(`{"a":2}`), 0o600))
	must(t, os.Chtimes(f.Path, info.ModTime(), info.ModTime()))
	doc, err := f.Read()
	must(t, err)
	if string(doc.Get("a")) != "2" {
		t.Errorf("read %s", doc.Get())
	}
}

func TestEditKeepsTheTextOfEveryEncoding(t *testing.T) {
	const before, after, bom = "{\r\n\t\"é\": \"😀\" // c\r\n}", "{\r\n\t\"é\": \"😀\", // c\r\n\t\"a\": 1\r\n}", "\uFEFF"
	inUTF16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(before)
		must(t, err)
		return encoded
	}
	for content, want := range map[string]string{
		bom + before:                  bom + after,
		inUTF16(unicode.LittleEndian): after,
		inUTF16(unicode.BigEndian):    after,
		bom:                           bom + "{\n  \"a\": 1\n}",
		"\xff\xfe":                    "{\n  \"a\": 1\n}",
		"{\"latin\":\"\xe9\"}":        "{\"latin\":\"\xe9\",\"a\":1}",
	} {
		f := newFile(t, content)
		f.Lenient = true
		must(t, f.Update(t.Context(), set("a", "1")))
		expectContent(t, f.Path, want)
	}
}

func TestReadWaitsForAWriterInPlace(t *testing.T) {
	for _, half := range []string{`{"a":`, ``} {
		synctest.Test(t, func(t *testing.T) {
			f := newFile(t, "{}")
			must(t, os.WriteFile(f.Path, []byte(half), 0o600))
			must(t, os.Mkdir(f.Path+".lock", 0o700))
			if _, err := f.Read(); errors.As(err, new(*SyntaxError)) != (half != "") {
				t.Errorf("%q, with a writer that never finishes: %v", half, err)
			}
			time.AfterFunc(writerTimeout/2, func() {
				if err := errors.Join(os.WriteFile(f.Path, []byte(`{"a":1}`), 0o600), os.Remove(f.Path+".lock")); err != nil {
					t.Error(err)
				}
			})
			if doc, err := f.Read(); err != nil || doc.Get("a") == nil {
				t.Errorf("%q, with a writer that finishes: %v", half, err)
			}
		})
	}
}

func TestReadDoesNotWaitForItsOwnLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, start := newFile(t, "{}"), time.Now()
		must(t, os.WriteFile(f.Path, nil, 0o600))
		must(t, f.Update(t.Context(), func(*Document) error {
			_, err := f.Read()
			return err
		}))
		if waited := time.Since(start); waited > 0 {
			t.Errorf("waited %v", waited)
		}
	})
}

func TestRefusesWhatIsNotASmallFile(t *testing.T) {
	fifo := &File{Path: filepath.Join(t.TempDir(), "fifo")}
	must(t, syscall.Mkfifo(fifo.Path, 0o600))
	for f, want := range map[*File]string{
		fifo:                "not a regular file",
		{Path: t.TempDir()}: "not a regular file",
		newFile(t, strings.Repeat(" ", maxSize+1)): "8 MiB",
	} {
		_, readErr := f.Read()
		for _, err := range []error{readErr, f.Update(t.Context(), set("a", "1"))} {
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), f.Path) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestUpdateCreatesPrivately(t *testing.T) {
	f := &File{Path: filepath.Join(t.TempDir(), "agent", "records.json"), Indent: "\t", FinalNewline: true}
	must(t, f.Update(t.Context(), set("a", "1")))
	expectContent(t, f.Path, "{\n\t\"a\": 1\n}\n")
	expectMode(t, f.Path, 0o600)
	expectMode(t, filepath.Dir(f.Path), os.ModeDir|0o700)
	expectSiblings(t, f)
}

func TestUpdateWritesThroughSymlink(t *testing.T) {
	for target, want := range map[string]string{
		newFile(t, `{"a":0}`).Path:                  `{"a":1}`,
		filepath.Join(t.TempDir(), "new", "a.json"): "{\n  \"a\": 1\n}",
	} {
		link := &File{Path: filepath.Join(t.TempDir(), "link.json")}
		must(t, os.Symlink(target, link.Path))
		must(t, link.Update(t.Context(), set("a", "1")))
		expectContent(t, target, want)
		expectContent(t, link.Path, want)
		expectMode(t, target, 0o600)
		expectSiblings(t, link)
	}
}

func TestUpdateLeavesTheFileAlone(t *testing.T) {
	for _, tt := range []struct {
		content string
		edit    func(*Document) error
		want    string
	}{
		{`{"a": 1}`, set("a", "1"), "<nil>"},
		{`{"a": 1`, set("a", "2"), "line 1, column 8"},
		{`// only a comment`, set("a", "2"), "line 1"},
		{`{}`, func(d *Document) error { return errors.Join(set("a", "1")(d), errors.New("refused")) }, "refused"},
		{`{}`, set("a", `"`+strings.Repeat("x", maxSize)+`"`), "8 MiB"},
	} {
		f := newFile(t, tt.content)
		must(t, os.Chmod(f.Path, 0o640)) // Any write would change this.
		if err := f.Update(t.Context(), tt.edit); !strings.Contains(fmt.Sprint(err), tt.want) {
			t.Errorf("got %v, want %q", err, tt.want)
		}
		expectContent(t, f.Path, tt.content)
		expectMode(t, f.Path, 0o640)
		expectSiblings(t, f)
	}
}

func TestUpdateThatLostItsLockWritesNothing(t *testing.T) {
	f := newFile(t, `{}`)
	err := f.Update(t.Context(), func(d *Document) error {
		// This is what Prime Agent does to a holder that is suspended.
		must(t, os.Remove(f.Path+".lock"))
		must(t, os.WriteFile(f.Path, []byte(`{"theirs":1}`), 0o600))
		return set("ours", "1")(d)
	})
	if !errors.Is(err, dirlock.ErrLost) {
		t.Errorf("got %v", err)
	}
	expectContent(t, f.Path, `{"theirs":1}`)
	expectSiblings(t, f)
}

func TestUpdateRemovesOnlyOrphanedTemporaryFiles(t *testing.T) {
	f := newFile(t, "")
	const orphan, inUse, backup = ".auth.json1234567890123456789", ".auth.json2234567890123456789", ".auth.json20260101"
	for name, age := range map[string]time.Duration{orphan: time.Hour, inUse: -time.Hour, backup: time.Hour} {
		path := filepath.Join(filepath.Dir(f.Path), name)
		must(t, os.WriteFile(path, nil, 0o600))
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	}
	must(t, f.Update(t.Context(), set("a", "1")))
	expectSiblings(t, f, backup, inUse)
}

func TestReserveLeavesNoName(t *testing.T) {
	f := newFile(t, "{}")
	release, err := f.Reserve()
	must(t, err)
	defer release()
	expectSiblings(t, f)
	if _, err := (&File{Path: filepath.Join(f.Path, "below-a-file")}).Reserve(); !errors.Is(err, syscall.ENOTDIR) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkLookup sets the work done on every call beside a bare read of the file.
func BenchmarkLookup(b *testing.B) {
	f := newFile(b, `{"mcpServers":{"first":{"url":"https://a.example"}`+strings.Repeat(`,"other":{"command":"serve"}`, 50)+`}}`)
	b.Run("os.ReadFile", func(b *testing.B) {
		for b.Loop() {
			_, err := os.ReadFile(f.Path)
			must(b, err)
		}
	})
	b.Run("Read and Get", func(b *testing.B) {
		for b.Loop() {
			doc, err := f.Read()
			must(b, err)
			doc.Get("mcpServers", "first")
		}
	})
}

// BenchmarkEveryMember looks up each member of a file. The time per member should not grow.
func BenchmarkEveryMember(b *testing.B) {
	for _, size := range []int{100, 10_000} {
		names, values := make([]string, size), make([]json.RawMessage, size)
		for i := range size {
			names[i], values[i] = fmt.Sprint("server", i), json.RawMessage(`{"command":"serve"}`)
		}
		f := newFile(b, "")
		must(b, f.Update(b.Context(), func(d *Document) error { return d.SetEach([]string{"mcpServers"}, names, values) }))
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				doc, err := f.Read()
				must(b, err)
				doc.Get("mcpServers", names[i%size])
			}
		})
	}
}
