package host

import (
	"context"
	"encoding/json"

	"github.com/prime-mcp/prime/host/internal/conn"
)

// Resources returns all of a connection's resources, as the server sent them.
func (h *Host) Resources(ctx context.Context, id string) ([]json.RawMessage, error) {
	return h.collect(ctx, id, conn.Resources)
}

// ResourceTemplates returns all of a connection's resource templates.
func (h *Host) ResourceTemplates(ctx context.Context, id string) ([]json.RawMessage, error) {
	return h.collect(ctx, id, conn.Templates)
}

// Prompts returns all of a connection's prompts.
func (h *Host) Prompts(ctx context.Context, id string) ([]json.RawMessage, error) {
	return h.collect(ctx, id, conn.Prompts)
}

// ReadResource returns the result of reading uri, as the server sent it. opts may be nil.
func (h *Host) ReadResource(ctx context.Context, id, uri string, opts *CallOptions) (json.RawMessage, error) {
	return h.read(ctx, id, "resources/read", map[string]any{"uri": uri}, opts)
}

// GetPrompt returns a prompt filled in with arguments, as the server sent it. opts may be nil.
func (h *Host) GetPrompt(ctx context.Context, id, name string, arguments map[string]string, opts *CallOptions) (json.RawMessage, error) {
	return h.read(ctx, id, "prompts/get", map[string]any{"name": name, "arguments": arguments}, opts)
}

func (h *Host) collect(ctx context.Context, id string, collection conn.Collection) ([]json.RawMessage, error) {
	t, err := h.usable(id)
	if err != nil {
		return nil, h.public(err)
	}
	var items []conn.Item
	err = h.use(ctx, h.pool, t, func(v *visit) (err error) {
		v.phase = browsing
		ctx, cancel := context.WithDeadline(ctx, v.listBy)
		defer cancel()
		items, _, err = v.List(ctx, collection)
		return err
	})
	if err != nil {
		return nil, h.public(err)
	}
	all := make([]json.RawMessage, len(items))
	for i, item := range items {
		all[i] = item.Raw
	}
	return all, nil
}

func (h *Host) read(ctx context.Context, id, method string, params map[string]any, opts *CallOptions) (result json.RawMessage, err error) {
	t, err := h.usable(id)
	if err != nil {
		return nil, h.public(err)
	}
	err = h.use(ctx, h.pool, t, func(v *visit) (err error) {
		v.phase = reading
		result, err = h.request(ctx, v, method, marshal(params), opts)
		return err
	})
	return result, h.public(err)
}
