package store

import (
	"sync"

	"github.com/prime-mcp/prime/host/internal/jsonfile"
)

// A Snapshot reads each shared file at most once, when it is first needed. A
// walk over all connections then costs one read, and sees one state. Its methods
// may be called concurrently.
type Snapshot struct {
	store *Store
	mu    sync.Mutex
	read  map[reader]readResult
}

type reader interface {
	Read() (*jsonfile.Document, error)
}

type readResult struct {
	doc *jsonfile.Document
	err error
}

// Snapshot starts a snapshot. It touches nothing.
func (s *Store) Snapshot() *Snapshot { return &Snapshot{store: s, read: map[reader]readResult{}} }

// Read returns the content of one of the store's files.
func (s *Snapshot) Read(file reader) (*jsonfile.Document, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	result, ok := s.read[file]
	if !ok {
		result.doc, result.err = file.Read()
		s.read[file] = result
	}
	return result.doc, result.err
}

// Record returns a connection's record, or nil.
func (s *Snapshot) Record(id string) (*Record, error) {
	doc, err := s.Read(s.store.records)
	if err != nil {
		return nil, err
	}
	return recordIn(doc, id), nil
}

// Grant returns the grant in slot, or nil.
func (s *Snapshot) Grant(slot Slot) (Grant, error) {
	doc, err := s.Read(slot.file)
	if err != nil {
		return nil, err
	}
	return slot.grantIn(doc), nil
}
