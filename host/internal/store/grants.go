package store

import (
	"bytes"
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/internal/base/system"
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
func (g Grant) Refreshable() bool { return g.refreshToken() != "" }

func (g Grant) refreshToken() string { return gjson.GetBytes(g, "refresh").String() }

// Same reports whether other is this grant. A program that saves the file may
// spell it differently, so a refresh token decides where there is one.
func (g Grant) Same(other Grant) bool {
	return bytes.Equal(g, other) || (g.Refreshable() && g.refreshToken() == other.refreshToken())
}

// Lapsed reports whether the grant has expired for good. Its time may be a
// guess, which a later verification in record, if there is one, overrules.
func (g Grant) Lapsed(record *Record) bool {
	return g.Expired() && !g.Refreshable() && (record == nil || record.VerifiedAt < gjson.GetBytes(g, "expires").Int())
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
// dropped. It comes before the lock of any file.
func (s *Store) Lock(ctx context.Context, id string) (unlock func(), err error) {
	path := s.ConnectionPath("locks", id, ".lock")
	if err := system.MakePrivateDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return dirlock.AcquireFile(ctx, path)
}

// Forget drops a connection's grant, record, memo and stored listing.
func (s *Store) Forget(ctx context.Context, id string) error {
	unlock, err := s.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	return s.forget(ctx, id)
}

// ForgetLogin is Forget for a connection that stays. It leaves [Memo.KeptNotes].
func (s *Store) ForgetLogin(ctx context.Context, id string) error {
	unlock, err := s.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	kept := s.Memo(id).KeptNotes()
	if err := s.forget(ctx, id); err != nil || kept == nil {
		return err
	}
	return s.UpdateMemo(ctx, id, func(m *Memo) { m.Notes = kept })
}

func (s *Store) forget(ctx context.Context, id string) error {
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
