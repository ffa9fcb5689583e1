package credential

import (
	"context"
	"errors"

	"github.com/prime-mcp/prime/host/internal/dirlock"
	"github.com/prime-mcp/prime/host/internal/store"
)

// locks is what a renewal holds, from before it reads the grant until it has
// saved the next one.
type locks struct {
	vault *Vault
	// slot is the vault's, seen through the file's lock if we hold that.
	slot store.Slot

	releaseConnection, releaseFile, releaseSpace func()
}

// lock keeps other primes from renewing the grant, and Prime Agent too if it
// could. Release the result even after an error.
func (v *Vault) lock(ctx context.Context) (*locks, error) {
	nothing := func() {}
	l := &locks{v, v.Slot, nothing, nothing, nothing}
	release, err := v.Store.Lock(ctx, v.ID)
	if err != nil {
		return l, err
	}
	l.releaseConnection = release

	grant, err := v.Load()
	if err != nil || !v.Slot.Contested(grant) {
		return l, err
	}
	held, release, err := v.Slot.Hold(ctx)
	if err != nil {
		return l, err
	}
	l.slot, l.releaseFile = held, release
	return l, nil
}

// reserve proves that the next grant could be saved.
func (l *locks) reserve() error {
	release, err := l.slot.Reserve()
	if err == nil {
		l.releaseSpace = release
	}
	return err
}

// save stores result. If Prime Agent took the file's lock over while we were
// suspended, it takes that lock again.
func (l *locks) save(ctx context.Context, result *issued) (store.Grant, error) {
	grant, err := l.vault.save(ctx, l.slot, result)
	if errors.Is(err, dirlock.ErrLost) {
		l.releaseFile()
		l.slot = l.vault.Slot
		return l.vault.save(ctx, l.slot, result)
	}
	return grant, err
}

func (l *locks) release() {
	l.releaseFile()
	l.releaseConnection()
}
