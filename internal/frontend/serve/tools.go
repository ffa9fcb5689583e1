package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
	"github.com/prime-mcp/prime/internal/frontend/daemon"
)

func (c *caller) listTools(ctx context.Context, r *request) json.RawMessage {
	if c.opts.Search {
		c.directory.discover()
		return listResult(toolList, searchToolDefinitions())
	}
	current := c.directory.forListing(ctx)
	tools := make([]json.RawMessage, 0, current.toolCount())
	taken := make(map[string]bool, cap(tools))
	for _, listing := range current.listings {
		for _, tool := range listing.Tools {
			name := servedName(listing.Connection, tool.Name())
			if !taken[name] {
				taken[name] = true
				tools = append(tools, toolDefinition(tool, name, r.isModern()))
			}
		}
	}
	return listResult(toolList, tools)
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

// arguments returns those of a tool call, or nil.
func (r *request) arguments() json.RawMessage {
	if arguments := r.param("arguments"); arguments.Type != gjson.Null {
		return rawjson.Bytes(arguments)
	}
	return nil
}

func (c *caller) callTool(ctx context.Context, r *request) (json.RawMessage, error) {
	name, arguments := r.param("name").Str, r.arguments()
	if connection, tool, ok := splitPlainName(name); ok && r.mirrorsParams() {
		if mismatch := r.checkHeaders(c.directory.recent().tool(connection, tool)); mismatch != nil {
			return nil, mismatch
		}
	}
	result, err := c.relay(ctx, r, func(ctx context.Context, opts host.CallOptions) (json.RawMessage, error) {
		app, err := c.appOf(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case app != "":
			return c.send(ctx, opts, app, name, arguments)
		case c.opts.Search:
			return c.callSearchTool(ctx, opts, name, arguments)
		}
		connection, tool, err := c.resolveTool(ctx, name)
		if err != nil {
			return nil, err
		}
		if err := c.directory.admit(ctx, connection); err != nil {
			c.host.LogUnsent(connection, tool, arguments, hostError(err))
			return nil, err
		}
		return c.call(ctx, opts, connection, tool, arguments)
	})
	return c.toolResult(r, result, err), nil
}

// appOf returns the connection whose page calls a tool by that, its own name. It
// returns "" if the name is one of prime's, or nobody's.
func (c *caller) appOf(ctx context.Context, name string) (string, error) {
	if c.opts.Search {
		if slices.ContainsFunc(searchToolDefinitions(), func(own json.RawMessage) bool { return host.Tool(own).Name() == name }) {
			return "", nil
		}
	} else if connection, _, ok := splitPlainName(name); ok && c.directory.recent().listing(connection) != nil {
		return "", nil
	}
	current := c.directory.recent()
	if !strings.Contains(name, separator) {
		current = c.directory.settled(ctx)
	}
	switch apps := current.appsWithTool(name); len(apps) {
	case 0:
		return "", nil
	case 1:
		return apps[0], c.directory.admit(ctx, apps[0])
	default:
		return "", refusef(host.CodeUsage, "%s each have a tool %q; serve the one that is meant with --bare", strings.Join(apps, " and "), name)
	}
}

// call is a model's way to a tool. The connection must have been admitted.
func (c *caller) call(ctx context.Context, opts host.CallOptions, connection, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	if !c.directory.showsPageTools && c.directory.recent().isForPagesOnly(connection, tool) {
		err := refusef(host.CodeNotFound, "%s offers the tool %q only to its own pages", connection, tool)
		c.host.LogUnsent(connection, tool, arguments, hostError(err))
		return nil, err
	}
	return c.send(ctx, opts, connection, tool, arguments)
}

func (c *caller) send(ctx context.Context, opts host.CallOptions, connection, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	// A tool that is not listed may be excluded, and then its server must not start.
	_, followed := c.followed.Load(connection)
	followFirst := followed || c.directory.recent().tool(connection, tool) != nil
	if followFirst {
		if err := c.follow(ctx, connection); err != nil {
			c.host.LogUnsent(connection, tool, arguments, hostError(err))
			return nil, err
		}
	}
	opts.ReadOnly = opts.ReadOnly || c.opts.ReadOnly
	result, err := daemon.Do(ctx, c.client, bridge.Call, bridge.Params{Connection: connection, Tool: tool, Arguments: arguments}, &opts)
	if err != nil {
		return nil, err
	}
	if !followFirst {
		_ = c.follow(ctx, connection) // The next call reports a failure.
	}
	c.links.note(connection, result, "content")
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
