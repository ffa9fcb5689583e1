package system

import (
	"os"
	"path/filepath"
	"time"
)

// NewAgingDir makes a private directory that outlasts this process. All such
// directories are in one temporary one, from which it removes those older than lifetime.
func NewAgingDir(lifetime time.Duration) (string, error) {
	parent, err := ownTempDir("prime-results")
	if err != nil {
		return os.MkdirTemp("", "prime-") // Another user may have taken the name.
	}
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > lifetime {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // The next call tries again.
		}
	}
	return os.MkdirTemp(parent, "")
}
