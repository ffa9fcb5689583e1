package conn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/listings"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/sdk"
)

const (
	// defaultTTL is for revisions that have no ttlMs. It also covers change
	// notices that are promised and never come.
	defaultTTL = time.Minute
	// ttlRevision is the first in which a listing without ttlMs is stale at once.
	ttlRevision = "2026-07-28"
	// followInterval spaces out the listings of a server that keeps announcing changes.
	followInterval = time.Second
)

// A toolListing is a server's complete list of tools. It does not change.
type toolListing struct {
	// definitions are as the server sent them, by name.
	definitions map[string]json.RawMessage
	// shown is the listing as it leaves the connection.
	shown *listings.Listing

	began, expires time.Time
	// changes and grant are the connection's at the time.
	changes uint64
	grant   store.Grant
}

func (l *toolListing) fresh() bool { return time.Now().Before(l.expires) }

// A toolCache is a connection's last listing.
type toolCache struct {
	last atomic.Pointer[toolListing]
	// changes counts the server's change notices, and changed wakes followChanges.
	changes atomic.Uint64
	changed chan struct{}
	// turn admits one operation at a time to list.
	turn    chan struct{}
	storing sync.Mutex
}

func newToolCache() *toolCache {
	return &toolCache{changed: make(chan struct{}, 1), turn: make(chan struct{}, 1)}
}

func (c *toolCache) markChanged() {
	c.changes.Add(1)
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *toolCache) outdated() bool {
	last := c.last.Load()
	return last != nil && last.changes != c.changes.Load()
}

// Tools returns the whole listing, redacted.
func (op *Operation) Tools(ctx context.Context) (*listings.Listing, error) {
	if err := op.listTools(ctx, (*toolListing).fresh); err != nil {
		return nil, err
	}
	op.storeTools() // Even an old listing, since its file may have been damaged.
	op.warnOfUnmatched()
	return op.tools.shown, nil
}

// warnOfUnmatched warns of each name in the policy that matches no tool, which is likely a slip.
func (op *Operation) warnOfUnmatched() {
	t := op.Target
	for _, pattern := range t.Unmatched(listings.Names(op.tools.shown.Tools)) {
		lists := "enabledTools or disabledTools"
		if slices.Contains(slices.Concat(t.Entry.AskTools, t.Entry.ReadOnlyTools), pattern) {
			lists = "askTools or readOnlyTools"
		}
		t.View.Warn(fmt.Sprintf("%s: %q in %s matches none of its tools", t.ID, pattern, lists))
	}
}

// Tool returns the definition of a tool that the policy allows, redacted. With
// anyAge it is the one that a call would go by.
func (op *Operation) Tool(ctx context.Context, name string, anyAge bool) (json.RawMessage, error) {
	err := op.listTools(ctx, func(l *toolListing) bool { return (anyAge || l.fresh()) && l.definitions[name] != nil })
	if err != nil {
		return nil, err
	}
	definition := op.tools.definitions[name]
	if definition == nil {
		return nil, op.unknownTool(name)
	}
	definition = op.conn.secrets.Data(definition)
	return definition, op.Target.CheckTool(name, definition, false)
}

// Definition returns a tool's definition, redacted, or nil if it is
// unlisted and may be. Unless fresh is set, a listing that has the tool will do at any age.
func (op *Operation) Definition(ctx context.Context, name string, unlisted, fresh bool) (json.RawMessage, error) {
	err := op.listTools(ctx, func(l *toolListing) bool {
		if l.definitions[name] != nil {
			return !fresh || l.fresh()
		}
		return unlisted && l.fresh()
	})
	refusal, fromPlugin := errors.AsType[*sdk.Error](err)
	_, cutShort := errors.AsType[incompleteError](err)
	cannotList := cutShort || (fromPlugin && refusal.Kind == sdk.RPC)
	switch {
	case unlisted && cannotList:
		return nil, nil
	case err != nil:
		return nil, err
	case op.tools.definitions[name] != nil:
		return op.conn.secrets.Data(op.tools.definitions[name]), nil
	case unlisted:
		return nil, nil
	}
	return nil, op.unknownTool(name)
}

func (op *Operation) unknownTool(name string) error {
	t := op.Target
	return failure.New(failure.NotFound, "%s has no tool %q", t.ID, name).About(t.ID, failure.StepList).
		WithHint(`Run "%s" to see its tools.`, program.Command("tools", t.ID)).
		Suggest(name, listings.Names(op.tools.shown.Allowed(&t.Policy)))
}

