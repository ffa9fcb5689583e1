// Package store knows the files of the agent directory.
//
// settings.json, auth.json and mcp-connections.json keep Prime Agent's shapes.
// What those have no place for is under mcp-host, in files with a version.
package store

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/prime-mcp/prime/host/internal/fingerprint"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/internal/base/plainjson"
)

// A Store is an agent directory. Its methods may be called concurrently.
type Store struct {
	Dir      string
	Settings *jsonfile.File
	Plugins  Versioned
	Profiles Versioned

	auth       *jsonfile.File
	pluginAuth Versioned
	records    Versioned
}

// Open returns the store in dir. It touches nothing.
func Open(dir string) *Store {
	s := &Store{
		Dir:      dir,
		Settings: &jsonfile.File{Path: filepath.Join(dir, "settings.json"), Lenient: true},
		auth:     &jsonfile.File{Path: filepath.Join(dir, "auth.json")},
		records:  Versioned{&jsonfile.File{Path: filepath.Join(dir, "mcp-connections.json"), Indent: "\t", FinalNewline: true}},
	}
	s.Plugins = OwnFile(s.Path("plugins.json"))
	s.Profiles = OwnFile(s.Path("profiles.json"))
	s.Profiles.Lenient = true
	s.pluginAuth = OwnFile(s.Path("credentials.json"))
	return s
}

// Path names a file of the host's own.
func (s *Store) Path(elem ...string) string {
	return filepath.Join(append([]string{s.Dir, "mcp-host"}, elem...)...)
}

// ProjectsDir holds a store for each project that has had servers.
func (s *Store) ProjectsDir() string { return s.Path("projects") }

// Project returns the store of the project in dir. It touches nothing.
func (s *Store) Project(dir string) *Store {
	return Open(filepath.Join(s.ProjectsDir(), fingerprint.Of(dir)))
}

// ReviewPath names the file of a connection's accepted tools. A logout leaves it.
func (s *Store) ReviewPath(id string) string { return s.ConnectionPath("reviews", id, ".json") }

// ConnectionPath names a connection's file in one of the host's folders. An id
// from a hand-written entry may be any text. A capital letter is written as !
// and the small letter, so that DB and db differ on a disk that ignores case.
func (s *Store) ConnectionPath(folder, id, extension string) string {
	var name strings.Builder
	for i := range len(id) {
		char := id[i : i+1]
		if "A" <= char && char <= "Z" {
			name.WriteString("!" + strings.ToLower(char))
		} else {
			name.WriteString(url.PathEscape(char))
		}
	}
	return s.Path(folder, escapeDevice(name.String())+extension)
}

// escapeDevice escapes the first letter of a name that Windows keeps for a device, such as aux.
func escapeDevice(name string) string {
	if stem, _, _ := strings.Cut(name, "."); stem == "" || filepath.IsLocal(stem) {
		return name
	}
	return fmt.Sprintf("%%%02X%s", name[0], name[1:])
}

// legacyPath is the name that release 0.1.0 gives a connection's file. It
// differs from ConnectionPath only for an id with a capital letter.
func (s *Store) legacyPath(folder, id, extension string) string {
	return s.Path(folder, url.PathEscape(id)+extension)
}

// OwnFile returns the versioned file at path, which is one of the host's own.
func OwnFile(path string) Versioned {
	return Versioned{&jsonfile.File{Path: path, FinalNewline: true}}
}

// Versioned is a file whose "version" is 1. One of another version is neither
// read nor overwritten.
type Versioned struct{ *jsonfile.File }

// A VersionError reports a file that a newer program wrote.
type VersionError struct{ Path, Version string }

func (e *VersionError) Error() string {
	return fmt.Sprintf("%s has format version %s, and this prime knows only version 1", e.Path, e.Version)
}

// Read returns the file's content, which the caller must not edit.
func (v Versioned) Read() (*jsonfile.Document, error) {
	doc, err := v.File.Read()
	if err != nil {
		return nil, err
	}
	return doc, v.check(doc)
}

// Update edits the file under its lock.
func (v Versioned) Update(ctx context.Context, edit func(*jsonfile.Document) error) error {
	return v.File.Update(ctx, func(doc *jsonfile.Document) error {
		if err := v.check(doc); err != nil {
			return err
		}
		if err := doc.Set(json.RawMessage("1"), "version"); err != nil {
			return err
		}
		return edit(doc)
	})
}

func (v Versioned) check(doc *jsonfile.Document) error {
	if version := doc.Get("version"); version != nil && string(version) != "1" {
		return &VersionError{v.Path, string(version)}
	}
	return nil
}

// Set stores value in doc as JSON, with no HTML escapes to trouble a reader.
func Set(doc *jsonfile.Document, value any, path ...string) error {
	raw, err := plainjson.Marshal(value)
	if err != nil {
		return err
	}
	return doc.Set(raw, path...)
}
