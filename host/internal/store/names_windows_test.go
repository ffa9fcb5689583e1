package store

import (
	"path/filepath"
	"testing"
)

func TestConnectionNamedAsADevice(t *testing.T) {
	s := Open(t.TempDir())
	for id, want := range map[string]string{"aux": "%61ux.json", "com1": "%63om1.json", "nul.x": "%6Eul.x.json", "console": "console.json"} {
		if got := filepath.Base(s.ReviewPath(id)); got != want {
			t.Errorf("the file of %s is %s, want %s", id, got, want)
		}
	}
}
