package host

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/listings"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/review"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/program"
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

// Signature describes the arguments in one line: (query: string, limit?: integer).
func (t Tool) Signature() string { return params.Parse(t.InputSchema()).Signature() }

// ReadOnly reports whether the server says that the tool changes nothing. Guards go by [Host.IsReadOnly].
func (t Tool) ReadOnly() bool { return review.ClaimsReadOnly(json.RawMessage(t)) }

// IsForModels is false for a tool that only the page of an MCP App is to call.
func (t Tool) IsForModels() bool { return listings.IsForModels(t) }

// Tools returns all the tools of a connection that its settings allow, in the
// server's order. The list is complete, or there is an error.
func (h *Host) Tools(ctx context.Context, id string) ([]Tool, error) {
	return do(ctx, h, id, func(op *conn.Operation) ([]Tool, error) {
		listing, err := op.Tools(ctx)
		if err != nil {
			return nil, err
		}
		t := op.Target
		if t.Policy.Pinned || t.Policy.ReadOnly {
			if _, err := t.Policy.Baseline(); err != nil {
				return nil, failure.From(err).In(id, failure.StepSettings)
			}
		}
		tools := allowedTools(t, listing)
		if len(tools) < len(listing.Tools) {
			if changes, _ := t.Policy.Changes(listing.Offer()); (&Review{Changes: changes}).Waits() {
				t.View.Warn(fmt.Sprintf(`%s: some of its tools are held until they are reviewed. Run "%s".`, id, program.Command("review", id)))
			}
		}
		return tools, nil
	})
}

// Tool returns one tool.
func (h *Host) Tool(ctx context.Context, id, name string) (Tool, error) {
	return h.tool(ctx, id, name, false)
}

// ToolForCall is [Host.Tool] for a caller that is about to call it. Like
// [Host.Call], it makes do with an open connection's last listing, however old,
// unless the server has announced a change.
func (h *Host) ToolForCall(ctx context.Context, id, name string) (Tool, error) {
	return h.tool(ctx, id, name, true)
}

func (h *Host) tool(ctx context.Context, id, name string, anyAge bool) (Tool, error) {
	return do(ctx, h, id, func(op *conn.Operation) (Tool, error) {
		definition, err := op.Tool(ctx, name, anyAge)
		return Tool(slices.Clone(definition)), err
	})
}

// allowedTools returns copies of the tools that t's policy allows, so that no
// caller can change what another sees.
func allowedTools(t *resolve.Target, listing *listings.Listing) []Tool {
	allowed := listing.Allowed(&t.Policy)
	tools := make([]Tool, len(allowed))
	for i, tool := range allowed {
		tools[i] = Tool(slices.Clone(tool.Definition))
	}
	return tools
}

// ServerInfo returns what a connection's server says of itself. It lists nothing.
func (h *Host) ServerInfo(ctx context.Context, id string) (*ServerInfo, error) {
	return do(ctx, h, id, (*conn.Operation).Info)
}
