//go:build unix

package system

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheckPrivate(t *testing.T) {
	dir, link := filepath.Join(t.TempDir(), "dir"), filepath.Join(t.TempDir(), "link")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	if err := checkPrivate(dir, os.Geteuid()); err != nil {
		t.Error(err)
	}
	if err := checkPrivate(dir, os.Geteuid()+1); err == nil || !strings.Contains(err.Error(), "another user") {
		t.Errorf("another user's directory: %v", err)
	}
	if checkPrivate(link, os.Geteuid()) == nil {
		t.Error("a link, which can be made to lead elsewhere, passed")
	}
}
