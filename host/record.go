package host

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"time"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/sdk"
)

const (
	// recordTime bounds how long a result waits for a record that is locked.
	recordTime = 2 * time.Second
	// recheckAfter spares a run of calls from each reading the record.
	recheckAfter = time.Second
)

// The values of [Connection.LastError] are Prime Agent's. None holds text from a server.
const (
	LastErrorUnauthorized = "http-unauthorized"
	LastErrorUnbound      = "credential-unbound"
	LastErrorTimeout      = "verification-timeout"
	LastErrorUnreachable  = "network-unreachable"
	LastErrorHandshake    = "server-rejected-handshake"
	LastErrorInvalid      = "invalid-response"
	LastErrorFailed       = "verification-failed"
)

// A finding is what one use of a connection showed.
type finding struct {
	status    Status
	lastError string
	toolCount int
	// proof is the fingerprint of the settings and credential that were used.
	proof string
}

// proof is the last success that this host knows to be on record.
type proof struct {
	fingerprint string
	tools       *conn.Listing
	at          time.Time
}

// record writes down what a visit showed, if that is news. Failing to is only a
// warning: a read-only agent directory must not fail a call that has run.
func (h *Host) record(ctx context.Context, v *visit, outcome error) {
	grant := v.ownGrant()
	if v.Link != nil && v.Grant() != nil {
		grant = v.Grant()
	}
	f, ok := v.finding(outcome)
	f.proof = v.proofOf(h.caller, grant)
	onRecord := func() bool {
		last, _ := h.proofs.Load(v.id)
		p, _ := last.(proof)
		return outcome == nil && (!ok || p.fingerprint == f.proof && p.tools == v.tools && time.Since(p.at) < recheckAfter)
	}
	if onRecord() {
		return
	}

	// Calls that end together queue here, where all but the first find the work done.
	ctx, cancel := context.WithTimeout(ctx, recordTime)
	defer cancel()
	select {
	case h.recording <- struct{}{}:
		defer func() { <-h.recording }()
	case <-ctx.Done():
		return
	}
	if onRecord() {
		return
	}
	err := h.saveChallenge(ctx, v.target, outcome)
	if ok {
		h.proofs.Delete(v.id)
		err = errors.Join(err, h.saveFinding(ctx, v.target, f))
	}
	if f.status == StatusConnected {
		h.proofs.Store(v.id, proof{f.proof, v.tools, time.Now()})
		err = errors.Join(err, h.store.SaveToolNames(ctx, v.id, toolNames(v.tools.Tools)))
	}
	if err != nil {
		h.warn("cannot record the state of " + v.id + ": " + err.Error())
	}
}

// finding says what state the outcome of a visit calls for, if any.
func (v *visit) finding(outcome error) (finding, bool) {
	cause, fromPlugin := errors.AsType[*sdk.Error](outcome)
	_, incomplete := errors.AsType[conn.IncompleteError](outcome)
	pending := func(lastError string) (finding, bool) {
		return finding{status: StatusPending, lastError: lastError}, true
	}
	switch {
	// A 403 for one tool says nothing against the credential.
	case fromPlugin && cause.Kind == sdk.AuthRequired && (v.phase <= listing || cause.Challenge == nil || cause.Challenge.Status != http.StatusForbidden):
		return finding{status: StatusError, lastError: LastErrorUnauthorized}, !v.usesLogin() || v.ownGrant() != nil
	case fromPlugin && v.phase > listing && cause.Kind == sdk.Unavailable && !cause.MaybeExecuted && cause.HTTPStatus == 0:
		return pending(LastErrorUnreachable)
	case v.tools != nil:
		return finding{status: StatusConnected, toolCount: v.allowedCount()}, true
	case outcome == nil, v.phase > listing, errors.Is(outcome, conn.ErrClosed), errors.Is(outcome, context.Canceled):
		return finding{}, false
	case errors.Is(outcome, context.DeadlineExceeded):
		return pending(LastErrorTimeout)
	case incomplete:
		return pending(LastErrorInvalid)
	case fromPlugin && cause.Kind == sdk.RPC:
		return pending(LastErrorHandshake)
	case fromPlugin && cause.Kind == sdk.Unavailable && v.plan.url() != "":
		return pending(LastErrorUnreachable)
	}
	return pending(LastErrorFailed)
}

// saveFinding writes f to t's record, unless that already says the same.
func (h *Host) saveFinding(ctx context.Context, t *target, f finding) error {
	record, err := h.store.Record(t.id)
	if err != nil {
		return err
	}
	if record == nil && t.source == SourceCatalog && t.grant == nil && f.status != StatusConnected {
		return nil // A record is what makes such a service connected.
	}
	if memo := h.store.Memo(t.id); !t.verifying && record != nil && memo.Checked == f.proof && memo.CheckedAt == record.UpdatedAt &&
		record.Status == string(f.status) && record.LastError == f.lastError && (record.ToolCount == nil || *record.ToolCount == f.toolCount) &&
		(f.status != StatusConnected || !t.ownGrant().Lapsed(record)) {
		return nil
	}

	err = h.store.UpdateRecord(ctx, t.id, func(r *store.Record) error {
		// Checked under the lock, so that a logout or a removal is never undone.
		if now, err := h.resolve(t.id); err != nil || now.proofOf(h.caller, now.ownGrant()) != f.proof || record != nil && r.ServiceID == "" {
			return errOvertaken
		}
		t.describe(r)
		r.Status, r.LastError, r.VerifiedAt, r.ToolCount = string(f.status), f.lastError, 0, nil
		if f.status == StatusConnected {
			r.VerifiedAt, r.ToolCount = r.UpdatedAt, &f.toolCount
		}
		return h.store.UpdateMemo(ctx, t.id, func(m *store.Memo) { m.Checked, m.CheckedAt = f.proof, r.UpdatedAt })
	})
	if errors.Is(err, errOvertaken) {
		return nil
	}
	return err
}

var errOvertaken = errors.New("the connection changed meanwhile")

func (t *target) describe(r *store.Record) {
	r.ServiceID, r.Endpoint, r.Label = t.serviceID, t.endpoint, t.label
}

// saveChallenge keeps a refusal for the next login, which may have to ask for more.
func (h *Host) saveChallenge(ctx context.Context, t *target, outcome error) error {
	cause, ok := errors.AsType[*sdk.Error](outcome)
	if !ok || cause.Challenge == nil || len(cause.Challenge.WWWAuthenticate) == 0 || !t.canLogin() {
		return nil
	}
	challenge := &sdk.Challenge{Status: cause.Challenge.Status}
	for _, value := range cause.Challenge.WWWAuthenticate {
		challenge.WWWAuthenticate = append(challenge.WWWAuthenticate, h.secrets.Text(value))
	}
	if reflect.DeepEqual(challenge, h.store.Memo(t.id).Challenge) {
		return nil
	}
	return h.store.UpdateMemo(ctx, t.id, func(m *store.Memo) { m.Challenge = challenge })
}

func (v *visit) allowedCount() (count int) {
	if v.server.EnabledTools == nil && v.server.DisabledTools == nil {
		return len(v.tools.Tools)
	}
	for _, tool := range v.tools.Tools {
		if v.server.allows(tool.Key) {
			count++
		}
	}
	return count
}

func toolNames(tools []conn.Item) []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Key
	}
	return names
}
