package daemon

import (
	"context"
	"encoding/json"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

// Call is [host.Host.Call].
//
// Deprecated: use [Do], as for every method in this file.
func (c *Client) Call(ctx context.Context, id, tool string, arguments json.RawMessage, opts *host.CallOptions) (host.Result, error) {
	return Do(ctx, c, bridge.Call, bridge.Params{Connection: id, Tool: tool, Arguments: arguments}, opts)
}

// Tools is [host.Host.Tools].
func (c *Client) Tools(ctx context.Context, id string) ([]host.Tool, error) {
	return Do(ctx, c, bridge.Tools, bridge.Params{Connection: id}, nil)
}

// Tool is [host.Host.Tool].
func (c *Client) Tool(ctx context.Context, id, name string) (host.Tool, error) {
	return Do(ctx, c, bridge.Describe, bridge.Params{Connection: id, Tool: name}, nil)
}

// SearchTools is [host.Host.SearchTools].
func (c *Client) SearchTools(ctx context.Context, query, id string, limit int) (*host.ToolSearch, error) {
	return Do(ctx, c, bridge.Search, bridge.Params{Query: query, Connection: id, Limit: limit}, nil)
}

// Resources is [host.Host.Resources].
func (c *Client) Resources(ctx context.Context, id string) ([]json.RawMessage, error) {
	return Do(ctx, c, bridge.Resources, bridge.Params{Connection: id}, nil)
}

// ResourceTemplates is [host.Host.ResourceTemplates].
func (c *Client) ResourceTemplates(ctx context.Context, id string) ([]json.RawMessage, error) {
	return Do(ctx, c, bridge.Templates, bridge.Params{Connection: id}, nil)
}

// ReadResource is [host.Host.ReadResource].
func (c *Client) ReadResource(ctx context.Context, id, uri string, opts *host.CallOptions) (json.RawMessage, error) {
	return Do(ctx, c, bridge.Read, bridge.Params{Connection: id, URI: uri}, opts)
}

// Prompts is [host.Host.Prompts].
func (c *Client) Prompts(ctx context.Context, id string) ([]json.RawMessage, error) {
	return Do(ctx, c, bridge.Prompts, bridge.Params{Connection: id}, nil)
}

// GetPrompt is [host.Host.GetPrompt].
func (c *Client) GetPrompt(ctx context.Context, id, name string, arguments map[string]string, opts *host.CallOptions) (json.RawMessage, error) {
	encoded, _ := json.Marshal(arguments) // Strings always can be.
	return Do(ctx, c, bridge.Prompt, bridge.Params{Connection: id, Name: name, Arguments: encoded}, opts)
}
