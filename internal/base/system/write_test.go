package system

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLinkTarget(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Chdir(root)
	must(t, os.MkdirAll("dotfiles/agent", 0o700))
	for link, to := range map[string]string{
		"agent": "dotfiles/agent", "dotfiles/agent/up": "../new.json", "chain": "agent/up", "loop": "loop",
	} {
		must(t, os.Symlink(to, link))
	}
	for file, want := range map[string]string{
		"agent/plain": "agent/plain", "agent/up": "dotfiles/new.json", "chain": "dotfiles/new.json",
	} {
		if got, err := LinkTarget(filepath.Join(root, file)); got != filepath.Join(root, want) {
			t.Errorf("LinkTarget(%s) = %s, %v; want %s", file, got, err, want)
		}
	}
	if _, err := LinkTarget("loop"); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("a loop gave %v", err)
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