// listTools sets op.tools. It keeps the last listing if suffices accepts it, the
// server has announced no change, and the grant is the same.
func (op *Operation) listTools(ctx context.Context, suffices func(*toolListing) bool) error {
	cache, asked := op.conn.tools, time.Now()
	reuse := func() bool {
		last := cache.last.Load()
		if last == nil || last.changes != cache.changes.Load() {
			return false
		}
		listedMeanwhile := last.began.After(asked)
		stillGood := bytes.Equal(last.grant, op.Target.Grant()) && suffices(last)
		if listedMeanwhile || stillGood {
			op.tools = last
		}
		return op.tools != nil
	}
	if reuse() {
		return nil
	}
	select {
	case cache.turn <- struct{}{}:
		defer func() { <-cache.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if reuse() {
		return nil
	}
	listing, err := op.fetchTools(ctx)
	if err == nil && listing.changes != cache.changes.Load() {
		listing, err = op.fetchTools(ctx) // Its pages may straddle the change.
	}
	if err != nil {
		return err
	}
	op.remember(ctx, listing)
	cache.last.Store(listing)
	op.tools = listing
	op.storeTools()
	return nil
}

// remember comes before any use of a listing, so that no tool can later pass for
// one that has always been read-only. A guard that needs the file reports its faults.
func (op *Operation) remember(ctx context.Context, listing *toolListing) {
	if file := op.Target.Policy.Reviewed; file != nil {
		if err := file.Remember(ctx, listing.shown.Offer()); err != nil {
			op.conn.client.Logger.Warn("cannot remember the tools", "connection", op.Target.ID, "error", err)
		}
	}
}

// storeTools writes the operation's listing to disk, unless there is a newer one.
func (op *Operation) storeTools() {
	cache := op.conn.tools
	cache.storing.Lock()
	defer cache.storing.Unlock()
	if op.stored || cache.last.Load() != op.tools {
		return
	}
	op.stored = true
	if err := listings.Save(op.Target, op.tools.grant, op.tools.shown); err != nil {
		op.conn.client.Logger.Warn("cannot store the listing", "connection", op.Target.ID, "error", err)
	}
}

func (op *Operation) fetchTools(ctx context.Context) (*toolListing, error) {
	c := op.conn
	l := &toolListing{began: time.Now(), changes: c.tools.changes.Load(), shown: &listings.Listing{Info: c.info()}}
	pages, err := op.readPages(ctx, tools)
	if err != nil {
		return nil, err
	}
	l.grant, l.expires = c.grant(nil), l.began
	if pages.ttl != nil {
		l.expires = l.began.Add(*pages.ttl)
	} else if c.session.ProtocolVersion < ttlRevision {
		l.expires = l.began.Add(defaultTTL)
	}
	l.definitions = make(map[string]json.RawMessage, len(pages.items))
	for i, definition := range pages.items {
		l.definitions[pages.keys[i]] = definition
		l.shown.Tools = append(l.shown.Tools, listings.Tool{Name: pages.keys[i], Definition: c.secrets.Data(definition)})
	}
	return l, nil
}

// followChanges keeps the stored listing up with the server's change notices,
// until the session ends.
func (c *Conn) followChanges() {
	for {
		select {
		case <-c.tools.changed:
		case <-c.Done():
			return
		}
		op := &Operation{Target: c.target, conn: c, began: time.Now()}
		_ = op.listTools(context.Background(), func(*toolListing) bool { return true }) // The next operation reports a failure.
		select {
		case <-time.After(followInterval):
		case <-c.Done():
			return
		}
	}
}

// Info returns what the server said of itself in the handshake, redacted.
func (op *Operation) Info() (*listings.Info, error) {
	if info := op.conn.info(); info != nil {
		return info.Under(&op.Target.Policy), nil
	}
	return nil, op.Target.Transport.Unsupported("reporting what a server says of itself").In(op.Target.ID, failure.StepPlugins)
}

func (c *Conn) info() *listings.Info {
	if c.session.Handshake == nil {
		return nil
	}
	handshake := rawjson.View(c.secrets.Data(c.session.Handshake))
	// The modern revision has the server's name in _meta.
	name := cmp.Or(handshake.Get("serverInfo").Raw, handshake.Get(`_meta.io\.modelcontextprotocol/serverInfo`).Raw, "{}")
	return &listings.Info{
		ServerInfo:      json.RawMessage(name),
		ProtocolVersion: c.session.ProtocolVersion,
		Capabilities:    json.RawMessage(cmp.Or(handshake.Get("capabilities").Raw, "{}")),
		Instructions:    handshake.Get("instructions").Str,
	}
}
