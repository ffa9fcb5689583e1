package host

import (
	"context"
	"encoding/json"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/resolve"
)

// Resources returns all of a connection's resources, as the server sent them.
func (h *Host) Resources(ctx context.Context, id string) ([]json.RawMessage, error) {
	return h.list(ctx, id, conn.Resources)
}

// ResourceTemplates returns all of a connection's resource templates.
func (h *Host) ResourceTemplates(ctx context.Context, id string) ([]json.RawMessage, error) {
	return h.list(ctx, id, conn.Templates)
}

// Prompts returns all of a connection's prompts.
func (h *Host) Prompts(ctx context.Context, id string) ([]json.RawMessage, error) {
	return h.list(ctx, id, conn.Prompts)
}

// ReadResource returns the result of reading uri, as the server sent it. opts may be nil.
func (h *Host) ReadResource(ctx context.Context, id, uri string, opts *CallOptions) (json.RawMessage, error) {
	return h.request(ctx, id, "resources/read", map[string]any{"uri": uri}, opts)
}

// GetPrompt returns a prompt filled in with arguments, as the server sent it. opts may be nil.
func (h *Host) GetPrompt(ctx context.Context, id, name string, arguments map[string]string, opts *CallOptions) (json.RawMessage, error) {
	if arguments == nil {
		arguments = map[string]string{}
	}
	return h.request(ctx, id, "prompts/get", map[string]any{"name": name, "arguments": arguments}, opts)
}

func (h *Host) list(ctx context.Context, id string, collection conn.Collection) ([]json.RawMessage, error) {
	return do(ctx, h, id, func(op *conn.Operation) ([]json.RawMessage, error) {
		items, err := op.List(ctx, collection)
		return redactEach(op, items), err
	})
}

func redactEach(op *conn.Operation, items []json.RawMessage) []json.RawMessage {
	for i, item := range items {
		items[i] = op.Secrets().Data(item)
	}
	return items
}

func (h *Host) request(ctx context.Context, id, method string, params map[string]any, opts *CallOptions) (json.RawMessage, error) {
	return do(ctx, h, id, func(op *conn.Operation) (json.RawMessage, error) {
		return op.Request(ctx, method, resolve.Marshal(params), orZero(opts))
	})
}
