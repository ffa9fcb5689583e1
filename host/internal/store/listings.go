package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ListingPath names the stored listing of a connection. environment is a
// fingerprint of what that takes from its caller's variables, or empty.
func (s *Store) ListingPath(id, environment string) string {
	if environment == "" {
		return s.ConnectionPath("listings", id, ".json")
	}
	return filepath.Join(s.listingsByEnvironment(id), environment+".json")
}

func (s *Store) listingsByEnvironment(id string) string {
	return s.ConnectionPath("listings", id, ".callers")
}

// PruneListings removes the listings of all but a connection's [MaxCallers] latest environments.
func (s *Store) PruneListings(id string) error {
	dir := s.listingsByEnvironment(id)
	entries, _ := os.ReadDir(dir) // Most connections have none.
	var files []fs.FileInfo
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasSuffix(entry.Name(), ".json") {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(len(files), MaxCallers):] {
		if err := os.Remove(filepath.Join(dir, old.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
