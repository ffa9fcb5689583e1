package credential

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/sdk"
)

// briefWait is how long to wait for another's refresh while the old token still works.
const briefWait = 3 * time.Second

// resolve asks the plugin for a credential. Where it can, it first asks without
// letting the plugin spend a token, which needs no lock.
func (s *Source) resolve(ctx context.Context, httpRequest *sdk.HTTPRequest, challenge *sdk.Challenge) (Answer, error) {
	// While the new grant is unsaved, the stored one holds a spent token.
	if err := s.saveUnsaved(ctx); err != nil {
		return Answer{}, err
	}
	req, err := s.request(ctx, httpRequest, challenge)
	if err != nil {
		return Answer{}, err
	}
	if err := s.plugin.ensureRunning(ctx); err != nil {
		return Answer{}, err
	}
	vault := s.config.Vault
	if vault == nil {
		credential, err := s.ask(req, nil)
		return Answer{Credential: credential}, err
	}
	grant, err := vault.Load()
	if err != nil {
		return Answer{}, err
	}

	untilCallerLeaves := ctx
	latest := s.Latest()
	onlySigns := latest.perRequest() && latest.holdsFor(grant) && !grant.Expired() && challenge == nil
	if !onlySigns && !vault.Slot.Contested(grant) {
		return s.renew(ctx, untilCallerLeaves, req)
	}
	req.ReadOnly = grant != nil
	credential, err := s.ask(req, grant)
	switch {
	case s.mayNeedToSpend(err):
		return s.renew(ctx, untilCallerLeaves, req)
	case err != nil:
		return Answer{}, err
	case grant.Expired() && !credential.Expires.IsZero() && !s.renewal.holdsFor(grant):
		// The plugin made do with a token that is due for renewal.
		briefly, cancel := context.WithTimeout(ctx, briefWait)
		defer cancel()
		return s.renew(ctx, briefly, req)
	}
	return s.keep(ctx, &issued{credential, grant}, vault.Slot)
}

func (s *Source) request(ctx context.Context, httpRequest *sdk.HTTPRequest, challenge *sdk.Challenge) (req sdk.AuthRequest, err error) {
	req = s.config.Request
	req.Challenge = challenge
	if s.Latest().perRequest() {
		req.Request = httpRequest
	}
	if s.config.Headers != nil {
		req.Headers, err = s.config.Headers(ctx)
	}
	return req, err
}

// ask calls the plugin with grant, which may be nil.
func (s *Source) ask(req sdk.AuthRequest, grant store.Grant) (*sdk.Credential, error) {
	if !bytes.Equal(grant, s.Latest().Grant) {
		req.Challenge = nil // Another process has replaced the grant that was refused.
	}
	vault := s.config.Vault
	if grant != nil {
		req.State, req.Notes = []byte(grant), vault.notes()
	} else if vault != nil {
		req.Notes = vault.Store.Memo(vault.ID).KeptNotes()
	}
	credential, err := s.plugin.resolve(&req)
	if err == nil {
		s.config.Learned(credential)
	}
	return credential, err
}

// mayNeedToSpend reports whether err is how a plugin declines a read-only request.
func (s *Source) mayNeedToSpend(err error) bool {
	e, ok := errors.AsType[*sdk.Error](err)
	return ok && e.Kind == sdk.Unavailable && s.plugin.process != nil
}

// renew lets the plugin spend a token. It waits for the locks until waiting ends.
func (s *Source) renew(ctx, waiting context.Context, req sdk.AuthRequest) (Answer, error) {
	answer, err := s.transact(ctx, waiting, req)
	if err != nil && ctx.Err() == nil && s.plugin.process != nil && s.unsaved == nil {
		// One version of Prime Agent refreshes outside the lock, and may just
		// have spent the same token.
		now, _ := s.config.Vault.Load()
		if now != nil && !bytes.Equal(now, answer.Grant) {
			answer, err = s.transact(ctx, waiting, req)
		}
	}
	if err == nil {
		s.renewal = answer
	}
	return answer, err
}

// transact is one transaction across processes: lock, read again, resolve, save,
// and only then use. With an error, the answer has only the grant that was tried.
func (s *Source) transact(ctx, waiting context.Context, req sdk.AuthRequest) (Answer, error) {
	vault := s.config.Vault
	slot, unlock, cannotSave := vault.lock(waiting)
	defer unlock()
	if ctx.Err() != nil {
		return Answer{}, ctx.Err()
	}
	grant, err := vault.Load()
	if err != nil {
		return Answer{}, err
	}
	var freeSpace func()
	if grant != nil && cannotSave == nil {
		freeSpace, cannotSave = slot.Reserve()
	}
	req.ReadOnly = cannotSave != nil
	credential, err := s.ask(req, grant)
	if freeSpace != nil {
		freeSpace()
	}

	switch {
	case req.ReadOnly && s.mayNeedToSpend(err):
		return Answer{Grant: grant}, saveError(fmt.Errorf("%w (%w)", cannotSave, err))
	case req.ReadOnly || err != nil:
		return Answer{Credential: credential, Grant: grant}, err
	}
	return s.keep(ctx, &issued{credential, grant}, slot)
}
