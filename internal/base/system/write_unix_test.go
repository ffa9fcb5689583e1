//go:build unix

package system

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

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
