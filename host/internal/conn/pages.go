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

	"github.com/prime-mcp/prime/sdk"
	"github.com/prime-mcp/prime/sdk/launch"
)

const (
	maxItems = 10_000
	maxPages = 1_000

	codeMethodNotFound = -32601
)

// A Collection is something that a server lists in pages.
type Collection struct {
	// Method lists it, Field holds a page's items, and Key identifies one.
	Method, Field, Key string
	// Capability is what a server that has any declares.
	Capability string
}

// The collections of the protocol.
var (
	Tools     = Collection{"tools/list", "tools", "name", "tools"}
	Resources = Collection{"resources/list", "resources", "uri", "resources"}
	Templates = Collection{"resources/templates/list", "resourceTemplates", "uriTemplate", "resources"}
	Prompts   = Collection{"prompts/list", "prompts", "name", "prompts"}
)

// An Item is a member of a collection, as the server sent it.
type Item struct {
	Key string
	Raw json.RawMessage
}

// An IncompleteError says why a listing cannot be trusted to be whole.
type IncompleteError string

func (e IncompleteError) Error() string { return string(e) }

// noHint is the lifetime of a listing whose server suggests none.
const noHint = time.Duration(math.MaxInt64)

// List returns a whole collection, and the shortest lifetime that its pages claim.
func (l *Link) List(ctx context.Context, c Collection) (items []Item, ttl time.Duration, err error) {
	ttl = noHint
	keys, cursors := map[string]bool{}, map[string]bool{}
	var params json.RawMessage
	// An empty cursor is a real one to some servers, and "the end" to others.
	// We follow it once, and take an error or nothing new as the end.
	onEmptyCursor := false

	for range maxPages {
		reply, err := l.session.Request(ctx, launch.Call{Method: c.Method, Params: params, Patience: patience(ctx)})
		if e, ok := errors.AsType[*sdk.Error](err); ok && e.Kind == sdk.RPC && (onEmptyCursor || params == nil && l.lacks(c, e)) {
			return items, ttl, nil
		} else if err != nil {
			return nil, 0, err
		}
		page := gjson.ParseBytes(l.spec.Redact(reply.Result))
		list := page.Get(c.Field)
		if !list.IsArray() && list.Raw != "null" {
			return nil, 0, IncompleteError(fmt.Sprintf("the server's reply to %s has no %q array", c.Method, c.Field))
		}
		if hint := page.Get("ttlMs"); hint.Type == gjson.Number {
			ttl = min(ttl, time.Duration(min(max(hint.Int(), 0), math.MaxInt32))*time.Millisecond)
		}

		before := len(items)
		for _, item := range list.Array() {
			switch key := item.Get(c.Key).Str; {
			case key == "":
				l.spec.Warn(fmt.Sprintf("skipping one of its %s, which has no %s", c.Field, c.Key))
			case slices.Contains(reply.ExcludedTools, key):
				l.spec.Warn(fmt.Sprintf("skipping the tool %q, whose x-mcp-header annotations are not valid", key))
			case !keys[key]:
				keys[key] = true
				items = append(items, Item{key, json.RawMessage(item.Raw)})
			}
		}
		if len(items) > maxItems {
			return nil, 0, IncompleteError(fmt.Sprintf("the server lists more than the limit of 10,000 %s", c.Field))
		}

		next := gjson.GetBytes(reply.Result, "nextCursor") // It goes back to the server, so not redacted.
		switch {
		case next.Type == gjson.Null, onEmptyCursor && len(items) == before, next.Raw == `""` && cursors[""]:
			return items, ttl, nil
		case next.Type != gjson.String:
			return nil, 0, IncompleteError(fmt.Sprintf("the server's cursor for its %s is not a string", c.Field))
		case cursors[next.Str]:
			return nil, 0, IncompleteError(fmt.Sprintf("the list of %s never ends: the server repeated the cursor %s", c.Field, next.Raw))
		}
		cursors[next.Str], onEmptyCursor = true, next.Str == ""
		params = json.RawMessage(`{"cursor":` + next.Raw + `}`)
	}
	return nil, 0, IncompleteError(fmt.Sprintf("the list of %s runs past the limit of 1,000 pages", c.Field))
}

// lacks reports whether a refusal to list means that there is nothing to list.
// The server is asked whatever it declared, as some declare less than they have.
func (l *Link) lacks(c Collection, refusal *sdk.Error) bool {
	return !gjson.GetBytes(l.session.Capabilities, c.Capability).Exists() ||
		c != Tools && refusal.RPCCode == codeMethodNotFound
}

func patience(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	return 0
}
