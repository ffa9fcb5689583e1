package conn

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/rank"
)

// defaultTTL also covers change notices that are promised and never come.
const defaultTTL = time.Minute

// A Listing is a server's complete list of tools. It is immutable.
type Listing struct {
	Tools []Item
	// Index searches Tools. It is built on first use.
	Index func() *rank.Index
	// Began is when the listing was asked for.
	Began time.Time

	positions map[string]int
	expires   time.Time
	changes   uint64
	grant     store.Grant
}

// Find returns the tool of that name.
func (l *Listing) Find(name string) (Item, bool) {
	i, ok := l.positions[name]
	if !ok {
		return Item{}, false
	}
	return l.Tools[i], true
}

// Fresh reports whether the listing is within its lifetime.
func (l *Listing) Fresh() bool { return time.Now().Before(l.expires) }

// Tools returns the last listing if suffices accepts it, the server has
// announced no change, and it was made with grant. Otherwise it lists anew.
func (l *Link) Tools(ctx context.Context, grant store.Grant, suffices func(*Listing) bool) (*Listing, error) {
	asked := time.Now()
	usable := func() *Listing {
		last := l.listing.Load()
		if last != nil && last.changes == l.changes.Load() &&
			(last.Began.After(asked) || bytes.Equal(last.grant, grant) && suffices(last)) {
			return last
		}
		return nil
	}
	if last := usable(); last != nil {
		return last, nil
	}
	select {
	case l.listingTurn <- struct{}{}:
		defer func() { <-l.listingTurn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if last := usable(); last != nil {
		return last, nil
	}
	listing, err := l.fetchTools(ctx)
	if err == nil && listing.changes != l.changes.Load() {
		listing, err = l.fetchTools(ctx) // Its pages may straddle the change.
	}
	if err != nil {
		return nil, err
	}
	l.listing.Store(listing)
	return listing, nil
}

func (l *Link) fetchTools(ctx context.Context) (*Listing, error) {
	listing := &Listing{Began: time.Now(), changes: l.changes.Load()}
	tools, ttl, err := l.List(ctx, Tools)
	if err != nil {
		return nil, err
	}
	if ttl == noHint || ttl == 0 && gjson.GetBytes(l.session.Capabilities, "tools.listChanged").Bool() {
		ttl = defaultTTL
	}
	listing.Tools, listing.expires, listing.grant = tools, listing.Began.Add(ttl), l.Grant()
	listing.positions = make(map[string]int, len(tools))
	for i, tool := range tools {
		listing.positions[tool.Key] = i
	}
	listing.Index = sync.OnceValue(func() *rank.Index {
		documents := make([]rank.Document, len(tools))
		for i, tool := range tools {
			documents[i] = rank.Document{
				Name:   tool.Key,
				Titles: []string{gjson.GetBytes(tool.Raw, "title").Str},
				Text:   gjson.GetBytes(tool.Raw, "description").Str,
			}
		}
		return rank.NewIndex(documents)
	})
	return listing, nil
}
