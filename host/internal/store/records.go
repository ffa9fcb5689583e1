package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// A Record is an entry of mcp-connections.json. Nothing may be added to it:
// Prime Agent drops unknown fields, or reads the whole file as empty.
type Record struct {
	ConnectionID string `json:"connectionId"`
	ServiceID    string `json:"serviceId"`
	Endpoint     string `json:"endpoint"`
	Label        string `json:"label"`
	// Status is connected, pending or error.
	Status     string `json:"status"`
	CreatedAt  int64  `json:"createdAt"`
	UpdatedAt  int64  `json:"updatedAt"`
	VerifiedAt int64  `json:"verifiedAt,omitempty"`
	ToolCount  *int   `json:"toolCount,omitempty"`
	LastError  string `json:"lastError,omitempty"`
	// AttemptID marks a login that Prime Agent has under way.
	AttemptID string `json:"attemptId,omitempty"`
}

// Record returns a connection's record, or nil.
func (s *Store) Record(id string) (*Record, error) {
	doc, err := s.records.Read()
	if err != nil {
		return nil, err
	}
	return recordIn(doc, id), nil
}

func recordIn(doc *jsonfile.Document, id string) *Record {
	var r Record
	if raw := doc.Get("connections", id); raw == nil || json.Unmarshal(raw, &r) != nil || r.ServiceID == "" {
		return nil
	}
	return &r
}

// RecordIDs returns the ids that have records.
func (s *Store) RecordIDs() ([]string, error) {
	doc, err := s.records.Read()
	if err != nil {
		return nil, err
	}
	return doc.Keys("connections"), nil
}

// UpdateRecord edits a connection's record, which is zero if it is new, and sets its times.
func (s *Store) UpdateRecord(ctx context.Context, id string, edit func(*Record) error) error {
	return s.UpdateRecords(ctx, []string{id}, func(_, r *Record) error { return edit(r) })
}

// ErrSkip is what an edit returns to leave a record as it is.
var ErrSkip = errors.New("skip this record")

// UpdateRecords is [Store.UpdateRecord] for many connections, with one write.
// edit is also given the record as it was, or nil.
func (s *Store) UpdateRecords(ctx context.Context, ids []string, edit func(before, r *Record) error) error {
	err := s.records.Update(ctx, func(doc *jsonfile.Document) error {
		now := time.Now().UnixMilli()
		var edited []string
		var values []json.RawMessage
		for _, id := range ids {
			before := recordIn(doc, id)
			r := *cmp.Or(before, &Record{})
			r.ConnectionID, r.UpdatedAt = id, now
			if r.CreatedAt <= 0 {
				r.CreatedAt = now
			}
			err := edit(before, &r)
			if errors.Is(err, ErrSkip) {
				continue
			}
			if err != nil {
				return err
			}
			value, _ := plainjson.Marshal(r) // It holds only text and whole numbers.
			edited, values = append(edited, id), append(values, value)
		}
		if len(edited) == 0 {
			return ErrSkip // So that no file is created.
		}
		return doc.SetEach([]string{"connections"}, edited, values)
	})
	if errors.Is(err, ErrSkip) {
		return nil
	}
	return err
}

func (s *Store) deleteRecord(ctx context.Context, id string) error {
	doc, err := s.records.Read()
	if err != nil || doc.Get("connections", id) == nil {
		return err
	}
	return s.records.Update(ctx, func(doc *jsonfile.Document) error {
		doc.Delete("connections", id)
		return nil
	})
}

// IsEndpoint reports whether stored, from a record or a grant, stands for endpoint.
// A record has the endpoint without any key, unless release 0.2.0 or Prime Agent wrote it.
func IsEndpoint(stored, endpoint string) bool {
	return stored == endpoint || (strings.Contains(stored, secret.Redacted) && stored == secret.HideURL(endpoint))
}
