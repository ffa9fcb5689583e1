package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

func (c *caller) listTools(ctx context.Context, p peer) mcp.Result {
	if c.opts.Search {
		c.directory.discover()
		return p.list(listResult{Tools: searchToolDefinitions()})
	}
	current := c.directory.forListing(ctx)
	tools := make([]json.RawMessage, 0, current.toolCount())
	taken := make(map[string]bool, cap(tools))
	for _, listing := range current.listings {
		for _, tool := range listing.Tools {
			name := servedName(listing.Connection, tool.Name())
			if !taken[name] {
				taken[name] = true
				tools = append(tools, toolDefinition(tool, name, p.modern))
			}
		}
	}
	return p.list(listResult{Tools: tools})
}

// serverInstructions joins the instructions of all servers, each under its connection's name.
func serverInstructions(current *snapshot) string {
	var sections []string
	for _, listing := range current.listings {
		if listing.Info != nil && listing.Info.Instructions != "" {
			sections = append(sections, fmt.Sprintf("# Instructions from %s, whose tools are named %[1]s__TOOL\n\n%s", listing.Connection, listing.Info.Instructions))
		}
	}
	return strings.Join(sections, "\n\n")
}

func (c *caller) callTool(ctx context.Context, req *mcp.CallToolRequest) mcp.Result {
	p, params := peerOf(req), req.Params
	arguments := params.Arguments
	if string(arguments) == "null" {
		arguments = nil
	}
	round := round{subject: "tools/call " + params.Name, state: params.RequestState, responses: params.InputResponses}
	result, err := c.relay(ctx, p, round, func(ctx context.Context, opts host.CallOptions) (json.RawMessage, error) {
		if c.opts.Search {
			return c.callSearchTool(ctx, opts, params.Name, arguments)
		}
		connection, tool, err := c.resolveTool(ctx, params.Name)
		if err != nil {
			return nil, err
		}
		if err := c.directory.admit(ctx, connection); err != nil {
			return nil, err
		}
		return c.call(ctx, opts, connection, tool, arguments)
	})
	if err != nil {
		result = failureResult(err)
	}
	return p.result(result)
}

// call is the only way to a tool. The connection must have been admitted.
func (c *caller) call(ctx context.Context, opts host.CallOptions, connection, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	opts.ReadOnly = opts.ReadOnly || c.opts.ReadOnly
	result, err := daemon.Do(ctx, c.client, bridge.Call, bridge.Params{Connection: connection, Tool: tool, Arguments: arguments}, &opts)
	if err != nil {
		return nil, err
	}
	c.links.note(connection, result)
	return json.RawMessage(result), nil
}

// resolveTool finds the connection and tool behind a served name.
func (c *caller) resolveTool(ctx context.Context, served string) (connection, tool string, err error) {
	if connection, tool, ok := splitPlainName(served); ok {
		return connection, tool, nil
	}
	for _, listing := range c.directory.recent().listings {
		if name, ok := findShortened(served, listing.Connection, listing.Tools, host.Tool.Name); ok {
			return listing.Connection, name, nil
		}
	}
	return resolveLive(ctx, c.directory, served, bridge.Tools, host.Tool.Name)
}

// resolveLive finds a shortened name by asking the servers that it could belong to.
func resolveLive[T any](ctx context.Context, d *directory, served string, list *bridge.Operation[[]T], nameOf func(T) string) (connection, name string, err error) {
	connections, err := d.host.Connections()
	if err != nil {
		return "", "", unsent{err}
	}
	failure := refusef(host.CodeNotFound, "nothing here is named %q", served)
	for _, c := range connections {
		if !d.serves(c.ID) || !endsInHash(served) || !strings.HasPrefix(served, shortPrefix(c.ID)) {
			continue
		}
		if err := d.admit(ctx, c.ID); err != nil {
			failure = err
			continue
		}
		items, err := daemon.Do(ctx, d.client, list, bridge.Params{Connection: c.ID}, nil)
		if err != nil {
			failure = unsent{err}
		} else if name, ok := findShortened(served, c.ID, items, nameOf); ok {
			return c.ID, name, nil
		}
	}
	return "", "", failure
}

func findShortened[T any](served, connection string, items []T, nameOf func(T) string) (name string, ok bool) {
	if !strings.HasPrefix(served, shortPrefix(connection)) {
		return "", false
	}
	for _, item := range items {
		if name := nameOf(item); servedName(connection, name) == served {
			return name, true
		}
	}
	return "", false
}
