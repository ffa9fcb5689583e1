package serve

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

// pollInterval is how often the directory looks for a change in the user's files.
const pollInterval = 500 * time.Millisecond

// A directory knows what the served connections offer. It reads their stored
// listings, and discovers those that have none. It is safe for concurrent use.
type directory struct {
	ctx      context.Context
	host     *host.Host
	opts     Options
	identity identity
	client   *daemon.Client
	announce func(list string)
	// showsPageTools is set if the clients themselves keep the tools of pages from their models.
	showsPageTools bool

	watching sync.Once
	// listed is set once a client has been given a list, which a change outdates.
	listed atomic.Bool
	// latest may be a poll behind. Calls read it without waiting for a reload.
	latest atomic.Pointer[snapshot]
	// starting holds a token for each server that discovery has just started.
	starting chan struct{}
	idle     *idleCloser

	mu          sync.Mutex
	revision    string
	discoveries map[string]*discovery
}

func (s *Server) newDirectory(client *daemon.Client) *directory {
	h := client.Host()
	showsApps := gjson.Get(h.Caller().Declares, "capabilities.extensions."+gjson.Escape(appsExtension)).Exists()
	d := &directory{
		ctx:            s.ctx,
		host:           h,
		opts:           s.opts,
		identity:       identityOf(h.AgentDir()),
		client:         client,
		showsPageTools: showsApps && !s.opts.Search,
		starting:       make(chan struct{}, maxStarting),
		idle:           &s.idle,
		discoveries:    map[string]*discovery{},
	}
	d.announce = func(list string) { s.announceIn(d, list) }
	return d
}

// serves reports whether id is among the connections that the user asked for.
func (d *directory) serves(id string) bool {
	return len(d.opts.Connections) == 0 || slices.Contains(d.opts.Connections, id)
}

// recent is like current, but does not look at the files again.
func (d *directory) recent() *snapshot {
	if latest := d.latest.Load(); latest != nil {
		return latest
	}
	return d.current()
}

// current returns what the files say now. It starts nothing.
func (d *directory) current() *snapshot {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.latest.Load() == nil || d.revision != d.host.Revision() || time.Since(d.latest.Load().made) > renewalInterval {
		d.reload()
	}
	return d.latest.Load()
}

// discover is like current, and starts to discover the missing connections.
// From then on the directory follows changes by itself.
func (d *directory) discover() *snapshot {
	d.watching.Do(func() { go d.watch() })
	current := d.current()
	d.startDiscoveries(current.toList())
	return current
}

// settled is like discover, and gives each new discovery a few seconds.
func (d *directory) settled(ctx context.Context) *snapshot {
	d.awaitDiscoveries(ctx, d.discover().toList(), gracePeriod)
	return d.recent()
}

// forListing is settled, for a list that a client may keep until told otherwise.
func (d *directory) forListing(ctx context.Context) *snapshot {
	d.settled(ctx)
	d.listed.Store(true)
	return d.recent()
}

func (d *directory) watch() {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			d.discover()
		case <-d.ctx.Done():
			return
		}
	}
}

// reload replaces the snapshot. The caller holds d.mu.
func (d *directory) reload() {
	// Read first: a change during the reload then causes another.
	d.revision = d.host.Revision()
	stored, missing, err := d.storedListings()
	if err != nil {
		d.opts.Caller.Warn("nothing can be served: " + describe(err))
	}

	after := &snapshot{err: err, made: time.Now()}
	for _, id := range missing {
		if found := d.discoveries[id]; found != nil && found.unstored != nil && found.revision == d.revision {
			stored = append(stored, found.unstored)
		} else if d.serves(id) {
			after.missing = append(after.missing, id)
		}
	}
	for _, listing := range stored {
		if !d.serves(listing.Connection) || d.identity.matches(listing.Info) {
			continue
		}
		after.listings = append(after.listings, d.allowed(listing))
		if isApp(listing) {
			after.apps = append(after.apps, listing)
		}
	}
	slices.SortFunc(after.listings, func(a, b *host.Listing) int { return cmp.Compare(a.Connection, b.Connection) })

	before := d.latest.Swap(after)
	if before != nil && d.listed.Load() {
		d.announceChanges(before, after)
	}
}

func (d *directory) announceChanges(before, after *snapshot) {
	if !d.opts.Search && !before.hasSameTools(after) {
		d.announce(toolList)
	}
	for _, list := range []string{promptList, resourceList} {
		if !before.hasSameProviders(after, list) {
			d.announce(list)
		}
	}
}

// storedListings is the host's, but reads only those of the named connections if they all have one.
func (d *directory) storedListings() (stored []*host.Listing, missing []string, err error) {
	for _, id := range d.opts.Connections {
		if listing, ok := d.host.StoredListing(id); ok {
			stored = append(stored, listing)
		}
	}
	if len(stored) > 0 && len(stored) == len(d.opts.Connections) {
		return stored, nil, nil
	}
	return d.host.StoredListings()
}

// allowed applies --read-only, and hides what is not for models. The host has applied the user's settings.
func (d *directory) allowed(listing *host.Listing) *host.Listing {
	narrowed := *listing
	narrowed.Tools = slices.DeleteFunc(slices.Clone(listing.Tools), func(tool host.Tool) bool {
		writes := d.opts.ReadOnly && !d.host.IsReadOnly(listing.Connection, tool)
		return writes || (!d.showsPageTools && !tool.IsForModels())
	})
	return &narrowed
}

// admit checks that a request may go to a connection. It leaves the connection's
// state and policy to the host, so a stored listing never refuses a call.
func (d *directory) admit(ctx context.Context, id string) error {
	if !d.serves(id) {
		return refusef(host.CodeNotFound, "there is no connection %q here", id)
	}
	d.idle.keep(id)
	if d.recent().listing(id) != nil {
		return nil
	}
	_, err := d.handshake(ctx, id)
	return err
}
