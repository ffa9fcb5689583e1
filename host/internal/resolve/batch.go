package resolve

import (
	"context"
	"sync"
	"time"
)

// batchSize bounds how long a batch holds the lock of the records.
const batchSize = 50

// A Batch gathers the verifications of many connections and writes them
// together, since each write rewrites the records of all. Its methods may be
// called concurrently.
type Batch struct {
	mu      sync.Mutex
	results map[string]Verification
	pending map[string]*recordUpdate
}

// StartBatch makes the view's targets record into a batch, which the caller must
// flush. Call it before the view is shared.
func (v *View) StartBatch() {
	v.Batch = &Batch{results: map[string]Verification{}, pending: map[string]*recordUpdate{}}
}

// Result returns the verification of one connection. It is zero if there was none.
func (b *Batch) Result(id string) Verification {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.results[id]
}

// Flush writes what is pending, even if ctx has ended.
func (b *Batch) Flush(ctx context.Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.flush(ctx)
}

func (b *Batch) add(ctx context.Context, t *Target, v Verification) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.results[t.ID] = v
	if update := t.updateFor(v); update != nil {
		b.pending[t.ID] = update
	}
	if len(b.pending) >= batchSize {
		b.flush(ctx)
	}
}

func (b *Batch) flush(ctx context.Context) {
	if len(b.pending) == 0 {
		return
	}
	const perMemo = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout+time.Duration(len(b.pending))*perMemo)
	defer cancel()
	// A project's records are in a file of its own.
	byOwner := map[string]map[string]*recordUpdate{}
	views := map[string]*View{}
	for id, update := range b.pending {
		view := update.target.View
		if views[view.Owner] == nil {
			views[view.Owner], byOwner[view.Owner] = view, map[string]*recordUpdate{}
		}
		byOwner[view.Owner][id] = update
	}
	for owner, updates := range byOwner {
		err := views[owner].writeRecords(ctx, updates)
		for _, update := range updates {
			update.target.WarnUnrecorded(err)
		}
	}
	clear(b.pending)
}
