package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

// A listOperation lists a connection's prompts, resources or resource templates.
type listOperation = *bridge.Operation[[]json.RawMessage]

// offers lists prompts, resources and templates. These are not stored, so it asks
// the servers that declare them, and remembers what each last said.
type offers struct {
	directory *directory

	mu      sync.Mutex
	entries map[offerKey]*offerEntry
}

type offerKey struct {
	operation  listOperation
	connection string
}

type offerEntry struct {
	items []json.RawMessage
	// fetching is nil unless the server is being asked. It closes when that ends.
	fetching chan struct{}
	deadline time.Time
	// late is set if a client got its list without waiting for the fetch.
	late   bool
	failed bool
}

// An offer is one item of a connection's list.
type offer struct {
	connection string
	item       json.RawMessage
}

func newOffers(d *directory) *offers {
	return &offers{directory: d, entries: map[offerKey]*offerEntry{}}
}

// freshOffers is [offers.fresh] for a client, which from then on hears of changes.
func (c *caller) freshOffers(ctx context.Context, operation listOperation) []offer {
	all := c.offers.fresh(ctx, operation)
	var following sync.WaitGroup
	for _, id := range c.offers.answering(operation) {
		following.Go(func() { _ = c.follow(ctx, id) }) // The next request reports a failure.
	}
	following.Wait()
	return all
}

// answering returns the connections that have given their list when last asked.
func (o *offers) answering(operation listOperation) (ids []string) {
	providers := o.directory.recent().providers(listOf(operation))
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.DeleteFunc(providers, func(id string) bool {
		entry := o.entries[offerKey{operation, id}]
		return entry == nil || entry.fetching != nil || entry.failed
	})
}

func listOf(operation listOperation) string {
	if operation == bridge.Prompts {
		return promptList
	}
	return resourceList
}

// fresh asks every provider side by side. For one that takes more than a few
// seconds it returns what that one said last, and announces any change later.
func (o *offers) fresh(ctx context.Context, operation listOperation) []offer {
	providers := o.directory.forListing(ctx).providers(listOf(operation))
	fetches := make([]offerEntry, len(providers))
	for i, id := range providers {
		fetches[i] = o.startFetch(offerKey{operation, id})
	}
	for _, fetch := range fetches {
		waitUntil(ctx, fetch.fetching, fetch.deadline)
	}
	return o.collect(operation, providers)
}

// remembered returns what the providers said last. It asks none of them.
func (o *offers) remembered(operation listOperation) []offer {
	return o.collect(operation, o.directory.recent().providers(listOf(operation)))
}

func (o *offers) collect(operation listOperation, providers []string) []offer {
	o.mu.Lock()
	defer o.mu.Unlock()
	var all []offer
	for _, id := range providers {
		entry := o.entries[offerKey{operation, id}]
		if entry == nil {
			continue
		}
		entry.late = entry.fetching != nil
		for _, item := range entry.items {
			all = append(all, offer{id, item})
		}
	}
	return all
}

// startFetch joins the fetch under way or starts one, and returns a copy of its entry.
func (o *offers) startFetch(key offerKey) offerEntry {
	o.mu.Lock()
	defer o.mu.Unlock()
	entry := o.entries[key]
	if entry == nil {
		entry = &offerEntry{}
		o.entries[key] = entry
	}
	if entry.fetching == nil {
		entry.fetching, entry.deadline, entry.late = make(chan struct{}), time.Now().Add(gracePeriod), false
		go o.fetch(key, entry)
	}
	return *entry
}

func (o *offers) fetch(key offerKey, entry *offerEntry) {
	release := o.directory.takeStartSlot()
	items, err := daemon.Do(o.directory.ctx, o.directory.client, key.operation, bridge.Params{Connection: key.connection}, nil)
	release()
	o.directory.idle.closeUnlessUsed(key.connection)
	// Many servers declare resources and have no method for templates.
	if err != nil && o.directory.ctx.Err() == nil && hostError(err).RPCCode != jsonrpc.CodeMethodNotFound {
		o.directory.opts.Caller.Warn(fmt.Sprintf("not serving the %s of %s: %s", listOf(key.operation), key.connection, describe(err)))
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	if entry.late && !sameItems(entry.items, items) {
		o.directory.announce(listOf(key.operation))
	}
	close(entry.fetching)
	entry.items, entry.fetching, entry.failed = items, nil, err != nil
}
