package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
)

type credentialFile interface {
	Read() (*jsonfile.Document, error)
	Update(context.Context, func(*jsonfile.Document) error) error
	Reserve() (release func(), err error)
}

// A Slot is the place of one connection's grant.
type Slot struct {
	file credentialFile
	path []string
	// shared is auth.json, if that is the file.
	shared *jsonfile.File
}

// SharedSlot is the connection's entry in auth.json, which Prime Agent uses too.
func (s *Store) SharedSlot(id string) Slot {
	return Slot{file: s.auth, path: []string{keyPrefix + id}, shared: s.auth}
}

// PluginSlot is where an installed plugin's grant is kept. Prime Agent need not
// parse it there, and no plugin is shown another's.
func (s *Store) PluginSlot(id, plugin string) Slot {
	return Slot{file: s.pluginAuth, path: []string{keyPrefix + id, plugin}}
}

// Load returns the grant, or nil.
func (s Slot) Load() (Grant, error) {
	doc, err := s.file.Read()
	if err != nil {
		return nil, err
	}
	return s.grantIn(doc), nil
}

func (s Slot) grantIn(doc *jsonfile.Document) Grant {
	if raw := doc.Get(s.path...); bytes.HasPrefix(raw, []byte("{")) {
		return Grant(raw)
	}
	return nil
}

// Reserve proves that a grant could be saved now, until release is called.
func (s Slot) Reserve() (release func(), err error) { return s.file.Reserve() }

// Contested reports whether Prime Agent too may refresh grant, which came from this slot.
func (s Slot) Contested(grant Grant) bool { return s.shared != nil && grant.Refreshable() }

// Hold takes the lock that Prime Agent holds throughout a refresh of a contested
// grant. Until release is called, save only through the slot that it returns.
func (s Slot) Hold(ctx context.Context) (held Slot, release func(), err error) {
	locked, err := s.shared.Lock(ctx)
	if err != nil {
		return Slot{}, nil, err
	}
	return Slot{file: heldFile{s.shared, locked}, path: s.path, shared: s.shared}, locked.Unlock, nil
}

type heldFile struct {
	*jsonfile.File
	locked *jsonfile.Locked
}

// Update takes the lock again if Prime Agent took it over while we were suspended.
func (f heldFile) Update(ctx context.Context, edit func(*jsonfile.Document) error) error {
	if err := f.locked.Update(edit); !errors.Is(err, dirlock.ErrLost) {
		return err
	}
	f.locked.Unlock()
	return f.File.Update(ctx, edit)
}

// Save stores grant, bound to endpoint, unless replaces is not nil and refuses
// the grant that is there now. It returns what the slot then holds.
func (s Slot) Save(ctx context.Context, grant Grant, endpoint string, replaces func(Grant) bool) (stored Grant, err error) {
	err = s.file.Update(ctx, func(doc *jsonfile.Document) error {
		stored = Grant(doc.Get(s.path...))
		if replaces != nil && !replaces(stored) {
			return nil
		}
		if err := doc.Set(json.RawMessage(grant), s.path...); err != nil {
			return err
		}
		if err := Set(doc, endpoint, append(slices.Clip(s.path), "endpoint")...); err != nil {
			return err
		}
		stored = Grant(doc.Get(s.path...))
		return nil
	})
	return stored, err
}
