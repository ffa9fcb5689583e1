package store

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/jsonfile"
)

const keyPrefix = "mcp:"

// A Grant is a stored credential, as its auth plugin wrote it.
type Grant json.RawMessage

// Type is Prime Agent's name for the sort of credential.
func (g Grant) Type() string { return gjson.GetBytes(g, "type").Str }

// Endpoint is where the grant may be sent. The oldest ones do not say.
func (g Grant) Endpoint() string { return gjson.GetBytes(g, "endpoint").Str }

// TokenEndpoint is where an OAuth grant is refreshed.
func (g Grant) TokenEndpoint() string { return gjson.GetBytes(g, "tokenEndpoint").Str }

// Expired reports whether the grant has a time, and it has passed.
func (g Grant) Expired() bool {
	expires := gjson.GetBytes(g, "expires").Int()
	return expires > 0 && expires <= time.Now().UnixMilli()
}

// Refreshable reports whether the grant has a refresh token.
func (g Grant) Refreshable() bool { return gjson.GetBytes(g, "refresh").String() != "" }

// Lapsed reports whether the grant has expired for good. Its time may be a
// guess, which a later verification in record, if there is one, overrules.
func (g Grant) Lapsed(record *Record) bool {
	return g.Expired() && !g.Refreshable() && (record == nil || record.VerifiedAt < gjson.GetBytes(g, "expires").Int())
}

type credentialFile interface {
	Read() (*jsonfile.Document, error)
	Update(context.Context, func(*jsonfile.Document) error) error
	Reserve() (release func(), err error)
}

// A Slot is the place of one connection's grant.
type Slot struct {
	file credentialFile
	path []string
}

// SharedSlot is the connection's entry in auth.json, which Prime Agent uses too.
func (s *Store) SharedSlot(id string) Slot {
	return Slot{s.auth, []string{keyPrefix + id}}
}

// PluginSlot is where an installed plugin's grant is kept. Prime Agent need not
// parse it there, and no plugin is shown another's.
func (s *Store) PluginSlot(id, plugin string) Slot {
	return Slot{s.pluginAuth, []string{keyPrefix + id, plugin}}
}

// Load returns the grant, or nil.
func (s Slot) Load() (Grant, error) {
	doc, err := s.file.Read()
	if err != nil {
		return nil, err
	}
	if raw := doc.Get(s.path...); bytes.HasPrefix(raw, []byte("{")) {
		return Grant(raw), nil
	}
	return nil, nil
}

// Reserve proves that a grant could be saved now, until release is called.
func (s Slot) Reserve() (release func(), err error) { return s.file.Reserve() }

// Settle waits for any other program that is writing the file. Prime Agent
// holds its lock for the whole of a refresh.
func (s Slot) Settle(ctx context.Context) error {
	return s.file.Update(ctx, func(*jsonfile.Document) error { return nil })
}

// Save stores grant, bound to endpoint, unless replaces is not nil and refuses
// the grant that is there now. It returns what the slot then holds.
func (s Slot) Save(ctx context.Context, grant Grant, endpoint string, replaces func(Grant) bool) (stored Grant, err error) {
	err = s.file.Update(ctx, func(doc *jsonfile.Document) error {
		defer func() { stored = Grant(doc.Get(s.path...)) }()
		if replaces != nil && !replaces(Grant(doc.Get(s.path...))) {
			return nil
		}
		if err := doc.Set(json.RawMessage(grant), s.path...); err != nil {
			return err
		}
		return Set(doc, endpoint, append(s.path[:len(s.path):len(s.path)], "endpoint")...)
	})
	return stored, err
}

// GrantIDs returns the ids that have a grant.
func (s *Store) GrantIDs() ([]string, error) {
	var ids []string
	for _, file := range []credentialFile{s.auth, s.pluginAuth} {
		doc, err := file.Read()
		if err != nil {
			return nil, err
		}
		for _, key := range doc.Keys() {
			if id, ok := strings.CutPrefix(key, keyPrefix); ok {
				ids = append(ids, id)
			}
		}
	}
	return ids, nil
}

// Lock takes the lock under which a connection's grant is renewed, replaced or
// dropped. The system releases it if its holder dies.
func (s *Store) Lock(ctx context.Context, id string) (unlock func(), err error) {
	lock := flock.New(s.legacyPath("locks", id, ".lock"), flock.SetPermissions(0o600))
	if err := os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err != nil {
		return nil, err
	}
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// Forget drops a connection's grant, record, memo and stored listing.
func (s *Store) Forget(ctx context.Context, id string) error {
	unlock, err := s.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	for _, file := range []credentialFile{s.auth, s.pluginAuth} {
		doc, err := file.Read()
		if err == nil && doc.Get(keyPrefix+id) != nil {
			err = file.Update(ctx, func(doc *jsonfile.Document) error {
				doc.Delete(keyPrefix + id)
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	if err := s.removeConnectionFiles(id); err != nil {
		return err
	}
	return s.deleteRecord(ctx, id)
}
