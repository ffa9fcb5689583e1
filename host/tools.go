package host

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/conn"
)

// A Tool is a tool's definition, as its server sent it. It must not be modified.
type Tool json.RawMessage

// MarshalJSON returns t itself.
func (t Tool) MarshalJSON() ([]byte, error) { return json.RawMessage(t).MarshalJSON() }

// UnmarshalJSON keeps a copy of data.
func (t *Tool) UnmarshalJSON(data []byte) error { return (*json.RawMessage)(t).UnmarshalJSON(data) }

// Name is what to call the tool by.
func (t Tool) Name() string { return gjson.GetBytes(t, "name").Str }

// Description is the server's, or empty.
func (t Tool) Description() string { return gjson.GetBytes(t, "description").Str }

// InputSchema is the JSON Schema of the arguments, or nil. It is not checked,
// and may be no valid schema at all.
func (t Tool) InputSchema() json.RawMessage { return member(t, "inputSchema") }

// member returns a member of a JSON object without copying it, or nil if it is
// absent or null.
func member(object []byte, name string) json.RawMessage {
	value := view(object).Get(name)
	if value.Type == gjson.Null {
		return nil
	}
	return slices.Clip(object[value.Index : value.Index+len(value.Raw)])
}

// Tools returns all the tools of a connection that its settings allow, in the
// server's order. The list is complete, or there is an error.
func (h *Host) Tools(ctx context.Context, id string) ([]Tool, error) {
	t, listing, err := h.listing(ctx, id, (*conn.Listing).Fresh)
	if err != nil {
		return nil, h.public(err)
	}
	tools := make([]Tool, 0, len(listing.Tools))
	for _, tool := range listing.Tools {
		if t.server.allows(tool.Key) {
			tools = append(tools, Tool(tool.Raw))
		}
	}
	return tools, nil
}

// Tool returns one tool.
func (h *Host) Tool(ctx context.Context, id, name string) (Tool, error) {
	t, listing, err := h.listing(ctx, id, func(l *conn.Listing) bool { return l.Fresh() && has(name)(l) })
	if err != nil {
		return nil, h.public(err)
	}
	tool, err := t.pick(listing, name)
	return tool, h.public(err)
}

// KnownTools returns the allowed names in the last listing of a connection, by
// any process. It reads only files.
func (h *Host) KnownTools(id string) []string {
	t, err := h.resolve(id)
	if err != nil {
		return nil
	}
	return t.allowed(h.store.ToolNames(id))
}

func (h *Host) listing(ctx context.Context, id string, suffices func(*conn.Listing) bool) (t *target, tools *conn.Listing, err error) {
	if t, err = h.usable(id); err != nil {
		return nil, nil, err
	}
	err = h.use(ctx, h.pool, t, func(v *visit) error {
		err := v.listTools(ctx, suffices)
		tools = v.tools
		return err
	})
	return t, tools, err
}

// has accepts a listing with that tool. A tool that is not there may be new.
func has(name string) func(*conn.Listing) bool {
	return func(l *conn.Listing) bool {
		_, ok := l.Find(name)
		return ok
	}
}

func (t *target) pick(listing *conn.Listing, name string) (Tool, error) {
	tool, ok := listing.Find(name)
	if !ok {
		return nil, errorf(CodeNotFound, "%s has no tool %q", t.id, name).
			hint(`Run "%s" to see its tools.`, command("tools", t.id)).suggest(name, t.allowed(toolNames(listing.Tools)))
	}
	if err := t.checkPolicy(name); err != nil {
		return nil, err
	}
	return Tool(tool.Raw), nil
}

func (t *target) checkPolicy(tool string) error {
	if t.server.allows(tool) {
		return nil
	}
	return errorf(CodeExcluded, "%s: the tool %q is excluded by enabledTools or disabledTools", t.id, tool).
		hint(`Run "%s" to see the tools that its settings allow.`, command("tools", t.id))
}

func (t *target) allowed(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !t.server.allows(name) })
}
