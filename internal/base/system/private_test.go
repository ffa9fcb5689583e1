package system

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestOnlyAbandonedDirectoriesAreRemoved(t *testing.T) {
	root := t.TempDir()
	abandoned, foreign := filepath.Join(root, tempPrefix+"123"), filepath.Join(root, tempPrefix+"notes")
	for _, path := range []string{abandoned, foreign} {
		if err := os.Mkdir(path, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	var makers sync.WaitGroup
	for range 32 {
		makers.Go(func() {
			dir, err := newTempDirIn(root)
			if err != nil {
				t.Error(err)
				return
			}
			t.Cleanup(dir.Remove)
		})
	}
	makers.Wait()

	entries, _ := os.ReadDir(root)
	if _, err := os.Stat(abandoned); err == nil || len(entries) != 33 {
		t.Errorf("want the 32 in use and %s, got %v", foreign, entries)
	}
}
