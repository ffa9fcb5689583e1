package clientfile_test

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/frontend/clientfile"
)

var (
	path     = []string{"s", "db"}
	newEntry = rawjson.ParseObject([]byte(`{"command":"prime","args":["serve"],"keep":1}`))
)

var edits = []struct{ name, before, after string }{
	{"a.json", "// top\n{\"s\": {\n\t\"db\": {\n\t\t\"command\": \"old\", // why\n\t\t\"env\": {\"K\": \"v\"},\n\t\t\"keep\": 1\n\t}, /* next */\n\t\"x\": 1.50,\n}}",
		"// top\n{\"s\": {\n\t\"db\": {\n\t\t\"command\": \"prime\", // why\n\t\t\"keep\": 1,\n\t\t\"args\": [\n\t\t  \"serve\"\n\t\t]\n\t}, /* next */\n\t\"x\": 1.50,\n}}"},
	{"twice.json", `{"s":{"db":{"url":"a"},"db":{"url":"b","keep":1}}}`, `{"s":{"db":{"url":"a"},"db":{"keep":1,"command":"prime","args":["serve"]}}}`},
	{"tables.toml", "m = inf # top\n\n[s.db] # mine\ncommand = 'old' # why\nargs = [\n  'a',\n]\nkeep = 1\n\n# next\n[s.x]\nurl = 'u'\n[s.db.env]\nK = '''\n[s.y]\n'''\n",
		"m = inf # top\n\n[s.db] # mine\ncommand = \"prime\" # why\nargs = [\"serve\"]\nkeep = 1\n\n# next\n[s.x]\nurl = 'u'\n"},
	{"dotted.toml", "[s]\r\n  \"db\".url = 'u'\r\n  x.url = 'v'", "[s]\r\n  db.command = \"prime\"\r\n  db.args = [\"serve\"]\r\n  db.keep = 1\r\n  x.url = 'v'"},
	{"inline.toml", "s = { x = {a='b'}, db = {url='u'} } # end", "s = { x = {a='b'}, db = {args = [\"serve\"], command = \"prime\", keep = 1} } # end"},
	{"new.toml", "[s.x]\nurl = 'u'", "[s.x]\nurl = 'u'\n\n[s.db]\ncommand = \"prime\"\nargs = [\"serve\"]\nkeep = 1\n"},
	{"new-inline.toml", "s = { x = {} }", "s = { x = {}, db = {args = [\"serve\"], command = \"prime\", keep = 1} }"},
	{"block.yaml", "# top\ns:\n  db:\n    args:\n    - a\n    env:\n      K: |\n        v\n    keep: 1 # why\n\n  # next\n  x: {}\nz: 1.10\n",
		"# top\ns:\n  db:\n    args: [\"serve\"]\n    keep: 1 # why\n    command: \"prime\"\n\n  # next\n  x: {}\nz: 1.10\n"},
	{"flow.yaml", "s:\r\n  db: {url: u,\r\n    keep: 1}\r\n  x: y", "s:\r\n  db: {args: [\"serve\"], command: \"prime\", keep: 1}\r\n  x: y"},
	{"empty.yaml", "s: {}\nz: 1", "s:\n  db:\n    command: \"prime\"\n    args: [\"serve\"]\n    keep: 1\nz: 1"},
	{"blank.yaml", "", "s:\n  db:\n    command: \"prime\"\n    args: [\"serve\"]\n    keep: 1\n"},
}

func TestAnEditChangesOnlyItsEntry(t *testing.T) {
	for _, c := range edits {
		got, err := clientfile.Put(clientfile.FormatOf(c.name), []byte(c.before), path, newEntry)
		if err != nil || string(got) != c.after {
			t.Errorf("%s: %v\n got %q\nwant %q", c.name, err, got, c.after)
		}
	}
}

func TestAnEditThatWouldReachAnotherEntryIsRefused(t *testing.T) {
	for name, text := range map[string]string{
		"anchor.yaml": "s:\n  db: &shared\n    url: hunter2\n  x: *shared\n",
		"merged.yaml": "base: &b {url: hunter2}\ns:\n  db:\n    <<: *b\n",
		"braces.yaml": "s: {db: {url: hunter2}, x: {}}",
		"array.toml":  "[[s]]\ndb = 'hunter2'",
		"broken.yaml": "s: [hunter2",
		"scalar.yaml": "hunter2",
		"text.json":   `{"s": "hunter2"}`,
	} {
		got, err := clientfile.Put(clientfile.FormatOf(name), []byte(text), path, newEntry)
		if err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s became %q (%v)", name, got, err)
		}
	}
}

// An edit is refused, or else it gives the entry, is idempotent, and can be reverted exactly.
func FuzzEdit(f *testing.F) {
	for _, c := range edits {
		f.Add(filepath.Ext(c.name), []byte(c.before), "a \"b\"\x7f\u2028")
	}
	f.Fuzz(func(t *testing.T, extension string, before []byte, word string) {
		format := clientfile.FormatOf(extension)
		entry := newEntry.With("marker", plainjson.Quote(word))
		after, err := clientfile.Put(format, before, path, entry)
		if err != nil {
			return
		}
		root, err := format.Parse(after)
		if err != nil || !clientfile.Equal(clientfile.Get(root, path...), entry.Bytes()) {
			t.Fatalf("%q became %q (%v)", before, after, err)
		}
		if again, err := clientfile.Put(format, after, path, entry); err != nil || !bytes.Equal(again, after) {
			t.Fatalf("a second edit made %q of %q (%v)", again, after, err)
		}
		root, _ = format.Parse(before)
		old := rawjson.ParseObject(clientfile.Get(root, path...))
		patch := clientfile.Diff(before, after)
		if len(old) == 0 || len(patch.New) == 0 {
			return
		}
		// The same bytes may stand twice in the entry, and then either place gives its old meaning.
		back, err := clientfile.Revert(format, after, path, old, patch)
		if err != nil || (bytes.Count(after, patch.New) == 1 && !bytes.Equal(back, before)) {
			t.Fatalf("%q came back as %q (%v)", before, back, err)
		}
	})
}

func TestAWriteKeepsTheEncodingModeAndLink(t *testing.T) {
	for before, after := range map[string]string{"a": "b", "\ufeffa": "\ufeffb", "\xff\xfea\x00": "\xff\xfeb\x00", "\xfe\xff\x00a": "\xfe\xff\x00b"} {
		dir := t.TempDir()
		target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
		if err := cmp.Or(os.WriteFile(target, []byte(before), 0o600), os.Chmod(target, 0o640), os.Symlink(target, link)); err != nil {
			t.Fatal(err)
		}
		file, err := clientfile.Read(link)
		if err := cmp.Or(err, file.Write([]byte("b"))); err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(target)
		if info, _ := os.Stat(target); string(got) != after || info.Mode() != 0o640 {
			t.Errorf("%q became %q, with mode %v", before, got, info.Mode())
		}
		if err := file.Write([]byte("c")); err == nil {
			t.Error("a file that had changed was written")
		}
	}
}
