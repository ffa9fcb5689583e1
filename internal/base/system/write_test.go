package system

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReplaceTakesTheLongestNameAndLeavesNoDraft(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, strings.Repeat("é", 127))
	must(t, Replace(path, []byte("old"), Private))
	must(t, Replace(path, []byte("new"), Private))
	if Replace(dir, nil, Private) == nil {
		t.Error("a directory was replaced")
	}
	data, _ := os.ReadFile(path)
	left, _ := filepath.Glob(filepath.Join(filepath.Dir(dir), ".*"))
	if entries, _ := os.ReadDir(dir); string(data) != "new" || len(entries) != 1 || len(left) > 0 {
		t.Errorf("the file holds %q, among %v and %v", data, entries, left)
	}
}
