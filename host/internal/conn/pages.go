package conn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

const (
	maxItems        = 10_000
	maxPages        = 1_000
	maxListingBytes = 128 << 20

	codeMethodNotFound = -32601
)

// A Collection is something that a server lists in pages.
type Collection struct {
	// Method lists it, Field holds a page's items, and Key identifies one.
	Method, Field, Key string
	// Capability is the path of what a server that has any declares.
	Capability string
}

// The collections of the protocol.
var (
	tools     = Collection{"tools/list", "tools", "name", "tools"}
	Resources = Collection{"resources/list", "resources", "uri", "resources"}
	Templates = Collection{"resources/templates/list", "resourceTemplates", "uriTemplate", "resources"}
	Prompts   = Collection{"prompts/list", "prompts", "name", "prompts"}
	Skills    = Collection{"skills/list", "skills", "uri", `extensions.io\.modelcontextprotocol/skills`}
)

// An incompleteError says why a listing cannot be trusted to be whole.
type incompleteError string

func (e incompleteError) Error() string { return string(e) }

func incomplete(format string, args ...any) error {
	return incompleteError(fmt.Sprintf(format, args...))
}

// List returns all of a collection, as the server sent it. It is not redacted.
func (op *Operation) List(ctx context.Context, collection Collection) ([]json.RawMessage, error) {
	op.browsing = true
	pages, err := op.readPages(ctx, collection)
	if err != nil {
		return nil, err
	}
	return pages.items, nil
}

// pages gathers the pages of one collection.
type pages struct {
	Collection
	keys  []string
	items []json.RawMessage
	// ttl is the shortest lifetime that a page claims, or nil if none does.
	ttl *time.Duration

	bytes         int
	seen, cursors map[string]bool
}

// readPages has what is left of the startup timeout, which covers a start and
// the listing that follows it.
func (op *Operation) readPages(ctx context.Context, collection Collection) (*pages, error) {
	timeout := max(op.Target.Entry.StartupTimeout()-time.Since(op.began), min(op.Target.Entry.StartupTimeout(), resumeGrace))
	ctx, cancel := system.WithTimeout(ctx, timeout)
	defer cancel()
	p := &pages{Collection: collection, items: []json.RawMessage{}, seen: map[string]bool{}, cursors: map[string]bool{}}
	var params json.RawMessage
	// An empty cursor is a real one to some servers, and "the end" to others.
	// We follow it once, and take an error or nothing new as the end.
	onEmptyCursor := false

	for range maxPages {
		reply, err := op.conn.session.Request(ctx, op.newCall(p.Method, params, timeout))
		refusal, refused := errors.AsType[*sdk.Error](err)
		if refused && refusal.Kind == sdk.RPC {
			hasNone := params == nil && op.conn.lacks(collection, refusal)
			if hasNone || onEmptyCursor {
				return p, nil
			}
		}
		if err != nil {
			return nil, ended(ctx, err)
		}
		op.conn.health.answered()

		before := len(p.items)
		if err := p.add(reply, op.conn.warn); err != nil {
			return nil, err
		}
		next := rawjson.View(reply.Result).Get("nextCursor")
		switch {
		case next.Type == gjson.Null:
			return p, nil // The specification's end of a list ("Pagination").
		case onEmptyCursor && len(p.items) == before:
			return p, nil // The empty cursor led back to the start, so it meant the end.
		case next.Raw == `""` && p.cursors[""]:
			return p, nil // A server that writes "" for no cursor does so on its last page too.
		case next.Type != gjson.String:
			return nil, incomplete("the server's cursor for its %s is not a string", p.Field)
		case p.cursors[next.Str]:
			return nil, incomplete("the list of %s never ends: the server repeated the cursor %s", p.Field, next.Raw)
		}
		p.cursors[next.Str], onEmptyCursor = true, next.Str == ""
		params = json.RawMessage(`{"cursor":` + next.Raw + `}`)
	}
	return nil, incomplete("the list of %s runs past the limit of 1,000 pages", p.Field)
}

func (p *pages) add(reply *launch.Reply, warn func(string)) error {
	p.bytes += len(reply.Result)
	if p.bytes > maxListingBytes {
		return incomplete("the list of %s runs past the limit of 128 MiB", p.Field)
	}
	page := rawjson.View(reply.Result)
	list := page.Get(p.Field)
	// A server written in Go encodes an empty list as null, unless it takes care.
	if !list.IsArray() && list.Raw != "null" {
		return incomplete("the server's reply to %s has no %q array", p.Method, p.Field)
	}
	if hint := page.Get("ttlMs"); hint.Type == gjson.Number {
		ttl := time.Duration(min(max(hint.Int(), 0), math.MaxInt32)) * time.Millisecond
		if p.ttl == nil || ttl < *p.ttl {
			p.ttl = &ttl
		}
	}
	for _, item := range list.Array() {
		switch key := item.Get(p.Key).Str; {
		case key == "":
			warn(fmt.Sprintf("skipping one of its %s, which has no %s", p.Field, p.Key))
		case slices.Contains(reply.ExcludedTools, key):
			warn(fmt.Sprintf("skipping the tool %q, whose x-mcp-header annotations are not valid", key))
		case !p.seen[key]:
			p.seen[key] = true
			p.keys, p.items = append(p.keys, key), append(p.items, rawjson.Bytes(item))
		}
	}
	if len(p.items) > maxItems {
		return incomplete("the server lists more than the limit of 10,000 %s", p.Field)
	}
	return nil
}

// lacks reports whether a refusal to list means that there is nothing to list.
// The server is asked whatever it declared, as some declare less than they have.
func (c *Conn) lacks(collection Collection, refusal *sdk.Error) bool {
	declared := gjson.GetBytes(c.session.Capabilities, collection.Capability).Exists()
	// One capability covers resources and their templates, and a server may list only one of them.
	unimplemented := collection != tools && refusal.RPCCode == codeMethodNotFound
	return !declared || unimplemented
}
