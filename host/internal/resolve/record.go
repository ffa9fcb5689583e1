package resolve

import (
	"context"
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

// Record writes down a verification, if it is news. Failing to is only a
// warning: a read-only agent directory must not fail a call that has run.
func (t *Target) Record(ctx context.Context, v Verification) {
	if t.OneOff {
		return
	}
	if t.View.Batch != nil {
		t.View.Batch.add(ctx, t, v)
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
	if update := t.updateFor(v); update != nil {
		t.WarnUnrecorded(t.View.writeRecords(ctx, map[string]*recordUpdate{t.ID: update}))
	}
}

// A recordUpdate is a verification that has yet to be written.
type recordUpdate struct {
	Verification
	target *Target
	proof  string
	// replaces is set if the connection had a record at the time.
	replaces bool
}

// updateFor returns nil if there is nothing to write.
func (t *Target) updateFor(v Verification) *recordUpdate {
	proof := t.Proof(v.Grant)
	before, err := t.View.Store.Record(t.ID)
	switch {
	case err != nil:
		t.WarnUnrecorded(err)
		return nil
	case before == nil && t.FromCatalog && t.storedGrant == nil && v.Status != Connected:
		return nil // A record is what makes such a service connected.
	case before != nil && !v.Requested && t.alreadySays(before, v, proof):
		return nil
	}
	return &recordUpdate{v, t, proof, before != nil}
}

func (t *Target) alreadySays(record *store.Record, v Verification, proof string) bool {
	own := t.Memo().RecordOf(proof, record)
	if own == nil || record.Endpoint != t.recordedEndpoint() {
		return false
	}
	sameStatus := own.Status == string(v.Status) && own.LastError == v.LastError
	sameCount := own.ToolCount == nil || *own.ToolCount == v.ToolCount
	// A success after the grant's expiry is news: it shows that the time was a guess.
	outlivedExpiry := t.Grant().Lapsed(own)
	// So is one after another caller's failure, as Prime Agent reads only the record.
	overrules := v.Status == Connected && (outlivedExpiry || record.Status != own.Status)
	return sameStatus && sameCount && !overrules
}

// writeRecords applies updates, which are by id, with one write.
func (v *View) writeRecords(ctx context.Context, updates map[string]*recordUpdate) error {
	view := v.Quiet() // It reads its files under the lock, so that a logout or a removal is never undone.
	return v.Store.UpdateRecords(ctx, sortedKeys(updates), func(before, r *store.Record) error {
		u := updates[r.ConnectionID]
		now, err := view.Resolve(r.ConnectionID)
		forgotten := u.replaces && before == nil
		if err != nil || forgotten || now.Proof(now.Grant()) != u.proof {
			return store.ErrSkip
		}
		u.target.Describe(r)
		r.Status, r.LastError, r.VerifiedAt, r.ToolCount = string(u.Status), u.LastError, 0, nil
		if u.Status == Connected {
			r.VerifiedAt, r.ToolCount = r.UpdatedAt, &u.ToolCount
		}
		if len(u.target.Variables) == 0 {
			before = nil // Every caller has the same proof, so an earlier one is nobody's.
		}
		return v.Store.UpdateMemo(ctx, r.ConnectionID, func(m *store.Memo) { m.Check(u.proof, before, r) })
	})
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
