package serve

import (
	"path/filepath"
	"testing"
)

func TestRootWithADriveAfterTwoSlashes(t *testing.T) {
	dir := t.TempDir()
	for _, uri := range []string{"file://" + dir, "file://" + filepath.ToSlash(dir), "file:///" + filepath.ToSlash(dir)} {
		if got := directoryOf(uri); got != dir {
			t.Errorf("directoryOf(%s) = %q", uri, got)
		}
	}
}
