package store

import (
	"io/fs"
	"os"
)

// SandboxDir holds the private home and temporary folder of a sandboxed connection.
func (s *Store) SandboxDir(id string) string { return s.ConnectionPath("sandboxes", id, ".files") }

// RemoveSandboxDir deletes all that a sandboxed connection kept for itself.
func (s *Store) RemoveSandboxDir(id string) error {
	dir := s.SandboxDir(id)
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// Some caches, such as Go's, are read-only. A root keeps the server's links from leading out.
	if root, err := os.OpenRoot(dir); err == nil {
		_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = root.Chmod(path, 0o700) // RemoveAll reports what is left.
			}
			return nil
		})
		_ = root.Close()
	}
	return os.RemoveAll(dir)
}
