package resolve

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/sdk"
)

// recordTimeout bounds how long a result waits for a record that is locked.
const recordTimeout = 2 * time.Second

// The values of a record's lastError are Prime Agent's.
const (
	LastErrorUnauthorized = "http-unauthorized"
	LastErrorUnbound      = "credential-unbound"
	LastErrorTimeout      = "verification-timeout"
	LastErrorUnreachable  = "network-unreachable"
	LastErrorHandshake    = "server-rejected-handshake"
	LastErrorInvalid      = "invalid-response"
	LastErrorFailed       = "verification-failed"
)

// A Verification is what one use of a connection showed.
type Verification struct {
	Status    Status
	LastError string
	ToolCount int
	// Grant is the one that was used.
	Grant store.Grant
	// Requested is set if a person asked for the check, whose time is then recorded.
	Requested bool
}

var errOvertaken = errors.New("the connection changed meanwhile")

// Record writes down a verification, if it is news. Failing to is only a
// warning: a read-only agent directory must not fail a call that has run.
func (t *Target) Record(ctx context.Context, v Verification) {
	if t.OneOff {
		return
	}
	// Calls that end together queue here, where all but the first find the work done.
	ctx, cancel := context.WithTimeout(ctx, recordTimeout)
	defer cancel()
	select {
	case t.View.recording <- struct{}{}:
		defer func() { <-t.View.recording }()
	case <-ctx.Done():
		return
	}
	if err := t.record(ctx, v); !errors.Is(err, errOvertaken) {
		t.WarnUnrecorded(err)
	}
}

func (t *Target) record(ctx context.Context, v Verification) error {
	s, proof := t.View.Store, t.Proof(v.Grant)
	before, err := s.Record(t.ID)
	switch {
	case err != nil:
		return err
	case before == nil && t.FromCatalog && t.storedGrant == nil && v.Status != Connected:
		return nil // A record is what makes such a service connected.
	case before != nil && !v.Requested && t.alreadySays(before, v, proof):
		return nil
	}
	return s.UpdateRecord(ctx, t.ID, func(r *store.Record) error {
		// Checked under the lock, so that a logout or a removal is never undone.
		now, err := t.View.Quiet().Resolve(t.ID)
		deleted := before != nil && r.ServiceID == ""
		if err != nil || deleted || now.Proof(now.Grant()) != proof {
			return errOvertaken
		}
		t.Describe(r)
		r.Status, r.LastError, r.VerifiedAt, r.ToolCount = string(v.Status), v.LastError, 0, nil
		if v.Status == Connected {
			r.VerifiedAt, r.ToolCount = r.UpdatedAt, &v.ToolCount
		}
		return s.UpdateMemo(ctx, t.ID, func(m *store.Memo) { m.Checked, m.CheckedAt = proof, r.UpdatedAt })
	})
}

func (t *Target) alreadySays(record *store.Record, v Verification, proof string) bool {
	memo := t.Memo()
	sameProof := memo.Checked == proof && memo.CheckedAt == record.UpdatedAt
	sameStatus := record.Status == string(v.Status) && record.LastError == v.LastError
	sameCount := record.ToolCount == nil || *record.ToolCount == v.ToolCount
	// A success after the grant's expiry is news: it shows that the time was a guess.
	outlivedExpiry := v.Status == Connected && t.Grant().Lapsed(record)
	return sameProof && sameStatus && sameCount && !outlivedExpiry
}

// RecordChallenge keeps a refusal for the next login, which may have to ask for more.
func (t *Target) RecordChallenge(ctx context.Context, challenge *sdk.Challenge) {
	if !t.CanLogin() || reflect.DeepEqual(challenge, t.Memo().Challenge) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, recordTimeout)
	defer cancel()
	t.WarnUnrecorded(t.View.Store.UpdateMemo(ctx, t.ID, func(m *store.Memo) { m.Challenge = challenge }))
}

// WarnUnrecorded reports err, unless it is nil, as a failure to store the target's state.
func (t *Target) WarnUnrecorded(err error) {
	if err != nil {
		t.View.Warn("cannot record the state of " + t.ID + ": " + err.Error())
	}
}
