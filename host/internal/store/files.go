package store

import (
	"encoding/json"
	"os"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/jsonfile"
)

// connectionValue returns a member of a connection's file, or nil if it cannot
// be read. Until we have written that file, it reads the one from release 0.1.0.
func (s *Store) connectionValue(folder, id, member string) json.RawMessage {
	path := s.ConnectionPath(folder, id, ".json")
	doc, err := OwnFile(path).Read()
	if err != nil {
		return nil
	}
	if value := doc.Get(member); value != nil {
		return value
	}
	if _, legacy := s.legacyFile(folder, id); legacy != nil {
		return legacy.Get(member)
	}
	return nil
}

// legacyFile returns a connection's file under its old name, or a nil document
// if it has no such file.
func (s *Store) legacyFile(folder, id string) (path string, doc *jsonfile.Document) {
	path = s.legacyPath(folder, id, ".json")
	if path == s.ConnectionPath(folder, id, ".json") {
		return "", nil
	}
	doc, err := OwnFile(path).Read()
	if err != nil {
		return "", nil
	}
	// On a disk that ignores case, the old name of DB's file opens db's.
	if owner := doc.Get("id"); owner != nil && gjson.ParseBytes(owner).Str != id {
		return "", nil
	}
	return path, doc
}

func (s *Store) removeConnectionFiles(id string) error {
	paths := []string{s.ListingPath(id, ""), s.listingsByEnvironment(id)}
	for _, folder := range []string{"connections", "tools"} {
		paths = append(paths, s.ConnectionPath(folder, id, ".json"))
		if path, legacy := s.legacyFile(folder, id); legacy != nil {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}
