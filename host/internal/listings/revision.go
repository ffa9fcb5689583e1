package listings

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/prime-mcp/prime/host/internal/fingerprint"
	"github.com/prime-mcp/prime/host/internal/resolve"
)

// Revision fingerprints the files that decide which listings there are. It reads none of them.
func Revision(r *resolve.Resolver) string {
	s := r.Store
	paths := []string{
		s.Settings.Path,
		filepath.Join(s.Dir, "auth.json"),
		filepath.Join(s.Dir, "mcp-connections.json"),
		s.Path("credentials.json"),
		s.Plugins.Path,
		s.Profiles.Path,
		filepath.Dir(s.ReviewPath("")),
		r.Secrets.File.Path,
	}
	stored, _ := os.ReadDir(s.Path(folder))
	for _, file := range stored {
		paths = append(paths, s.Path(folder, file.Name()))
	}
	var parts []string
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			parts = append(parts, fmt.Sprint(path, info.Size(), info.ModTime().UnixNano()))
		}
	}
	return fingerprint.Of(parts...)
}
