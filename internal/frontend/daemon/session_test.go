package daemon

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOlderRelease(t *testing.T) {
	for version, older := range map[string]bool{"0.1.0": true, "0.9.12": true, "0.10.0": false, "0.10.1-rc1": false, "1.0.0": false} {
		if got := olderRelease(version, "0.10.0"); got != older {
			t.Errorf("%s is older than 0.10.0: %v", version, got)
		}
	}
}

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
