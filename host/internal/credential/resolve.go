package credential

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/sdk"
	"github.com/prime-mcp/prime/sdk/launch"
)

// resolve asks the plugin for a credential. With a vault, it is one transaction
// across processes: lock, read again, resolve, save, and only then use.
func (s *Source) resolve(ctx context.Context, httpRequest *sdk.HTTPRequest, refusal Refusal) (Answer, error) {
	process, err := s.running(ctx)
	if err != nil {
		return Answer{}, err
	}
	req := s.config.Request
	if s.config.Headers != nil {
		req.Headers, err = s.config.Headers(ctx)
		if err != nil {
			return Answer{}, err
		}
	}
	latest := s.Latest()
	perRequest := latest.Credential != nil && latest.PerRequest
	if perRequest {
		req.Request = httpRequest
	}
	req.Challenge = refusal.Challenge

	vault := s.config.Vault
	grant, err := vault.Load()
	if err != nil {
		return Answer{}, err
	}
	if vault == nil || perRequest && grant == nil {
		credential, err := s.call(process, &req)
		if err != nil || vault == nil {
			return Answer{Credential: credential}, err
		}
		return vault.keep(credential, nil)
	}

	unlock, readOnly := vault.Store.Lock(ctx, vault.ID)
	if readOnly == nil {
		defer unlock()
		if grant.Refreshable() && (grant.Expired() || refusal.Challenge != nil) {
			readOnly = vault.Slot.Settle(ctx)
		}
	}
	if ctx.Err() != nil {
		return Answer{}, ctx.Err()
	}
	answer, err := s.transact(process, req, latest.Grant, readOnly)
	// Prime Agent knows nothing of our lock, and may just have spent the same token.
	if now, _ := vault.Load(); err != nil && now != nil && !bytes.Equal(now, answer.Grant) {
		return s.transact(process, req, latest.Grant, readOnly)
	}
	return answer, err
}

// transact runs under the lock. refused is the grant that req's challenge is about.
func (s *Source) transact(process *launch.Process, req sdk.AuthRequest, refused store.Grant, readOnly error) (Answer, error) {
	vault := s.config.Vault
	grant, err := vault.Load()
	if err != nil {
		return Answer{}, err
	}
	if !bytes.Equal(grant, refused) {
		req.Challenge = nil // Another process has dealt with it.
	}
	release := func() {}
	if grant != nil {
		req.State, req.Notes = []byte(grant), vault.Store.Memo(vault.ID).Notes
		if readOnly == nil {
			release, readOnly = vault.reserve()
		}
	}
	req.ReadOnly = readOnly != nil

	credential, err := s.call(process, &req)
	release()
	if e, ok := errors.AsType[*sdk.Error](err); ok && req.ReadOnly && e.Kind == sdk.Unavailable {
		err = unsaved(fmt.Errorf("%w (%s)", readOnly, e.Message))
	}
	if err != nil {
		return Answer{Grant: grant}, err
	}
	if req.ReadOnly {
		return Answer{Credential: credential, Grant: grant}, nil
	}
	return vault.keep(credential, grant)
}
