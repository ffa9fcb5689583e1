package credential

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/sdk"
)

const (
	// A save is tried this often, and then in the background.
	saveAttempts, savePause = 20, 500 * time.Millisecond
	backgroundPause         = 2 * time.Second
)

// An issued is what a plugin returned for a grant.
type issued struct {
	*sdk.Credential
	from store.Grant
}

// keep saves what came with a credential. The provider
// may have spent the old token, so a new one is never thrown away.
func (s *Source) keep(ctx context.Context, result *issued, slot store.Slot) (Answer, error) {
	ctx = context.WithoutCancel(ctx)
	var grant store.Grant
	err := retry(ctx, func() (err error) {
		grant, err = s.config.Vault.save(ctx, slot, result)
		return err
	})
	if err != nil {
		s.unsaved = result
		go s.saveInBackground()
		return Answer{Grant: result.from}, saveError(err)
	}
	return Answer{Credential: result.Credential, Grant: grant}, nil
}

// retry repeats a save that fails, unless it has already waited out a lock.
func retry(ctx context.Context, save func() error) error {
	for attempt := 1; ; attempt++ {
		err := save()
		if err == nil || attempt == saveAttempts || errors.Is(err, dirlock.ErrBusy) {
			return err
		}
		if attempt == 1 {
			dirlock.Notify(ctx, fmt.Sprintf("the new login is not saved yet, so prime will keep trying: %v", err))
		}
		time.Sleep(savePause)
	}
}

// saveUnsaved makes one more attempt. The caller has the turn.
func (s *Source) saveUnsaved(ctx context.Context) error {
	if s.unsaved == nil {
		return nil
	}
	vault := s.config.Vault
	if _, err := vault.save(ctx, vault.Slot, s.unsaved); err != nil {
		return saveError(err)
	}
	s.unsaved = nil
	return nil
}

func (s *Source) saveInBackground() {
	for saved := false; !saved; {
		select {
		case <-time.After(backgroundPause):
		case <-s.closed.Done():
			return // Close makes the last attempt.
		}
		s.turn <- struct{}{}
		saved = s.saveUnsaved(s.closed) == nil
		<-s.turn
	}
}

// save stores the state and notes of result, and returns the grant that its
// credential belongs to.
func (v *Vault) save(ctx context.Context, slot store.Slot, result *issued) (store.Grant, error) {
	grant, renewed := result.from, false
	if len(result.State) > 0 && !bytes.Equal(result.State, result.from) {
		// A login or logout since we read the grant outranks our renewal.
		replaced := false
		stored, err := slot.Save(ctx, store.Grant(result.State), v.Endpoint, func(now store.Grant) bool {
			renewed = result.from.Same(now)
			replaced = renewed || (result.from == nil && !v.Owns(now))
			return replaced
		})
		if err != nil {
			return nil, err
		}
		if !replaced {
			return store.Grant(result.State), nil
		}
		grant = stored
	}
	newNotes := len(result.Notes) > 0 && !bytes.Equal(result.Notes, v.notes())
	if renewed || newNotes {
		// A memo may be lost, so failing to save it fails nothing.
		_ = v.Store.UpdateMemo(ctx, v.ID, func(m *store.Memo) {
			if newNotes {
				m.Notes = result.Notes
			}
			// It is still the same login, so its verification holds.
			if renewed && m.Checked == v.Proof(result.from) {
				m.Checked = v.Proof(grant)
			}
		})
	}
	return grant, nil
}

func saveError(err error) error {
	e := sdk.Errorf(sdk.Unavailable, "cannot save the credential: %v", err)
	if !errors.Is(err, dirlock.ErrBusy) {
		e.Hint = "Make the agent directory writable, or free some disk space, and try again."
	}
	return e
}
