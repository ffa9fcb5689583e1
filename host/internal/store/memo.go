package store

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/sdk"
)

// A Memo is what the host knows of a connection beyond its record. It holds no
// secret, and losing it costs at most a verification.
type Memo struct {
	// Checked is the fingerprint of the settings and credential that the record
	// speaks of, for as long as the record's updatedAt is CheckedAt.
	Checked   string `json:"checked,omitempty"`
	CheckedAt int64  `json:"checkedAt,omitempty"`
	// Earlier are the records that this one replaced, oldest first. Each still
	// holds for a caller whose variables give it that fingerprint.
	Earlier []CheckedRecord `json:"earlier,omitempty"`
	// Login changes with each login, and not with a refresh.
	Login string `json:"login,omitempty"`
	// Challenge is the server's latest refusal, for the next login to heed.
	Challenge *sdk.Challenge `json:"challenge,omitempty"`
	// Notes are the auth plugin's.
	Notes json.RawMessage `json:"notes,omitempty"`
}

// MaxCallers is for how many sets of variables a connection's state and listing are kept.
const MaxCallers = 8

// A CheckedRecord is a record, and the fingerprint of what it speaks of.
type CheckedRecord struct {
	Checked string `json:"checked"`
	Record  Record `json:"record"`
}

// Describes reports whether we wrote record. Otherwise Prime Agent did.
func (m Memo) Describes(record *Record) bool { return m.CheckedAt == record.UpdatedAt }

// RecordOf returns our record of a fingerprint, which is current or an earlier one, or else nil.
func (m Memo) RecordOf(checked string, current *Record) *Record {
	if !m.Describes(current) {
		return nil
	}
	if m.Checked == checked {
		return current
	}
	for _, earlier := range m.Earlier {
		if earlier.Checked == checked {
			return &earlier.Record
		}
	}
	return nil
}

// Check notes that record speaks of a fingerprint. It keeps replaced, or if that
// is nil or not ours, forgets the earlier records.
func (m *Memo) Check(checked string, replaced, record *Record) {
	var earlier []CheckedRecord
	if replaced != nil && m.Describes(replaced) {
		kept := *replaced
		kept.Endpoint = "" // An address may hold a key.
		earlier = append(slices.Clip(m.Earlier), CheckedRecord{m.Checked, kept})
		earlier = slices.DeleteFunc(earlier, func(e CheckedRecord) bool { return e.Checked == checked })
	}
	m.Earlier = earlier[max(0, len(earlier)+1-MaxCallers):]
	m.Checked, m.CheckedAt = checked, record.UpdatedAt
}

// KeptNotes returns the notes that outlast a login, which are the member "keep".
// It returns nil if there are none.
func (m Memo) KeptNotes() json.RawMessage {
	keep := gjson.GetBytes(m.Notes, "keep")
	if !keep.Exists() {
		return nil
	}
	return json.RawMessage(`{"keep":` + keep.Raw + `}`)
}

// Memo returns a connection's memo, which is zero if it cannot be read.
func (s *Store) Memo(id string) Memo {
	var m Memo
	_ = json.Unmarshal(s.connectionValue("connections", id, "memo"), &m)
	return m
}

// UpdateMemo edits a connection's memo.
func (s *Store) UpdateMemo(ctx context.Context, id string, edit func(*Memo)) error {
	return OwnFile(s.ConnectionPath("connections", id, ".json")).Update(ctx, func(doc *jsonfile.Document) error {
		if err := Set(doc, id, "id"); err != nil {
			return err
		}
		m := s.Memo(id)
		edit(&m)
		return Set(doc, m, "memo")
	})
}
